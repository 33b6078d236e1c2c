"""`make tagger` trains the network on the examples beside it, in about ten minutes on one core."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor, nn

from longwatch.engine._wording.spelling import respelt
from longwatch.engine._wording.tagger.labels import TAGS, Parse, tokens_of
from longwatch.engine._wording.tagger.network import (
    CHOICES,
    LEVELS_PER_UNIT,
    MEANING_WIDTH,
    WEIGHTS_FILE,
    Network,
    load_network,
)

EXAMPLES, HELD_OUT = Path(__file__).with_name("examples"), Path(__file__).with_name("held_out.txt")
WORDS_MODEL = "sentence-transformers/all-MiniLM-L6-v2"  # whose input vectors are the words' meanings
COMMON_WORDS = 16_000
EPOCHS, BATCH, PEAK_RATE = 22, 64, 4e-3
SWAPPED, COMPOUND, UNKNOWN = 0.5, 0.08, 0.05  # shares of the spans, names and words, in each epoch


class Span(NamedTuple):
    tag: str
    tokens: tuple[str, ...]

    @property
    def sort(self) -> tuple[object, ...]:
        """Spans of one sort can stand in for each other, and leave the labels true."""
        first, last = self.tokens[0], self.tokens[-1]
        if self.tag in ("a", "b"):
            return "name", first if len(self.tokens) > 1 or len(first) < 5 else "", last.endswith("s")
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


def read_examples(path: Path) -> Iterator[Example]:
    for line in path.read_text("utf-8").splitlines():
        labels, _, text = line.partition("|")
        pieces = re.findall(r"\[(\S+) ([^]]+)]|([^[]+)", text.lower())
        spans = (Span(tag, tuple(tokens_of(respelt(own or rest)))) for tag, own, rest in pieces)
        yield Example(tuple(labels.split()), tuple(each for each in spans if each.tokens))


def train(examples: Sequence[Example], epochs: int = EPOCHS) -> Network:
    rng, _ = random.Random(0), torch.manual_seed(0)
    network = _with_meanings({token for each in examples for token in each.parse.tokens})
    nn.init.normal_(network.forms.weight, std=0.1)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    for epoch in range(epochs):
        batches = _batches(list(_varied(examples, rng)), rng)
        for at, batch in enumerate(batches):
            done = (epoch + at / len(batches)) / epochs
            optimizer.param_groups[0]["lr"] = PEAK_RATE * min(done / 0.03, 1 - done)
            optimizer.zero_grad()
            torch.autograd.backward(_loss(network, batch))
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimizer.step()
    return network.eval()


def write_weights() -> None:
    examples = [each for path in sorted(EXAMPLES.glob("*.txt")) for each in read_examples(path)]
    train(examples).save(WEIGHTS_FILE)
    kinds, wholes = shares_read(load_network(WEIGHTS_FILE), list(read_examples(HELD_OUT)))
    print(f"Of the held-out questions, {kinds:.1%} get their kind, and {wholes:.1%} every flag and tag too")


def shares_read(network: Network, examples: Sequence[Example]) -> tuple[float, float]:
    """With the right kind, and wholly as they are labelled."""
    pairs = [(each.parse, network.parse(each.parse.tokens)) for each in examples]
    kinds = sum(own.kind == read.kind for own, read in pairs)
    return kinds / len(pairs), sum(own == replace(read, certainty=1) for own, read in pairs) / len(pairs)


def _with_meanings(used: set[str]) -> Network:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(WORDS_MODEL)
    table = transformers.BertModel.from_pretrained(WORDS_MODEL).embeddings.word_embeddings.weight.detach()
    by_frequency = tokenizer.convert_ids_to_tokens(range(len(table)))
    common = [word for word in by_frequency if re.fullmatch("[a-z]+", word)][:COMMON_WORDS]
    words = sorted({*common, *(word for word in used if not re.search(r"\d", word))})
    pieces = tokenizer(words, add_special_tokens=False).input_ids
    vectors = nn.functional.normalize(torch.stack([table[each].sum(0) for each in pieces]))
    vectors -= vectors.mean(0)
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:MEANING_WIDTH].T
    network = Network(words)
    network.meanings[1:] = (vectors / vectors.std() * LEVELS_PER_UNIT).round().clamp(-127, 127)
    return network


def _varied(examples: Sequence[Example], rng: random.Random) -> Iterator[Parse]:
    """With other subjects, acts and times, so that it learns the shapes of sentences and not their nouns."""
    alike = defaultdict(list)
    for span in (span for each in examples for span in each.spans if span.tag):
        alike[span.sort].append(span.tokens)
    nouns = [tokens[-1] for tokens in alike["name", "the", False] + alike["name", "a", False]]

    def vary(span: Span) -> Span:
        first, *rest = rng.choice(alike[span.sort]) if span.tag and rng.random() < SWAPPED else span.tokens
        is_compound = span.tag in ("a", "b") and first in ("the", "a") and len(rest) == 1
        modifier = [rng.choice(nouns)] if is_compound and rng.random() < COMPOUND else []
        return Span(span.tag, (first, *modifier, *rest))

    for example in examples:
        yield example._replace(spans=tuple(map(vary, example.spans))).parse


def _batches(parses: list[Parse], rng: random.Random) -> list[list[Parse]]:
    """Each of one length, so that none needs padding."""
    by_length = defaultdict(list)
    for each in rng.sample(parses, len(parses)):
        by_length[len(each.tokens)].append(each)
    batches = [own[at : at + BATCH] for own in by_length.values() for at in range(0, len(own), BATCH)]
    return rng.sample(batches, len(batches))


def _loss(network: Network, batch: list[Parse]) -> Tensor:
    features = torch.tensor([[network.features(token) for token in each.tokens] for each in batch])
    is_unknown = torch.rand(features.shape[:2]) < UNKNOWN
    features[is_unknown, 0], features[is_unknown, 1] = 0, torch.randint(1000, (int(is_unknown.sum()),))
    choices, tags = network(features)
    wanted = torch.tensor([[TAGS.index(tag) for tag in each.tags] for each in batch])
    loss = nn.functional.cross_entropy(tags.transpose(1, 2), wanted, reduction="sum") / 2
    for names, logits in zip(CHOICES, choices, strict=True):
        own = [{each.kind} if names is CHOICES[0] else each.flags for each in batch]
        wanted = torch.tensor(
            [next((at for at, name in enumerate(names) if name in each), 0) for each in own]
        )
        loss += nn.functional.cross_entropy(logits, wanted, reduction="sum", label_smoothing=0.02)
    return loss / BATCH
