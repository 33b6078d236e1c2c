"""Training on the examples beside it: about 45 minutes on one core for questions, and a few for the rest."""

import functools
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from longwatch.engine._wording.tagger.encoder import Encoder
from longwatch.engine._wording.tagger.fitting import features_with_gaps, fit
from longwatch.engine._wording.tagger.labels import (
    CONDITIONS,
    FOLDER,
    QUESTIONS,
    TOPICS,
    Parse,
    Scheme,
    tokens_of,
)
from longwatch.engine._wording.tagger.network import Network, load_network
from longwatch.engine._wording.tagger.pretrained import pretrained_encoder, pretrained_network
from longwatch.engine._wording.tagger.tagging import Tagger

HELD_OUT = {
    QUESTIONS: FOLDER / "held_out.txt",
    CONDITIONS: FOLDER / "held_out_conditions.txt",
    TOPICS: FOLDER / "held_out_topics.txt",
}
QUESTION_EPOCHS, CONDITION_EPOCHS, TOPIC_EPOCHS = 22, 40, 24
OTHERS_PER_TOPIC = 2  # in each epoch, of the questions' examples for each of the topics'
TUNING_EPOCHS, TUNING_RATE = 5, 3e-4
SWAPPED, COMPOUND = 0.5, 0.08  # shares of the spans and names, in each epoch


class Span(NamedTuple):
    tag: str
    tokens: tuple[str, ...]

    @property
    def sort(self) -> tuple[object, ...]:
        """Spans of one sort can stand in for each other, and leave the labels true."""
        first, last = self.tokens[0], self.tokens[-1]
        if self.tag in ("a", "b"):
            is_telling = len(self.tokens) > 1 or len(first) < 5 or first == "nobody"
            return "name", first if is_telling else "", last.endswith("s")
        if self.tag in ("a!", "b!") and len(first) > 3:
            return "act", re.sub(r".*?(ing|ed|s|)$", r"\1", first, count=1)
        return self.tag[-1], first if self.tag != "o" else ""


class Example(NamedTuple):
    labels: tuple[str, ...]  # its kind, then its flags
    spans: tuple[Span, ...]

    @property
    def parse(self) -> Parse:
        tokens, tags = zip(*((token, tag) for tag, own in self.spans for token in own), strict=True)
        return Parse(self.labels[0], frozenset(self.labels[1:]), tokens, tags)


def read_examples(path: Path, scheme: Scheme) -> Iterator[Example]:
    for line in path.read_text("utf-8").splitlines():
        labels, _, text = line.partition("|")
        pieces = re.findall(r"\[(\S+) ([^]]+)]|([^[]+)", text.lower())
        spans = (Span(tag, tuple(tokens_of(scheme.spelling(own or rest)))) for tag, own, rest in pieces)
        yield Example(tuple(labels.split()), tuple(each for each in spans if each.tokens))


def examples_of(scheme: Scheme) -> list[Example]:
    return [each for path in sorted(scheme.examples.glob("*.txt")) for each in read_examples(path, scheme)]


def train(network: Network, examples: Sequence[Example], epochs: int) -> Network:
    return fit(network, functools.partial(_varied, examples, network.scheme), _loss, epochs)


def tune(encoder: Encoder, examples: Sequence[Example], epochs: int) -> Encoder:
    lessons = functools.partial(_varied, examples, encoder.scheme)
    return fit(encoder, lessons, _encoders_loss, epochs, TUNING_RATE)


def write_question_weights() -> None:
    examples = examples_of(QUESTIONS)
    torch.manual_seed(0)
    network = pretrained_network(words_in(examples), QUESTIONS)
    train(network, examples, QUESTION_EPOCHS).save(QUESTIONS.weights)
    torch.manual_seed(0)
    encoder = pretrained_encoder(words_in(examples), QUESTIONS)
    tune(encoder, examples, TUNING_EPOCHS).save(QUESTIONS.encoder_weights)
    _report(QUESTIONS)


def write_condition_weights() -> None:
    train(_taught_by_questions(CONDITIONS), examples_of(CONDITIONS), CONDITION_EPOCHS).save(
        CONDITIONS.weights
    )
    _report(CONDITIONS)


