"""Which questions are put to the model in fixed words, and how their answers begin."""

import pytest

from longwatch.engine._answer.appearance import in_fixed_words
from longwatch.engine._journal import Looker
from longwatch.engine._wording import Clock, understand
from support.inside import feed

WEARING, HOLDING = "What is the person wearing?", "What is the person holding?"


@pytest.mark.parametrize(
    ("question", "asked", "shown"),
    [
        ("What did the very first visitor have on?", WEARING, "The person was wearing"),
        ("How is the lady dressed?", WEARING, "She is wearing"),
        ("Describe the man's outfit", WEARING, "He"),
        ("What am I wearing?", None, None),
        ("What's that in my hand?", HOLDING, "You are holding"),
        ("What has the man got on his feet?", "What is the man wearing on their feet?", "He is wearing"),
        (
            "What colour were the man in the cap's jeans?",
            "What color are the person's jeans?",
            "His jeans were",
        ),
        ("What colour is the woman's dress?", "What color is the person's dress?", "Her dress is"),
        ("What colour are the man's hat and coat?", None, None),
        ("What colour is the bag of the man in the cap?", None, None),
        ("What is the man doing with the knife in his hand?", None, None),
        ("What is the dog wearing?", None, None),
        ("What are the people wearing?", None, None),
        ("Is the man wearing a coat?", None, None),
    ],
)
def test_only_a_plain_question_about_one_person_is_reworded(question, asked, shown):
    fixed = in_fixed_words(understand(question, [], Clock(0, 60)))
    assert (fixed and fixed.question) == asked
    assert not fixed or fixed.shown.startswith(shown)


@pytest.mark.parametrize(
    ("options", "asked", "answer"),
    [
        ({}, HOLDING, "You are holding a cup."),
        ({"instructions": "Answer in French."}, "Answer in French.\nWhat's that in my hand?", "a cup."),
    ],
)
def test_the_askers_own_words_stay_if_a_form_is_wanted(
    make_engine, tiny_index, monkeypatch, options, asked, answer
):
    def say(_, keyframe, question, prefill, max_tokens, on_token):
        yield questions.append(question)
        on_token(" a cup.")
        return "stop"

    stream, questions = feed(make_engine(journal_mb=8, budget=1000).open_stream(), 0, 1), []
    stream._journal.keyframes[0].verdicts["a hand"] = 3
    monkeypatch.setattr(Looker, "ask", say)
    assert (stream.ask("What's that in my hand?", **options).text, questions) == (answer, [asked])
