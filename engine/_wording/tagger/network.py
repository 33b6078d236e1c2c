"""A small recurrent network that gives a sentence its kind and flags, and each word its part."""

import functools
import math
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from longwatch.engine._wording.tagger.labels import FLAGS, KINDS, SCATTERED, TAGS, Parse, tokens_of

WEIGHTS_FILE = Path(__file__).with_name("weights.safetensors")
CHOICES = (KINDS, *FLAGS)
MEANING_WIDTH, FORM_WIDTH, WIDTH = 128, 32, 128
FORM_BUCKETS = 8192
LEVELS_PER_UNIT = 32  # of a meaning, in int8
DROPOUT = 0.3


class Network(nn.Module):
    meanings: Tensor  # (1 + words, MEANING_WIDTH), pretrained; the first is an unknown word's

    def __init__(self, words: Sequence[str]) -> None:
        super().__init__()
        self._places = {word: place for place, word in enumerate(words, 1)}
        self.register_buffer("meanings", torch.zeros(1 + len(words), MEANING_WIDTH, dtype=torch.int8))
        self.forms = nn.Embedding(FORM_BUCKETS, FORM_WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.reader = nn.LSTM(
            MEANING_WIDTH + FORM_WIDTH, WIDTH, 2, batch_first=True, dropout=DROPOUT, bidirectional=True
        )
        self.tags = nn.Linear(2 * WIDTH, len(TAGS))
        self.choices = nn.Linear(2 * WIDTH, sum(map(len, CHOICES)))

    def features(self, token: str) -> list[int]:
        """Its meaning's place, then those of its spelling, by which an unknown word is still a verb."""
        form = re.sub(r"\d", "0", token)
        pieces = (form, f"{form[:3]}-", f"-{form[-3:]}", f"-{form[-2:]}", f"-{form[-1:]}")
        buckets = (zlib.crc32(each.encode(errors="replace")) % FORM_BUCKETS for each in pieces)
        return [self._places.get(token, 0), *buckets]

    def forward(self, features: Tensor) -> tuple[Sequence[Tensor], Tensor]:
        """Logits (sentences, options) for each of `CHOICES`, and (sentences, tokens, tags)."""
        meanings = self.meanings[features[..., 0]] / LEVELS_PER_UNIT
        words = torch.cat([meanings, self.forms(features[..., 1:]).sum(2)], 2)
        states = self.dropout(self.reader(self.dropout(words))[0])
        return self.choices(states.amax(1)).split([len(each) for each in CHOICES], 1), self.tags(states)

    @torch.inference_mode()
    def parse(self, tokens: Sequence[str]) -> Parse:
        choices, tags = self(torch.tensor([[self.features(token) for token in tokens]]))
        kind, *flags = (names[int(logits.argmax())] for names, logits in zip(CHOICES, choices, strict=True))
        names = tuple(TAGS[each] for each in _in_runs(tags[0].log_softmax(1)))
        certainty = 1 - float(choices[0].softmax(1)[0, KINDS.index("open")])
        return Parse(kind, frozenset(filter(None, flags)), tuple(tokens), names, certainty)

    def save(self, path: Path) -> None:
        weights = self.state_dict()
        halved = {name: each.half() if each.is_floating_point() else each for name, each in weights.items()}
        save_file(halved, path, {"words": " ".join(self._places)})


def _in_runs(scores: Tensor) -> list[int]:
    """Each word's tag, where a name or an act is one run of words: the likeliest, if there are several."""
    for tag in (at for at, name in enumerate(TAGS) if name not in SCATTERED):
        gains = scores[:, tag] - scores.index_fill(1, torch.tensor(tag), -math.inf).amax(1)
        sums = nn.functional.pad(gains.cumsum(0), (1, 0))
        start, stop = divmod(int((sums - sums[:, None]).triu().argmax()), len(sums))
        scores[:start, tag] = scores[stop:, tag] = -math.inf
        scores[start:stop, tag] = 1
    return scores.argmax(1).tolist()


def load_network(path: Path) -> Network:
    with safe_open(path, "pt") as file, torch.random.fork_rng([]):
        network = Network(file.metadata()["words"].split())
        network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    return network.eval()


_trained = functools.cache(functools.partial(load_network, WEIGHTS_FILE))


@functools.lru_cache(256)  # a conversation is read again with each question
def parse(text: str) -> Parse:
    """`text` has been through `respelt`."""
    tokens = tokens_of(text)
    return _trained().parse(tokens) if tokens else Parse("open", frozenset(), (), ())
