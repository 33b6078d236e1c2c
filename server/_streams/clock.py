"""Seconds of a stream. They run on while no server does, and never go back."""

import time
from dataclasses import dataclass
from typing import Self


@dataclass
class VideoFile:
    """What a stream has read in place of live video. Its seconds are the file's, with no time of day."""

    name: str
    seconds: float | None  # its length, if its header gives one
    is_whole: bool = False  # it was read to its end

    @classmethod
    def of_note(cls, saved: object) -> Self | None:
        match saved:
            case {
                "name": str(name),
                "seconds": int() | float() | None as seconds,
                "is_whole": bool(is_whole),
            }:
                return cls(name, seconds, is_whole)
        return None


class StreamClock:
    def __init__(self, started_at: float | None = None, earliest: float = 0) -> None:
        now = time.time()
        self.started_at = now - earliest if started_at is None else started_at  # the Unix time of second 0
        self._earliest = earliest
        self._origin = time.monotonic() - max(earliest, now - self.started_at)

    def at(self, monotonic: float) -> float:
        return max(self._earliest, monotonic - self._origin)
