"""What is said when the model and the referee differ. Both are scripted."""

from types import SimpleNamespace

import pytest
import torch

from longwatch.engine._journal import Looker
from support.inside import feed

WORDS = ["yes", "no", "shorts", "end"]


@pytest.fixture
def ask(make_engine, tiny_index, monkeypatch):
    """Given the model's sentence, the referee's odds of a yes, and its logit for "shorts"."""
    stream = feed(make_engine(journal_mb=8, budget=1000).open_stream(), 0, 1)

    def ask(question, sentence, odds, sureness=9.0, scope="now", **options):
        def say(_, keyframe, asked, prefill, max_tokens, on_token):
            yield None
            on_token(sentence)
            return "stop"

        def next_token(_, keyframe, asked, begun=()):
            yield None
            return torch.tensor([0, 0, 0, 9.0] if begun else [odds, 0, sureness, 0])

        referee = SimpleNamespace(end=3, token_of=WORDS.index, text_of=lambda ids: WORDS[ids[0]])
        monkeypatch.setattr(stream._journal.index, "referee", referee)
        monkeypatch.setattr(Looker, "ask", say)
        monkeypatch.setattr(Looker, "referees_next_token", next_token)
        stream._journal.keyframes[0].verdicts.clear()
        return stream.ask(question, scope=scope, **options).text

    return ask


def test_a_sentence_stands_unless_the_referee_disputes_it(ask):
    assert ask("What is on the line?", "A shirt, waving gaily.", odds=3) == "A shirt."
    assert ask("What is on the line?", "A shirt.", odds=-3) == "Shorts."
    assert ask("What is on the line?", "A pair of shorts.", odds=-3) == "A pair of shorts."
    assert ask("What is on the line?", "A shirt.", odds=-0.1, sureness=0) == "I'm not sure. A shirt."


def test_the_referee_names_a_colour_though_it_would_agree_to_another(ask):
    assert ask("Which colour has the hat?", "Orange.", odds=3) == "Shorts."


def test_a_no_from_one_frame_of_the_past_says_how_little_it_rests_on(ask):
    assert (
        ask("Was anything spilled on the rug?", "Yes.", odds=-30, scope="auto") == "No. Not that I could see."
    )


def test_the_referee_can_turn_a_yes(ask):
    assert [ask("Is it raining?", "Yes.", odds) for odds in (-50, 50)] == ["No.", "Yes."]


@pytest.mark.parametrize("question", ["What is on the line, if anything?", "Is it raining? Explain why."])
def test_a_question_that_asks_for_more_gets_no_bare_yes(ask, question):
    assert ask(question, "A shirt, hanging there, is wet.", odds=50) == "A shirt, hanging there, is wet."


def test_a_screen_is_left_to_the_model(ask, monkeypatch):
    monkeypatch.setattr("longwatch.engine._journal.journal.SCREENS", ["a screen"])
    monkeypatch.setattr("longwatch.engine._journal.journal.SCREEN_SCORE", -9)
    assert ask("What is open?", "Firefox.", odds=-3) == "Firefox."


def test_writing_and_a_wanted_form_are_left_to_the_model(ask):
    assert ask("What does the sign say?", "Stop.", odds=-3) == "Stop."
    assert ask("What is on the line?", 'A flag with "Go".', odds=-3) == 'A flag with "Go".'
    assert ask("What is on the line?", "Une chemise.", -3, instructions="Answer in French.") == "Une chemise."
    assert (
        ask("What is on the line?", "A shirt.", -3, instructions="You are a helpful assistant.") == "Shorts."
    )
