"""A sentence's kind, flags and tags, from its networks' opinions."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from longwatch.engine._wording.tagger.encoder import Encoder, load_encoder
from longwatch.engine._wording.tagger.labels import QUESTIONS, Parse, Scheme, tokens_of
from longwatch.engine._wording.tagger.network import Network, load_network

ENCODERS_SHARE, YIELDED = 0.6, 0.15  # of the pooled opinion, and what is left to one that yields
SURE = 0.1  # at most this probability that it can't be served

Opinion = list[Tensor]  # the chances of each choice's options, and then (tokens, tags)


class Tagger(NamedTuple):
    network: Network
    encoder: Encoder | None = None

    @classmethod
    def of(cls, scheme: Scheme) -> "Tagger":
        return cls(load_network(scheme), load_encoder(scheme) if scheme.encoder_weights else None)

    @torch.inference_mode()
    def parse(self, tokens: Sequence[str]) -> Parse:
        scheme = self.network.scheme
        *choices, tags = _pooled(self._opinions(tokens))
        kind, *flags = (names[int(own.argmax())] for names, own in zip(scheme.choices, choices, strict=True))
        names, certainty = _in_runs(tags.log(), scheme), 1 - float(choices[0][0])
        known_share = self.network.known_share(tokens)
        return Parse(kind, frozenset(filter(None, flags)), tuple(tokens), names, certainty, known_share)

    def _opinions(self, tokens: Sequence[str]) -> list[Opinion]:
        features = torch.tensor([[self.network.features(token) for token in tokens]])
        all_logits = [self.network(features), *([self.encoder([tokens])] if self.encoder else [])]
        return [[each[0].softmax(-1) for each in logits] for logits in all_logits]


def _pooled(opinions: list[Opinion]) -> Opinion:
    """One that sees no question to serve marks no words either, so it yields to one that does."""
    first, last = opinions[0], opinions[-1]
    doubt, encoders_doubt = float(first[0][0]), float(last[0][0])
    share = ENCODERS_SHARE
    if min(doubt, encoders_doubt) < SURE and max(doubt, encoders_doubt) > 1 / 2:
        share = YIELDED if doubt < encoders_doubt else 1 - YIELDED
    return [own.lerp(other, share) for own, other in zip(first, last, strict=True)]


def _in_runs(scores: Tensor, scheme: Scheme) -> tuple[str, ...]:
    """Each word's tag, where a name or an act is one run of words: the likeliest, if there are several."""
    for tag in (at for at, name in enumerate(scheme.tags) if name not in scheme.scattered):
        gains = scores[:, tag] - scores.index_fill(1, torch.tensor(tag), -math.inf).amax(1)
        sums = nn.functional.pad(gains.cumsum(0), (1, 0))
        start, stop = divmod(int((sums - sums[:, None]).triu().argmax()), len(sums))
        scores[:start, tag] = scores[stop:, tag] = -math.inf
        scores[start:stop, tag] = 1
    return tuple(scheme.tags[each] for each in scores.argmax(1).tolist())


_trained = functools.cache(Tagger.of)


@functools.lru_cache(256)  # a conversation is read again with each question
def parse(text: str, scheme: Scheme = QUESTIONS) -> Parse:
    """`text` has been through the scheme's spelling."""
    tokens = tokens_of(text)
    return _trained(scheme).parse(tokens) if tokens else Parse(scheme.kinds[0], frozenset(), (), ())
