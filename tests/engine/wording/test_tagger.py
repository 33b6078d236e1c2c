import itertools
import random
import re
from dataclasses import replace

import pytest
import torch

from longwatch.engine._wording import When
from longwatch.engine._wording.conditions import condition_of
from longwatch.engine._wording.queries import query_of
from longwatch.engine._wording.tagger import parse, pretrained, tagging, training
from longwatch.engine._wording.tagger.encoder import load_encoder
from longwatch.engine._wording.tagger.labels import CONDITIONS, QUESTIONS, TOPICS, Parse
from support.needs import need_model

each_scheme = pytest.mark.parametrize(
    "scheme", [QUESTIONS, CONDITIONS, TOPICS], ids=["questions", "conditions", "topics"]
)


def lines_of(scheme):
    paths = sorted(scheme.examples.glob("*.txt"))
    return [line for path in paths for line in path.read_text("utf-8").splitlines()]


def sample(scheme, number, folder):
    lines = random.Random(0).sample(lines_of(scheme), number)
    (path := folder / "examples.txt").write_text("\n".join(lines), "utf-8")
    return list(training.read_examples(path, scheme))


def jumbled(own, scheme, rng):
    """The tagger can put any tag on any word."""
    tags = tuple(rng.choice(scheme.tags) if rng.random() < 0.25 else tag for tag in own.tags)
    flags = frozenset(filter(None, (rng.choice([*group, "", ""]) for group in scheme.flags)))
    return Parse(rng.choice([own.kind, rng.choice(scheme.kinds)]), flags, own.tokens, tags)


@each_scheme
def test_the_examples_use_only_known_labels(scheme):
    flags = set(itertools.chain(*scheme.flags))
    for line in lines_of(scheme):
        kind, *own = line.partition("|")[0].split()
        assert kind in scheme.kinds and set(own) <= flags, line
        assert set(re.findall(r"\[(\S+)", line)) <= set(scheme.tags), line


@pytest.mark.parametrize(
    ("scheme", "least_kinds", "least_wholes"),
    [(QUESTIONS, 0.9, 0.8), (CONDITIONS, 0.88, 0.75), (TOPICS, 0.85, 0.85)],
)
def test_the_shipped_weights_read_what_they_were_not_trained_on(scheme, least_kinds, least_wholes):
    held_out = training.HELD_OUT[scheme]
    assert not set(held_out.read_text("utf-8").splitlines()) & set(lines_of(scheme))
    examples = list(training.read_examples(held_out, scheme))
    kinds, wholes = training.shares_read(tagging.Tagger.of(scheme), examples)
    assert kinds > least_kinds and wholes > least_wholes


def test_any_tagging_makes_a_query(tmp_path):
    rng, kinds = random.Random(0), set()
    for example in sample(QUESTIONS, 3000, tmp_path):
        read = jumbled(example.parse, QUESTIONS, rng)
        query = query_of(read, " ".join(read.tokens), rng.choice([None, None, When(3, 3), When(3, 9)]))
        kinds.add(query.kind)
    assert len(kinds) > 15


def test_any_tagging_makes_a_condition_or_none(tmp_path):
    rng = random.Random(0)
    read = [condition_of(jumbled(each.parse, CONDITIONS, rng)) for each in sample(CONDITIONS, 3000, tmp_path)]
    assert all(each.thing.strip() and each.meaning for each in read if each) and sum(map(bool, read)) > 2000


def test_a_name_is_one_run_of_words():
    scores = torch.full((5, len(QUESTIONS.tags)), -9.0)
    scores[:, 0] = -2
    scores[:, QUESTIONS.tags.index("a")] = torch.tensor([-1, -2.5, -1, -8, -1.5])
    assert tagging._in_runs(scores, QUESTIONS) == ("a", "a", "a", "", "")


@pytest.mark.parametrize("text", ["", "?!", "\ud800 dog", "0" * 300])
def test_odd_text_is_read(text):
    assert len((read := parse(text)).tags) == len(read.tokens) <= 1


@pytest.mark.real_model
@pytest.mark.slow
def test_training_learns_its_examples_and_saves_them(tmp_path):
    need_model(pretrained.WORDS_MODEL)
    torch.manual_seed(0)
    examples = sample(QUESTIONS, 40, tmp_path)
    scheme = replace(QUESTIONS, weights=tmp_path / "weights", encoder_weights=())
    network = pretrained.pretrained_network(training.words_in(examples), scheme)
    training.train(network, examples * 8, epochs=30).save(scheme.weights)
    kinds, _ = training.shares_read(tagging.Tagger.of(scheme), examples)
    assert kinds > 0.9


@pytest.mark.real_model
def test_the_encoder_starts_as_its_source_and_is_stored_nearly_as_it_is(tmp_path):
    need_model(pretrained.WORDS_MODEL)
    words, parts = ["did", "the", "man", "leave"], tuple(tmp_path / name for name in "abc")
    scheme = replace(QUESTIONS, encoder_weights=parts)
    encoder = pretrained.pretrained_encoder(words, scheme).eval()
    tokenizer, bert = pretrained._source()
    states = bert(**tokenizer(" ".join(words), return_tensors="pt")).last_hidden_state[:, 1:-1]
    tags = encoder([words])[-1]
    assert torch.allclose(tags, encoder.tags(states), atol=0.02)
    encoder.save(parts)
    assert torch.allclose(load_encoder(scheme)([words])[-1], tags, atol=0.05)


@pytest.mark.real_model
@pytest.mark.slow
def test_tuning_teaches_the_encoder(tmp_path):
    need_model(pretrained.WORDS_MODEL)
    torch.manual_seed(0)
    examples = [each for each in sample(QUESTIONS, 100, tmp_path) if len(each.parse.tokens) == 6]
    encoder = pretrained.pretrained_encoder(training.words_in(examples), QUESTIONS)
    kinds = training.tune(encoder, examples, epochs=40)([each.parse.tokens for each in examples])[0].argmax(1)
    assert len(examples) > 5 and [QUESTIONS.kinds[at] for at in kinds] == [
        each.parse.kind for each in examples
    ]
