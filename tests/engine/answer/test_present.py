import pytest
import torch

from longwatch.engine._wording import is_about_the_present
from support.inside import feed


@pytest.mark.parametrize(
    "question",
    [
        "What is on the card right now?",
        "Describe what you see now.",
        "And now?",
        "What word is on the first line right now?",
        "Hi, are you there? What is on the card right now?",
        "Look at what was shown before. Question: What is the man currently holding?\nA. What he had earlier",
    ],
)
def test_questions_about_the_present(question):
    assert is_about_the_present(question)


@pytest.mark.parametrize(
    "question",
    [
        "What word was on the card?",
        "Do you know the snowman?",
        "What happened just now?",
        "How many people have there been up to now?",
        "Is the card now the same as before?",
        "Now answer this. Who came in?",
        "Now summarize the whole video.",
        "OK, now which word is on the red card?",
        "What is the man holding at the moment the door opens?",
    ],
)
def test_questions_that_need_the_past(question):
    assert not is_about_the_present(question)


@torch.inference_mode()
def test_the_present_is_the_newest_frame_whole_even_after_a_harsh_eviction(engine):
    state = feed(engine.open_stream(), 0, 3)._state
    memory = state.memory
    keys = state.present.with_prompt(memory, state.model.decoder.rotary)[1].keys[:, memory.prompt_tokens :]
    torch.testing.assert_close(keys, memory.keys[1, :, memory.video][:, -keys.shape[1] :])
    stream = feed(engine.open_stream(budget=2), 0, 16)
    assert stream._state.present.values.shape[2] == keys.shape[1]
    assert [each.time for each in stream.ask("What is there now?", max_tokens=1).evidence] == [15]
