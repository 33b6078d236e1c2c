"""A stream's latest alerts. Subscribers all read this one bounded log, so a slow one holds nothing back."""

import asyncio
import base64
import time
from collections import deque
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from longwatch.engine import Alert
from longwatch.server._base import limits

QUIET_SECONDS = 15


@dataclass(frozen=True)
class LoggedAlert:
    id: int
    alert: Alert

    def describe(self, started_at: float) -> dict[str, object]:
        alert = self.alert
        return {
            "id": self.id,
            "watch_id": alert.watch_id,
            "condition": alert.condition,
            "time": alert.time,
            "unix_time": started_at + alert.time,
            "probability": alert.probability,
            "thumbnail": f"data:image/jpeg;base64,{base64.b64encode(alert.thumbnail).decode()}",
        }


class AlertLog:
    def __init__(self) -> None:
        self.entries: deque[LoggedAlert] = deque(maxlen=limits.MAX_ALERTS_KEPT)
        self.last_id = 0
        self._changed = asyncio.Event()
        self._is_closed = False

    def extend(self, alerts: list[Alert]) -> None:
        for alert in alerts:
            # From the clock, so that an id from before a restart is still lower than every new one.
            self.last_id = max(self.last_id + 1, time.time_ns() // 1_000_000)
            self.entries.append(LoggedAlert(self.last_id, alert))
            self._wake_subscribers()

    def close(self) -> None:
        self._is_closed = True
        self._wake_subscribers()

    def _wake_subscribers(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def follow(self, after_id: int) -> AsyncGenerator[LoggedAlert | None, None]:
        """Each later alert until the log closes, and None after each quiet spell."""
        while True:
            if entry := next((entry for entry in self.entries if entry.id > after_id), None):
                after_id = entry.id
                yield entry
            elif self._is_closed:
                return
            else:
                try:
                    await asyncio.wait_for(self._changed.wait(), QUIET_SECONDS)
                except TimeoutError:
                    yield None
