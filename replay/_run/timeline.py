"""Frames and timed text, handed out up to one moment after another."""

import itertools
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, NamedTuple

from longwatch.engine._base import Frame
from longwatch.replay._media import TIME_TOLERANCE, prefetched

if TYPE_CHECKING:
    from longwatch.engine import Stream


class Text(NamedTuple):
    text: str
    time: float


Event = Frame | Text


class Timeline:
    """Reads ahead, but hands out nothing that is later than the time asked for."""

    def __init__(self, events: Generator[Event, None, None]) -> None:
        self._events = prefetched(events)
        self._next: Event | None = None

    def until(self, time: float) -> Iterator[Event]:
        while True:
            self._next = self._next or next(self._events, None)
            if self._next is None or self._next.time > time + TIME_TOLERANCE:
                return
            event, self._next = self._next, None
            yield event

    def close(self) -> None:
        self._events.close()


def feed(stream: "Stream", events: Iterator[Event]) -> None:
    """Consecutive frames go in together, so that the engine can batch them."""
    for kind, run in itertools.groupby(events, type):
        if kind is Frame:
            stream.add_frames(event for event in run if isinstance(event, Frame))
        else:
            for text, time in (event for event in run if isinstance(event, Text)):
                stream.add_text(text, time)
