"""Answers from the frames in which a claim stands out. What the comparison of frames finds is scripted."""

import pytest

from longwatch.engine._answer import claims
from longwatch.engine._journal import Contrast, Visit
from support.inside import at_once


@pytest.fixture
def ask(room, monkeypatch):
    def asked(question, **by_word):
        def contrast(looker, keyframes, question, *_):
            start, end, *odds = next(found for word, found in by_word.items() if word in question)
            return at_once(Contrast([Visit(start, end, looker.journal.nearest(start), odds[0])], *odds))

        monkeypatch.setattr(claims, "contrast", contrast)
        monkeypatch.setattr(claims, "LEAST_KEYFRAMES", 1)
        monkeypatch.setattr(room._journal.index, "referee", object())
        return room.ask(question, remember=False).text

    return asked


@pytest.mark.parametrize(
    ("question", "found", "answer"),
    [
        ("When did the man yawn?", (30, 34, 3, -2, 5), "At 0:30."),
        ("When did the man yawn?", (30, 34, 0.7, -2, 3), "At 0:30. I'm not sure of that."),
        ("When did the man yawn?", (30, 34, -2, -5, 3), "I didn't see the man yawning."),
        ("How long did the man yawn for?", (30, 34, 3, -2, 5), "About 4 seconds, from 0:30 to 0:34."),
    ],
)
def test_the_answer_is_as_sure_as_the_frames(ask, question, found, answer):
    assert ask(question, yawn=found) == answer


def test_another_doers_act_is_not_taken_for_it(ask, monkeypatch):
    monkeypatch.setattr(claims, "check", lambda _, __, thing: at_once(-4.0 if thing == "a dog" else 4.0))
    assert ask("When did the dog yawn?", yawn=(30, 34, 3, -2, 5)) == "I didn't see the dog yawning."


def test_two_doings_of_one_man_are_put_in_order(ask):
    told = ask("Did the man yawn before he stretched?", yawn=(36, 38, 3, -2, 5), stretch=(25, 28, 3, -2, 5))
    assert told == "No. I saw him stretching first, at 0:25, and the man yawning at 0:36."
