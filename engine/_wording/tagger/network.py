"""A small recurrent network that gives a sentence its kind and flags, and each word its part."""

import functools
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn

from longwatch.engine._wording.tagger.labels import Scheme

MEANING_WIDTH, FORM_WIDTH, WIDTH = 128, 32, 128
FORM_BUCKETS = 8192
LEVELS_PER_UNIT = 32  # of a meaning, in int8
DROPOUT = 0.3

AnyReader = TypeVar("AnyReader", bound="Reader")


class Reader(nn.Module):
    """A state for each word of a sentence."""

    meanings: Tensor  # (1 + words, MEANING_WIDTH), pretrained; the first is an unknown word's

    def __init__(self, words: Sequence[str]) -> None:
        super().__init__()
        self.words = words
        self._places = {word: place for place, word in enumerate(words, 1)}
        self.register_buffer("meanings", torch.zeros(1 + len(words), MEANING_WIDTH, dtype=torch.int8))
        self.forms = nn.Embedding(FORM_BUCKETS, FORM_WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.reader = nn.LSTM(
            MEANING_WIDTH + FORM_WIDTH, WIDTH, 2, batch_first=True, dropout=DROPOUT, bidirectional=True
        )

    def features(self, token: str) -> list[int]:
        """Its meaning's place, then those of its spelling, by which an unknown word is still a verb."""
        form = re.sub(r"\d", "0", token)
        pieces = (form, f"{form[:3]}-", f"-{form[-3:]}", f"-{form[-2:]}", f"-{form[-1:]}")
        buckets = (zlib.crc32(each.encode(errors="replace")) % FORM_BUCKETS for each in pieces)
        return [self._places.get(token, 0), *buckets]

    def embed(self, features: Tensor) -> Tensor:
        meanings = self.meanings[features[..., 0]] / LEVELS_PER_UNIT
        return torch.cat([meanings, self.forms(features[..., 1:]).sum(2)], 2)

    def read(self, words: Tensor) -> Tensor:
        states: Tensor = self.dropout(self.reader(self.dropout(words))[0])
        return states

    def known_share(self, tokens: Sequence[str]) -> float:
        return sum(token in self._places or not token.isalpha() for token in tokens) / len(tokens)

    def start_from(self, taught: "Reader") -> None:
        self.meanings, self.forms, self.reader = taught.meanings, taught.forms, taught.reader

    def save(self, path: Path, **notes: str) -> None:
        weights = self.state_dict()
        halved = {name: each.half() if each.is_floating_point() else each for name, each in weights.items()}
        path.write_bytes(save(halved, {"words": " ".join(self.words), **notes}))


class Network(Reader):
    def __init__(self, words: Sequence[str], scheme: Scheme) -> None:
        super().__init__(words)
        self.scheme = scheme
        self.tags = nn.Linear(2 * WIDTH, len(scheme.tags))
        self.choices = nn.Linear(2 * WIDTH, sum(map(len, scheme.choices)))

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        """Logits (sentences, options) for each of the scheme's choices, then (sentences, tokens, tags)."""
        states = self.read(self.embed(features))
        sizes = [len(each) for each in self.scheme.choices]
        return *self.choices(states.amax(1)).split(sizes, 1), self.tags(states)


def load_network(scheme: Scheme) -> Network:
    return load(scheme.weights, functools.partial(Network, scheme=scheme))


def load(path: Path, build: Callable[..., AnyReader]) -> AnyReader:
    """`build` is given each list of words that was saved, by its name."""
    with safe_open(path, "pt") as file, torch.random.fork_rng([]):
        network = build(**{name: words.split() for name, words in file.metadata().items()})
        network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    return network.eval()
