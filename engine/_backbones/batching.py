"""Encoding the waiting frames of all streams together, which a GPU does nearly as fast as one."""

import itertools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from longwatch.engine._backbones.features import Features
from longwatch.engine._base import Pixels, Steps

MAX_BATCH_FRAMES = 16  # of all streams, in one pass


@dataclass
class Ticket:
    """A frame whose job has started. Dropping the ticket withdraws the frame."""

    rgb: Pixels
    features: Features | None = None


class BatchingEye:
    """One eye that all streams share."""

    def __init__(self, see_each: Callable[[Sequence[Pixels]], Steps[list[Features]]]) -> None:
        self._see_each = weakref.WeakMethod(see_each)  # a cycle with the backbone would keep the weights
        self._numbers = itertools.count()
        self._tickets: weakref.WeakValueDictionary[int, Ticket] = weakref.WeakValueDictionary()

    def expect(self, frames: Sequence[Pixels]) -> list[Ticket]:
        tickets = [Ticket(rgb) for rgb in frames]
        self._tickets.update({next(self._numbers): ticket for ticket in tickets})
        return tickets

    def __call__(self, frames: Sequence[Pixels]) -> Steps[Features]:
        numbers = [number for number, ticket in self._tickets.items() if ticket.rgb is frames[0]]
        own = self._tickets.pop(numbers[0], None) if numbers else None
        if own is not None and own.features is not None:
            return own.features
        others = [each for each in self._tickets.values() if each.features is None][: MAX_BATCH_FRAMES - 1]
        see_each = self._see_each()
        assert see_each is not None  # a stream holds the backbone
        features, *rest = yield from see_each([frames[0], *(ticket.rgb for ticket in others)])
        for ticket, its_features in zip(others, rest, strict=True):
            ticket.features = its_features
        return features
