"""Sampling: the picture that is on screen every 1 / fps seconds."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from longwatch.replay._media.base import TIME_TOLERANCE, Shown

_REPEAT_SECONDS = 1  # a picture that stays is given again this often, or the video would seem to break off
_MAX_HOLD_SECONDS = 3600  # so that one wrong stamp can't make a video endless

Picture = TypeVar("Picture")


class Ticks(NamedTuple):
    start: float = 0.0
    fps: float | None = None  # None for a tick at every picture

    def first_from(self, time: float) -> float:
        time = max(time, self.start)
        if self.fps is None:
            return time
        return self.start + math.ceil((time - self.start - TIME_TOLERANCE) * self.fps) / self.fps

    def sees(self, shown: Shown) -> bool:
        return self.first_from(shown.start) < shown.end - TIME_TOLERANCE


def sample(
    pictures: Iterable[tuple[Picture, Shown]], fps: float | None, start: float, end: float
) -> Iterator[tuple[Picture, float]]:
    """Each picture that is on screen at a tick, with that time. One that stays comes again each second."""
    ticks = Ticks(start, fps)
    for picture, shown in pictures:
        if (time := ticks.first_from(shown.start)) > end + TIME_TOLERANCE:
            return
        until = min(shown.end, time + _MAX_HOLD_SECONDS) - TIME_TOLERANCE
        while time < until and time <= end + TIME_TOLERANCE:
            yield picture, time
            if fps is None:
                break
            time = ticks.first_from(time + _REPEAT_SECONDS)
