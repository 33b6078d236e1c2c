"""A small recurrent network that copies words from a fragment and the question before, and adds a few."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from longwatch.engine._wording.tagger.labels import tokens_of
from longwatch.engine._wording.tagger.network import FORM_WIDTH, MEANING_WIDTH, WIDTH, Reader, load

WEIGHTS = Path(__file__).parent / "weights.safetensors"
BREAK = "|"  # follows the question before, and begins and ends what is written
MAX_WORDS = 24
BEAMS = 4
STATE = 2 * WIDTH


class Completion(NamedTuple):
    text: str
    certainty: float  # that it is a fragment, and of this wording


class Completer(Reader):
    """Its options for each next word are the words that it may add, and then those that it has read."""

    def __init__(self, words: Sequence[str], added: Sequence[str], dropped: Sequence[str]) -> None:
        super().__init__(words)
        self.added, self.dropped = added, dropped
        self._added_places = {word: place for place, word in enumerate(added, 1)}
        self.parts = nn.Embedding(4, MEANING_WIDTH + FORM_WIDTH)  # which line a word is of, and if of both
        nn.init.normal_(self.parts.weight, std=0.3)
        self.is_fragment = nn.Linear(STATE, 1)
        self.written = nn.Embedding(1 + len(added), WIDTH)
        self.gist = nn.Linear(2 * STATE, WIDTH)
        self.writer = nn.LSTM(2 * WIDTH + STATE, STATE, batch_first=True)
        self.attending = nn.Linear(STATE, STATE, bias=False)
        self.mixing = nn.Linear(2 * STATE, STATE)
        self.adding = nn.Linear(STATE, len(added))
        self.copying = nn.Linear(STATE, STATE, bias=False)
        self.used = nn.Linear(STATE, 1)

    def forward(self, features: Tensor, sources: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor, Tensor]:
        """The log-odds that each is a fragment, its words' states, and the gist of both its lines."""
        parts = torch.tensor([_parts(each) for each in sources])
        states = self.read(self.embed(features) + self.parts(parts))
        before, own = (states.masked_fill((parts[..., None] % 2) != line, -1).amax(1) for line in (0, 1))
        return self.is_fragment(own)[:, 0], states, self.gist(torch.cat([before, own], 1))

    def next_words(
        self, states: Tensor, gist: Tensor, sources: Sequence[Sequence[str]], written: Sequence[Sequence[str]]
    ) -> Tensor:
        """Log-probabilities (sentences, 1 + words written, options), all of one length."""
        lines = [(BREAK, *each) for each in written]
        places = torch.tensor([[self._added_places.get(word, 0) for word in each] for each in lines])
        is_copy = matches(lines, sources).float()
        copied = is_copy / is_copy.sum(2, keepdim=True).clamp_min(1) @ states
        inputs = torch.cat([self.written(places), copied, gist[:, None].expand(-1, places.shape[1], -1)], 2)
        own = self.writer(self.dropout(inputs))[0]
        attended = (self.attending(own) @ states.mT / math.sqrt(WIDTH / 8)).softmax(2) @ states
        mixed = self.dropout(self.mixing(torch.cat([own, attended], 2)).tanh())
        copying = self.copying(mixed) @ states.mT / math.sqrt(WIDTH / 8)
        copying += self.used(mixed) * is_copy.cummax(1).values
        return torch.cat([self.adding(mixed), copying], 2).log_softmax(2)

    @torch.inference_mode()
    def write(self, source: Sequence[str]) -> Completion | None:
        """None for what is whole already."""
        odds, states, gist = self(torch.tensor([[self.features(token) for token in source]]), [source])
        if odds < 0:
            return None
        needed = set(source[source.index(BREAK) + 1 :]).difference(self.dropped)
        options = [*self.added, *source]
        words = list(dict.fromkeys(options))
        is_word = matches([options], [words])[0].float()
        beams: list[tuple[float, tuple[str, ...]]] = [(float(odds.sigmoid()), ())]
        best = Completion("", 0)
        while beams and len(beams[0][1]) < MAX_WORDS:
            count, written = len(beams), [each for _, each in beams]
            scores = self.next_words(
                states.expand(count, -1, -1), gist.expand(count, -1), [source] * count, written
            )
            chances = torch.tensor([[chance] for chance, _ in beams]) * (scores[:, -1].exp() @ is_word)
            beams = []
            for chance, at in zip(*(each.tolist() for each in chances.flatten().topk(BEAMS)), strict=True):
                line, word = written[at // len(words)], words[at % len(words)]
                if chance > best.certainty and word != BREAK:
                    beams.append((chance, (*line, word)))
                elif chance > best.certainty and needed.issubset(line):
                    best = Completion(joined(line), chance)
        return best


def matches(lines: Sequence[Sequence[str]], others: Sequence[Sequence[str]]) -> Tensor:
    """bool (sentences, words of a line, words of the other)."""
    numbers: dict[str, int] = {}
    own, other = (
        torch.tensor([[numbers.setdefault(word, len(numbers)) for word in each] for each in side])
        for side in (lines, others)
    )
    return own[:, :, None] == other[:, None]


def joined(tokens: Sequence[str]) -> str:
    return " ".join(tokens).replace(" '", "'").replace(" ,", ",")


def _parts(source: Sequence[str]) -> list[int]:
    end = source.index(BREAK)
    shared = set(source[:end]).intersection(source[end:])
    return [(at > end) + 2 * (word in shared) for at, word in enumerate(source)]


@functools.cache
def trained() -> Completer:
    return load(WEIGHTS, Completer)


@functools.lru_cache(256)  # a conversation is read again with each question
def complete(text: str, before: str) -> Completion | None:
    """Both have been respelt, and `before` is whole or empty."""
    return trained().write((*tokens_of(before), BREAK, *tokens_of(text)))
