import random
import re

import pytest
import torch

from longwatch.engine._wording.completer import complete, network, training
from longwatch.engine._wording.ellipses import completed
from longwatch.engine._wording.tagger.labels import tokens_of
from longwatch.engine._wording.tagger.network import load

CHATS = sorted(training.FOLDER.glob("chats/*.txt"))


@pytest.fixture(scope="module")
def held_out():
    return list(training.read_turns(training.FOLDER / "held_out.txt"))


def test_each_line_is_typed_words_and_at_most_one_whole_question():
    for path in CHATS:
        for line in filter(None, path.read_text("utf-8").splitlines()):
            assert re.fullmatch(r"[^=|]+( => [^=|]+)?", line), line


def test_the_shipped_weights_complete_what_they_were_not_trained_on(held_out):
    kept, written = training.shares_right(network.trained(), held_out[::3])
    assert kept > 0.9 and written > 0.65


def test_no_word_that_matters_is_lost_or_made_up(held_out):
    rng, trained, written = random.Random(0), network.trained(), 0
    for turn in rng.sample(held_out, 100):
        typed, before = [*turn.typed, "zorble"], rng.choice(held_out).before
        if (whole := complete(" ".join(typed), " ".join(before))) and whole.text:
            written += 1
            assert (
                {*typed} - {*trained.dropped} <= {*tokens_of(whole.text)} <= {*typed, *before, *trained.added}
            )
    assert written > 30


@pytest.mark.parametrize(
    "text", ["", "?!", "\ud800 dog", "a " * 140, 'the word "stop"?', "at 3 p.m.?", "¿y ahora?", "10% off?"]
)
def test_what_copying_would_spoil_is_left_as_it_was_typed(text):
    assert completed(text, "was there a sign", is_past=True) is None


@pytest.mark.slow
def test_training_learns_its_chats_and_saves_them(held_out, tmp_path):
    torch.manual_seed(0)
    turns = held_out[:24]
    training.save(training.train(turns * 8, epochs=12), tmp_path / "weights")
    kept, written = training.shares_right(load(tmp_path / "weights", network.Completer), turns)
    assert kept > 0.8 and written > 0.6
