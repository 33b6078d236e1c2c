"""Which of the model's sentences about a stretch is told. The model and the referee are scripted."""

import pytest
import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import Looker, account, accounts, further_act
from support.inside import at_once, feed


@pytest.fixture
def scripted(journaling, monkeypatch):
    """Given what the model says of each keyframe, and the referee's odds of any claim with a word."""
    journal = feed(journaling.open_stream(), 0, 3)._journal

    def scripted(sentences, **odds):
        said = dict(zip(journal.keyframes, sentences, strict=True))

        def judge(_, keyframe, claim):
            return at_once(next((value for word, value in odds.items() if word in claim), 3.0))

        monkeypatch.setattr(Looker, "phrase", lambda _, keyframe, *asked: at_once(said[keyframe]))
        monkeypatch.setattr(accounts, "odds_of_claim", judge)
        monkeypatch.setattr(accounts, "invents_anything", lambda *_: at_once(False))
        looker = Looker(journal)
        looker.referee = object()
        return looker, journal.keyframes

    with torch.inference_mode():
        yield scripted


def test_an_act_that_is_told_of_one_frame_only_is_not_believed(scripted):
    said = ["a man is juggling", "a man is cooking rice", "a man is cooking soup"]
    assert finish(account(*scripted(said, juggling=9, soup=5))) == "A man is cooking soup."


def test_nothing_is_told_if_the_referee_disputes_it_all(scripted):
    assert finish(account(*scripted(["a man is cooking"] * 3, cooking=-1))) is None


@pytest.mark.parametrize(
    ("said", "odds", "act"),
    [
        (["cooking and singing", "cooking", "cooking"], 3, "singing"),
        (["cooking and singing", "cooking", "cooking"], 1, None),
        (["cooking and singing", "cooking", "singing"], 1, "singing"),
        (["standing", "cooking rice", "looking at a pot"], 3, None),
    ],
)
def test_a_further_act_must_be_new_and_either_plain_or_told_twice(scripted, said, odds, act):
    assert finish(further_act(*scripted(said, singing=odds), "man", "A man is cooking.")) == act
