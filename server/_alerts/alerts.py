"""The way in for the rest of the server: every alert is logged, saved, and queued for its destinations."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Collection, Sequence
from pathlib import Path

from longwatch.engine import Alert, Watch
from longwatch.server._alerts.courier import Courier
from longwatch.server._alerts.destination import Destination
from longwatch.server._alerts.mqtt import Mqtt, Views
from longwatch.server._alerts.record import Record
from longwatch.server._alerts.store import AlertStore
from longwatch.server._alerts.visits import VISITS_KEY, Visits
from longwatch.server._metrics import DestinationState, Metrics

LAST_DELIVERY_SECONDS = 1  # at shutdown

logger = logging.getLogger(__name__)


class Alerts:
    """Made and used on the event loop. Only `erase` and `close` wait for the disk."""

    def __init__(
        self, folder: Path | None, destinations: Sequence[Destination], views: Views, metrics: Metrics
    ) -> None:
        self._store = store = AlertStore(folder, metrics)
        self.log, self.picture = store.log, store.picture
        self._metrics = metrics
        self._couriers = [Courier(destination, store, metrics) for destination in destinations]
        self._visits = Visits(store)
        for key in store.queues.keys() - {VISITS_KEY, *(destination.key for destination in destinations)}:
            count = len(store.queues.pop(key))
            logger.warning("%d alerts were owed to a destination that is no longer set", count)
        work = [store.keep_saved()]
        for courier in self._couriers:
            if isinstance(courier.destination, Mqtt):
                work.append(courier.destination.stay_connected(courier, store, views))
            work.append(courier.run())
        self._tasks = [asyncio.create_task(each) for each in work]

    def take(
        self,
        stream: str,
        started_at: float,
        alerts: list[Alert],
        watches: Sequence[Watch],
        yet_to_judge: Collection[int] = (),
    ) -> None:
        """After each frame, with its alerts and the watches as it left them."""
        for alert in alerts:
            if not self._visits.is_repeat(stream, alert):
                self._add(self.log.add(stream, started_at, alert))
        self._visits.follow(stream, watches, yet_to_judge)

    def _add(self, record: Record) -> None:
        self._visits.begin(record)
        for courier in self._serving(record.stream):
            courier.put(record)
        self._visits.end(crowded_out := self.log.trim())
        for courier in self._couriers:
            courier.drop(crowded_out)
        self._store.note_change()
        self._metrics.alerts.inc()

    def erase(self, stream: str) -> Awaitable[None]:
        """From memory and the queues at once. Await the result for the disk."""
        self._visits.end(erased := self.log.erase(stream))
        for record in erased:
            for courier in self._couriers:
                courier.queue.pop(record.id, None)
        self._store.note_change()
        return asyncio.shield(self._store.finish_erasing())

    def status(self, stream: str) -> list[dict[str, object]]:
        return [courier.status() for courier in self._serving(stream)]

    def readings(self) -> list[DestinationState]:
        return [
            DestinationState(each.destination.kind, len(each.queue), each.problem is not None)
            for each in self._couriers
        ]

    def _serving(self, stream: str) -> list[Courier]:
        return [courier for courier in self._couriers if courier.destination.stream in (None, stream)]

    async def close(self) -> None:
        self.log.hang_up(None)
        deadline = time.monotonic() + LAST_DELIVERY_SECONDS
        while time.monotonic() < deadline and any(each.queue and not each.problem for each in self._couriers):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        await self._store.close()
