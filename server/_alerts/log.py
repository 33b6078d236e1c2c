"""Past alerts of all streams. Subscribers all read this one bounded log, so a slow one holds nothing back."""

import asyncio
import contextlib
import secrets
import time
from collections import Counter
from collections.abc import AsyncGenerator, Iterable, Iterator

from longwatch.engine import Alert
from longwatch.server._alerts.record import Record, data_url
from longwatch.server._alerts.waiting import is_set_within
from longwatch.server._base import limits

QUIET_SECONDS = 15


class AlertLog:
    def __init__(self, earlier: Iterable[Record]) -> None:
        self.records = {record.id: record for record in earlier}  # oldest first
        self.last_id = max(self.records, default=0)
        self._subscribers: dict[asyncio.Event, str] = {}  # what wakes each, and its stream

    def add(self, stream: str, started_at: float, alert: Alert) -> Record:
        # From the clock, so that an id from before a restart is still lower than every new one.
        self.last_id = max(self.last_id + 1, time.time_ns() // 1_000_000)
        picture = alert.picture or alert.thumbnail
        self.records[self.last_id] = record = Record(
            id=self.last_id,
            message_id=f"msg_{secrets.token_hex(12)}",
            stream=stream,
            watch_id=alert.watch_id,
            condition=alert.condition,
            description=alert.description,
            time=alert.time,
            unix_time=started_at + alert.time,
            probability=alert.probability,
            thumbnail=data_url(alert.thumbnail),
            picture_bytes=len(picture),
            picture=picture,
        )
        for wake in self._subscribers:
            wake.set()
        return record

    def trim(self) -> list[Record]:
        """Removes what is over the bounds. The busiest stream loses first, so it can't crowd out the rest."""
        removed = []
        while (
            len(self.records) > limits.MAX_ALERTS_KEPT
            or sum(record.num_bytes for record in self.records.values()) > limits.MAX_ALERT_BYTES
        ):
            [(busiest, _)] = Counter(record.stream for record in self.records.values()).most_common(1)
            removed.append(self.records.pop(self.of(busiest)[0].id))
        return removed

    def erase(self, stream: str) -> list[Record]:
        return [self.records.pop(record.id) for record in self.of(stream)]

    def of(self, stream: str | None) -> list[Record]:
        """Oldest first. None stands for all streams."""
        return [record for record in self.records.values() if stream in (None, record.stream)]

    @contextlib.contextmanager
    def subscription(self, stream: str) -> Iterator[asyncio.Event]:
        self._subscribers[wake := asyncio.Event()] = stream
        try:
            yield wake
        finally:
            self._subscribers.pop(wake, None)

    async def follow(
        self, wake: asyncio.Event, stream: str, after_id: int
    ) -> AsyncGenerator[Record | None, None]:
        """A subscription's later alerts until `hang_up`, and None after each quiet spell."""
        while True:
            wake.clear()
            latest = self.of(stream)[-limits.MAX_ALERTS_REPLAYED :]
            if record := next((record for record in latest if record.id > after_id), None):
                after_id = record.id
                yield record
            elif wake not in self._subscribers:
                return
            elif not await is_set_within(wake, QUIET_SECONDS):
                yield None

    def hang_up(self, stream: str | None) -> None:
        for wake in [wake for wake, followed in self._subscribers.items() if stream in (None, followed)]:
            del self._subscribers[wake]
            wake.set()
