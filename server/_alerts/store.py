"""The log and the deliveries that are owed. Memory holds the truth, and the disk follows as it can."""

import asyncio
import contextlib
import logging
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from longwatch.engine import InputError
from longwatch.server._alerts.folder import AlertFolder, Delivery
from longwatch.server._alerts.log import AlertLog
from longwatch.server._alerts.record import Record
from longwatch.server._alerts.waiting import is_set_within
from longwatch.server._base import RefusalError
from longwatch.server._metrics import Metrics

RETRY_SECONDS = 10
PATIENCE_SECONDS = 2  # of a delivery, for a slow disk

logger = logging.getLogger(__name__)


class AlertStore:
    """Used from the event loop. Without a `path`, pictures stay in memory."""

    def __init__(self, path: Path | None, metrics: Metrics) -> None:
        try:
            self._folder = None if path is None else AlertFolder(path)
        except OSError as error:
            raise InputError(f"the alerts in {path} can't be read: {error.strerror}") from None
        self.log = AlertLog(self._folder.records if self._folder else ())
        self.queues: dict[str, dict[int, Record]] = defaultdict(dict)  # by destination's key; oldest first
        if self._folder:
            self._folder.records.clear()  # or they would outlive their erasure
            for alert_id, key in self._folder.deliveries:
                if record := self.log.records.get(alert_id):
                    self.queues[key][alert_id] = record
        self._metrics = metrics
        self._thread = ThreadPoolExecutor(1, "alert-files")  # one, so that changes land in order
        self._is_behind, self._is_tried = asyncio.Event(), asyncio.Event()
        self._is_failing = False
        self.note_change()

    def note_change(self) -> None:
        self._is_behind.set()
        self._is_tried.clear()

    async def keep_saved(self) -> None:
        """Runs until cancelled."""
        while True:
            await is_set_within(self._is_behind, RETRY_SECONDS if self._is_failing else None)
            self._is_behind.clear()
            await self.save()
            if not self._is_behind.is_set():
                self._is_tried.set()

    async def wait_until_saved(self) -> None:
        """So that an alert that has gone out is still listed after a crash. A failure ends the wait too."""
        await is_set_within(self._is_tried, PATIENCE_SECONDS)

    async def save(self) -> None:
        if self._folder is None:
            return
        try:
            await self._on_thread(self._folder.remove_others)
            await self._on_thread(self._folder.write_missing)
        except OSError as error:
            self._metrics.alert_save_failures.inc()
            if not self._is_failing:
                logger.error("alerts can't be saved, and stay in memory meanwhile: %s", error.strerror)
            self._is_failing = True
        else:
            if self._is_failing:
                logger.info("alerts are saved again")
            self._is_failing = False

    async def finish_erasing(self) -> None:
        """Returns once the disk holds nothing that memory doesn't."""
        if self._folder is not None:
            try:
                await self._on_thread(self._folder.remove_others)
            except OSError as error:
                raise RefusalError(503, "storage", f"Alerts can't be erased: {error.strerror}.") from None

    async def _on_thread(self, change: Callable[[list[Record], list[Delivery]], None]) -> None:
        deliveries = [(alert_id, key) for key, queue in self.queues.items() for alert_id in queue]
        await asyncio.wrap_future(self._thread.submit(change, self.log.of(None), deliveries))

    async def picture(self, record: Record) -> bytes | None:
        """None if its file has gone."""
        if (picture := record.picture) is None and self._folder:
            with contextlib.suppress(OSError):
                picture = await asyncio.to_thread(self._folder.picture, record)
        return picture

    async def close(self) -> None:
        await self.save()
        self._thread.shutdown(wait=False)
