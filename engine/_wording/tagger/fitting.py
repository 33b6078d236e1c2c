"""Gradient descent, for any network that reads sentences."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

import torch
from torch import Tensor, nn

from longwatch.engine._wording.tagger.network import Reader

BATCH, PEAK_RATE = 64, 4e-3
UNKNOWN = 0.05  # share of the words, in each epoch


class Worded(Protocol):
    @property
    def tokens(self) -> tuple[str, ...]: ...


Lesson = TypeVar("Lesson", bound=Worded)
Learner = TypeVar("Learner", bound=nn.Module)


def fit(
    network: Learner,
    lessons: Callable[[random.Random], Iterable[Lesson]],
    loss: Callable[[Learner, list[Lesson]], Tensor],
    epochs: int,
    peak_rate: float = PEAK_RATE,
) -> Learner:
    """`lessons` gives one epoch's, and `loss` the sum over a batch."""
    rng = random.Random(torch.initial_seed())
    optimizer = torch.optim.AdamW(network.train().parameters(), weight_decay=0.05, fused=True)
    for epoch in range(epochs):
        batches = _batches(list(lessons(rng)), rng)
        for at, batch in enumerate(batches):
            done = (epoch + at / len(batches)) / epochs
            optimizer.param_groups[0]["lr"] = peak_rate * min(done / 0.03, 1 - done)
            optimizer.zero_grad()
            torch.autograd.backward(loss(network, batch) / BATCH)
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimizer.step()
    return network.eval()


def features_with_gaps(network: Reader, batch: Sequence[Worded]) -> Tensor:
    """A few words are made unknown, as some will be in use."""
    features = torch.tensor([[network.features(token) for token in each.tokens] for each in batch])
    is_unknown = torch.rand(features.shape[:2]) < UNKNOWN
    features[is_unknown, 0], features[is_unknown, 1] = 0, torch.randint(1000, (int(is_unknown.sum()),))
    return features


def _batches(lessons: list[Lesson], rng: random.Random) -> list[list[Lesson]]:
    """Each of one length, so that none needs padding."""
    by_length = defaultdict(list)
    for each in rng.sample(lessons, len(lessons)):
        by_length[len(each.tokens)].append(each)
    batches = [own[at : at + BATCH] for own in by_length.values() for at in range(0, len(own), BATCH)]
    return rng.sample(batches, len(batches))
