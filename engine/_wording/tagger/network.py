"""A small recurrent network that gives a sentence its kind and flags, and each word its part."""

import functools
import math
import re
import zlib
from collections.abc import Sequence

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from longwatch.engine._wording.tagger.labels import QUESTIONS, Parse, Scheme, tokens_of

MEANING_WIDTH, FORM_WIDTH, WIDTH = 128, 32, 128
FORM_BUCKETS = 8192
LEVELS_PER_UNIT = 32  # of a meaning, in int8
DROPOUT = 0.3


class Network(nn.Module):
    meanings: Tensor  # (1 + words, MEANING_WIDTH), pretrained; the first is an unknown word's

    def __init__(self, words: Sequence[str], scheme: Scheme) -> None:
        super().__init__()
        self.words, self.scheme = words, scheme
        self._places = {word: place for place, word in enumerate(words, 1)}
        self.register_buffer("meanings", torch.zeros(1 + len(words), MEANING_WIDTH, dtype=torch.int8))
        self.forms = nn.Embedding(FORM_BUCKETS, FORM_WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.reader = nn.LSTM(
            MEANING_WIDTH + FORM_WIDTH, WIDTH, 2, batch_first=True, dropout=DROPOUT, bidirectional=True
        )
        self.tags = nn.Linear(2 * WIDTH, len(scheme.tags))
        self.choices = nn.Linear(2 * WIDTH, sum(map(len, scheme.choices)))

    def features(self, token: str) -> list[int]:
        """Its meaning's place, then those of its spelling, by which an unknown word is still a verb."""
        form = re.sub(r"\d", "0", token)
        pieces = (form, f"{form[:3]}-", f"-{form[-3:]}", f"-{form[-2:]}", f"-{form[-1:]}")
        buckets = (zlib.crc32(each.encode(errors="replace")) % FORM_BUCKETS for each in pieces)
        return [self._places.get(token, 0), *buckets]

    def forward(self, features: Tensor) -> tuple[Sequence[Tensor], Tensor]:
        """Logits (sentences, options) for each of the scheme's choices, and (sentences, tokens, tags)."""
        meanings = self.meanings[features[..., 0]] / LEVELS_PER_UNIT
        words = torch.cat([meanings, self.forms(features[..., 1:]).sum(2)], 2)
        states = self.dropout(self.reader(self.dropout(words))[0])
        sizes = [len(each) for each in self.scheme.choices]
        return self.choices(states.amax(1)).split(sizes, 1), self.tags(states)

    @torch.inference_mode()
    def parse(self, tokens: Sequence[str]) -> Parse:
        choices, tags = self(torch.tensor([[self.features(token) for token in tokens]]))
        chosen = zip(self.scheme.choices, choices, strict=True)
        kind, *flags = (names[int(logits.argmax())] for names, logits in chosen)
        names = _in_runs(tags[0].log_softmax(1), self.scheme)
        certainty = 1 - float(choices[0].softmax(1)[0, 0])
        known_share = sum(token in self._places or not token.isalpha() for token in tokens) / len(tokens)
        return Parse(kind, frozenset(filter(None, flags)), tuple(tokens), names, certainty, known_share)

    def save(self) -> None:
        weights = self.state_dict()
        halved = {name: each.half() if each.is_floating_point() else each for name, each in weights.items()}
        save_file(halved, self.scheme.weights, {"words": " ".join(self.words)})


def _in_runs(scores: Tensor, scheme: Scheme) -> tuple[str, ...]:
    """Each word's tag, where a name or an act is one run of words: the likeliest, if there are several."""
    for tag in (at for at, name in enumerate(scheme.tags) if name not in scheme.scattered):
        gains = scores[:, tag] - scores.index_fill(1, torch.tensor(tag), -math.inf).amax(1)
        sums = nn.functional.pad(gains.cumsum(0), (1, 0))
        start, stop = divmod(int((sums - sums[:, None]).triu().argmax()), len(sums))
        scores[:start, tag] = scores[stop:, tag] = -math.inf
        scores[start:stop, tag] = 1
    return tuple(scheme.tags[each] for each in scores.argmax(1).tolist())


def load_network(scheme: Scheme) -> Network:
    with safe_open(scheme.weights, "pt") as file, torch.random.fork_rng([]):
        network = Network(file.metadata()["words"].split(), scheme)
        network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    return network.eval()


_trained = functools.cache(load_network)


@functools.lru_cache(256)  # a conversation is read again with each question
def parse(text: str, scheme: Scheme = QUESTIONS) -> Parse:
    """`text` has been through the scheme's spelling."""
    tokens = tokens_of(text)
    return _trained(scheme).parse(tokens) if tokens else Parse(scheme.kinds[0], frozenset(), (), ())
