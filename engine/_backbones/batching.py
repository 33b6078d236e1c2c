"""Encoding the waiting frames of all streams together, which a GPU does nearly as fast as one."""

import itertools
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from longwatch.engine._backbones.features import Features
from longwatch.engine._base.options import MAX_BATCH_FRAMES
from longwatch.engine._base.steps import Steps
from longwatch.engine._base.types import Pixels


@dataclass
class Ticket:
    """A frame on its way to the worker. Dropping the ticket withdraws the frame."""

    rgb: Pixels
    features: Features | None = None


class BatchingEye:
    """One eye that all streams share."""

    def __init__(self, see_each: Callable[[Sequence[Pixels]], Steps[list[Features]]]) -> None:
        self._see_each = weakref.WeakMethod(see_each)  # a cycle with the backbone would keep the weights
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._tickets: weakref.WeakValueDictionary[int, Ticket] = weakref.WeakValueDictionary()

    def expect(self, frames: Sequence[Pixels]) -> list[Ticket]:
        """Any thread may announce frames."""
        tickets = [Ticket(rgb) for rgb in frames]
        with self._lock:
            self._tickets.update({next(self._numbers): ticket for ticket in tickets})
        return tickets

    def __call__(self, frames: Sequence[Pixels]) -> Steps[Features]:
        with self._lock:
            numbers = [number for number, ticket in self._tickets.items() if ticket.rgb is frames[0]]
            own = self._tickets.pop(numbers[0], None) if numbers else None
            others = [ticket for ticket in self._tickets.values() if ticket.features is None]
        if own is not None and own.features is not None:
            return own.features
        others = others[: MAX_BATCH_FRAMES - 1]
        see_each = self._see_each()
        assert see_each is not None  # a stream holds the backbone
        features, *rest = yield from see_each([frames[0], *(ticket.rgb for ticket in others)])
        for ticket, its_features in zip(others, rest, strict=True):
            ticket.features = its_features
        return features
