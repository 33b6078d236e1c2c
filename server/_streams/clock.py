"""Seconds of a stream. They run on while no server does, and never go back."""

import time


class StreamClock:
    def __init__(self, started_at: float | None = None, earliest: float = 0) -> None:
        now = time.time()
        self.started_at = now - earliest if started_at is None else started_at  # the Unix time of second 0
        self._earliest = earliest
        self._origin = time.monotonic() - max(earliest, now - self.started_at)

    def at(self, monotonic: float) -> float:
        return max(self._earliest, monotonic - self._origin)
