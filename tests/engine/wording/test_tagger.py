import itertools
import random
import re

import pytest
import torch

from longwatch.engine._wording import When
from longwatch.engine._wording.queries import query_of
from longwatch.engine._wording.tagger import labels, network, parse, training
from support.needs import need_model


@pytest.fixture(scope="module")
def lines():
    paths = sorted(training.EXAMPLES.glob("*.txt"))
    return [line for path in paths for line in path.read_text("utf-8").splitlines()]


def sample(lines, number, folder):
    (path := folder / "examples.txt").write_text("\n".join(random.Random(0).sample(lines, number)), "utf-8")
    return list(training.read_examples(path))


def test_the_examples_use_only_known_labels(lines):
    flags = set(itertools.chain(*labels.FLAGS))
    for line in lines:
        kind, *own = line.partition("|")[0].split()
        assert kind in labels.KINDS and set(own) <= flags, line
        assert set(re.findall(r"\[(\S+)", line)) <= set(labels.TAGS), line


def test_the_shipped_weights_read_questions_that_they_were_not_trained_on(lines):
    assert not set(training.HELD_OUT.read_text("utf-8").splitlines()) & set(lines)
    examples = list(training.read_examples(training.HELD_OUT))
    kinds, wholes = training.shares_read(network.load_network(network.WEIGHTS_FILE), examples)
    assert kinds > 0.9 and wholes > 0.8


def test_any_tagging_makes_a_query(lines, tmp_path):
    """The tagger can put any tag on any word."""
    rng, kinds = random.Random(0), set()
    for example in sample(lines, 3000, tmp_path):
        own = example.parse
        tags = tuple(rng.choice(labels.TAGS) if rng.random() < 0.25 else tag for tag in own.tags)
        flags = frozenset(filter(None, (rng.choice([*group, "", ""]) for group in labels.FLAGS)))
        read = labels.Parse(rng.choice([own.kind, rng.choice(labels.KINDS)]), flags, own.tokens, tags)
        query = query_of(read, " ".join(own.tokens), rng.choice([None, None, When(3, 3), When(3, 9)]))
        kinds.add(query.kind)
    assert len(kinds) > 15


def test_a_name_is_one_run_of_words():
    scores = torch.full((5, len(labels.TAGS)), -9.0)
    scores[:, 0] = -2
    scores[:, labels.TAGS.index("a")] = torch.tensor([-1, -2.5, -1, -8, -1.5])
    assert [labels.TAGS[each] for each in network._in_runs(scores)] == ["a", "a", "a", "", ""]


@pytest.mark.parametrize("text", ["", "?!", "\ud800 dog", "0" * 300])
def test_odd_text_is_read(text):
    assert len((read := parse(text)).tags) == len(read.tokens) <= 1


@pytest.mark.real_model
@pytest.mark.slow
def test_training_learns_its_examples_and_saves_them(lines, tmp_path):
    need_model(training.WORDS_MODEL)
    examples = sample(lines, 40, tmp_path)
    training.train(examples * 8, epochs=30).save(tmp_path / "weights.safetensors")
    kinds, _ = training.shares_read(network.load_network(tmp_path / "weights.safetensors"), examples)
    assert kinds > 0.9