def write_topic_weights() -> None:
    own = [each.parse for each in examples_of(TOPICS)]
    labelled = {each.tokens for each in own}
    questions = (each.parse.tokens for each in examples_of(QUESTIONS))
    others = [
        Parse("other", frozenset(), each, ("",) * len(each)) for each in questions if each not in labelled
    ]

    def lessons(rng: random.Random) -> list[Parse]:
        return own + rng.sample(others, OTHERS_PER_TOPIC * len(own))

    fit(_taught_by_questions(TOPICS), lessons, _loss, TOPIC_EPOCHS).save(TOPICS.weights)
    _report(TOPICS)


def _taught_by_questions(scheme: Scheme) -> Network:
    """With few examples of its own, it starts from what the questions have taught about names and acts."""
    torch.manual_seed(0)
    taught = load_network(QUESTIONS)
    network = Network(taught.words, scheme)
    network.start_from(taught)
    return network


def _report(scheme: Scheme) -> None:
    kinds, wholes = shares_read(Tagger.of(scheme), list(read_examples(HELD_OUT[scheme], scheme)))
    print(f"Of the held-out examples, {kinds:.1%} get their kind, and {wholes:.1%} every flag and tag too")


def shares_read(tagger: Tagger, examples: Sequence[Example]) -> tuple[float, float]:
    """With the right kind, and wholly as they are labelled."""
    pairs = [(each.parse, tagger.parse(each.parse.tokens)) for each in examples]
    kinds = sum(own.kind == read.kind for own, read in pairs)
    return kinds / len(pairs), sum(own == replace(read, certainty=1) for own, read in pairs) / len(pairs)


def words_in(examples: Sequence[Example]) -> set[str]:
    return {token for each in examples for token in each.parse.tokens}


def _varied(examples: Sequence[Example], scheme: Scheme, rng: random.Random) -> Iterator[Parse]:
    """With other subjects, acts and times, so that it learns the shapes of sentences and not their nouns."""
    alike = defaultdict[object, list[tuple[str, ...]]](list)

    def stand_ins(example: Example, at: int) -> list[tuple[str, ...]]:
        """A condition's kind can rest on a span's own words, as in "wakes up" or "the tap is running"."""
        span, before = example.spans[at], example.spans[at - 1].tokens[-1]
        is_ending = example.labels[0] == "gone" and span.tag == "a!"
        return alike[span.sort, scheme is CONDITIONS and example.labels, is_ending and before]

    for example in examples:
        for at, span in enumerate(example.spans):
            if span.tag:
                stand_ins(example, at).append(span.tokens)
    names = (("name", "the", False), ("name", "a", False))
    nouns = [span.tokens[-1] for each in examples for span in each.spans if span.tag and span.sort in names]

    def vary(example: Example, at: int) -> Span:
        span = example.spans[at]
        first, *rest = (
            rng.choice(stand_ins(example, at)) if span.tag and rng.random() < SWAPPED else span.tokens
        )
        is_compound = span.tag in ("a", "b") and first in ("the", "a") and len(rest) == 1
        modifier = [rng.choice(nouns)] if is_compound and rng.random() < COMPOUND else []
        return Span(span.tag, (first, *modifier, *rest))

    for example in examples:
        yield example._replace(spans=tuple(vary(example, at) for at in range(len(example.spans)))).parse


def _loss(network: Network, batch: list[Parse]) -> Tensor:
    return _error(network(features_with_gaps(network, batch)), batch, network.scheme)


def _encoders_loss(encoder: Encoder, batch: list[Parse]) -> Tensor:
    return _error(encoder([each.tokens for each in batch]), batch, encoder.scheme)


def _error(opinions: tuple[Tensor, ...], batch: list[Parse], scheme: Scheme) -> Tensor:
    *choices, tags = opinions
    wanted = torch.tensor([[scheme.tags.index(tag) for tag in each.tags] for each in batch])
    loss = nn.functional.cross_entropy(tags.transpose(1, 2), wanted, reduction="sum") / 2
    for names, logits in zip(scheme.choices, choices, strict=True):
        own = [{each.kind} if names is scheme.kinds else each.flags for each in batch]
        wanted = torch.tensor(
            [next((at for at, name in enumerate(names) if name in each), 0) for each in own]
        )
        loss += nn.functional.cross_entropy(logits, wanted, reduction="sum", label_smoothing=0.02)
    return loss
