"""Takes one destination its alerts, in order. Each has its own, so a dead one holds up nothing else."""

import asyncio
import logging
import random
from collections import Counter
from collections.abc import Iterable

from longwatch.server._alerts.destination import DeliveryError, Destination
from longwatch.server._alerts.record import Record
from longwatch.server._alerts.store import AlertStore
from longwatch.server._alerts.waiting import is_set_within
from longwatch.server._base import limits
from longwatch.server._metrics import Metrics

FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 1.0, 60.0
MAX_ASKED_SECONDS = 900  # of a receiver's Retry-After
MAX_REFUSALS = 3
SLOW_SECONDS = 30

logger = logging.getLogger(__name__)


def back_off(num_failures: int) -> float:
    seconds = min(FIRST_RETRY_SECONDS * 2.0 ** min(num_failures - 1, 16), LAST_RETRY_SECONDS)
    return seconds * random.uniform(0.8, 1)


class Courier:
    def __init__(self, destination: Destination, store: AlertStore, metrics: Metrics) -> None:
        self.destination = destination
        self.queue = store.queues[destination.key]
        self.problem: str | None = None  # why the last try failed
        self._store = store
        self._metrics = metrics
        self._counts: Counter[str] = Counter()
        self._has_work, self._may_retry = asyncio.Event(), asyncio.Event()

    def put(self, record: Record) -> None:
        self.queue[record.id] = record
        self.drop(list(self.queue.values())[: -limits.MAX_PENDING_DELIVERIES])
        self._has_work.set()

    def drop(self, records: Iterable[Record]) -> None:
        for record in records:
            if record.id in self.queue:
                self._settle(record, "dropped")

    def report(self, problem: str | None) -> None:
        if problem is None and self.problem is not None:
            logger.info("%s works again", self.destination.name)
        elif problem is not None and self.problem is None:
            logger.error("%s is failing, and will be tried again: %s", self.destination.name, problem)
        self.problem = problem

    def retry_now(self) -> None:
        self._may_retry.set()

    def status(self) -> dict[str, object]:
        return {
            "name": self.destination.name,
            "kind": self.destination.kind,
            "problem": self.problem,
            "pending": len(self.queue),
            "delivered": self._counts["delivered"],
            "dropped": self._counts["dropped"],
        }

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            while not self.queue:
                self._has_work.clear()
                await self._has_work.wait()
            await self._store.wait_until_saved()
            if self.queue:
                await self._deliver(next(iter(self.queue.values())))

    async def _deliver(self, record: Record) -> None:
        num_failures = num_refusals = 0
        while record.id in self.queue:
            if num_refusals >= MAX_REFUSALS or record.age_seconds > limits.MAX_DELIVERY_SECONDS:
                logger.warning("%s will not get alert %d: it is given up", self.destination.name, record.id)
                self.drop([record])
            elif error := await self._try(record):
                num_failures, num_refusals = num_failures + 1, num_refusals + error.is_refusal
                pause = max(back_off(num_failures), min(error.retry_seconds, MAX_ASKED_SECONDS))
                await is_set_within(self._may_retry, pause)

    async def _try(self, record: Record) -> DeliveryError | None:
        self._may_retry.clear()
        picture = await self._store.picture(record)
        if record.id not in self.queue:  # it was erased meanwhile
            return None
        # A receiver that drips its reply evades every time-out. A second try would only add a thread.
        slow = asyncio.get_running_loop().call_later(SLOW_SECONDS, self.report, "it is slow to answer")
        try:
            await self.destination.send(record, picture)
        except Exception as cause:
            self._metrics.deliveries.labels(self.destination.kind, "failed").inc()
            self.report(str(error := DeliveryError.of(cause)))
            return error
        finally:
            slow.cancel()
        self.report(None)
        self._settle(record, "delivered")
        return None

    def _settle(self, record: Record, outcome: str) -> None:
        self.queue.pop(record.id, None)
        self._store.note_change()
        self._counts[outcome] += 1
        self._metrics.deliveries.labels(self.destination.kind, outcome).inc()
