"""A stream on a Ray worker. When that dies, the stream moves to another and its calls are sent again."""

import asyncio
import contextlib
import io
import itertools
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from longwatch.engine import Alert, CapacityError, ClosedError
from longwatch.engine._base import ChangesFile, Result, write_atomically
from longwatch.server._backends.base import Fetch, MemoryStatus, Part, Progress, Question, Restore, Search
from longwatch.server._backends.ray_actor import Saved
from longwatch.server._backends.ray_worker import Worker
from longwatch.server._base import WorkerLostError

if TYPE_CHECKING:
    from longwatch.engine import Stream

_numbers = itertools.count()

logger = logging.getLogger(__name__)


class RayStream:
    def __init__(self, name: str, restore: Restore | None, ready_workers: Callable[[], list[Worker]]) -> None:
        self.status = MemoryStatus()
        self.is_closed = False
        self._name = name
        self._restore = restore
        self._ready_workers = ready_workers
        self._number = next(_numbers)
        self._worker: Worker | None = None
        self._note: dict[str, Any] = {}  # which a move takes along, even with no snapshot
        self._has_forgotten = False  # since the last save, whose frames a move must not bring back
        self._moving = asyncio.Lock()  # saves take it too, so that a move reads the newest snapshot

    async def add_newest(
        self, fetch: Fetch, is_ageing: Callable[[], bool] = lambda: False
    ) -> list[Alert] | None:
        async def add(worker: Worker) -> tuple[list[Alert] | None, MemoryStatus]:
            try:
                is_wanted = await worker.send("begin_frame", self._number)
                frames = await asyncio.to_thread(fetch) if is_wanted else []
                alerts, status = await worker.send("end_frame", self._number, frames)
            except Exception:
                await worker.send("end_frame", self._number, [])  # the engine may still be waiting
                raise
            return alerts, status

        alerts, self.status = await self._retrying(add)
        return alerts

    async def forget(self) -> None:
        self.status = await self._retrying(lambda worker: worker.send("forget", self._number))
        self._has_forgotten = True

    async def annotate(self, note: dict[str, Any]) -> None:
        self._note |= note
        with contextlib.suppress(WorkerLostError):
            await (await self.live_worker()).send("annotate", self._number, note)

    async def call(self, function: Callable[["Stream"], Result]) -> Result:
        result: Result = await self._retrying(lambda worker: worker.send("call", self._number, function))
        return result

    async def search(self, function: Search[Result]) -> Result:
        async def follow(worker: Worker) -> list[Result]:
            return [result async for result in worker.follow("search", self._number, function)]

        return (await self._retrying(follow))[0]

    async def ask(self, question: Question) -> AsyncGenerator[Part, None]:
        """An answer whose worker dies before its first word starts again on another."""
        is_accepted = has_words = False
        for is_last_try in (False, True):
            try:
                worker = await self.live_worker()
                async with contextlib.aclosing(worker.follow("ask", self._number, question)) as parts:
                    async for part in parts:
                        if isinstance(part, Progress):
                            yield part
                        elif part or not is_accepted:
                            is_accepted, has_words = True, bool(part)
                            yield part
                return
            except WorkerLostError:
                if has_words or is_last_try:
                    raise

    async def save(self, path: Path, note: dict[str, Any]) -> None:
        worker = await self.live_worker()
        async with self._moving:
            await asyncio.to_thread(write_atomically, path, [await worker.send("export", self._number, note)])
            self._has_forgotten = False

    async def close(self) -> None:
        self.is_closed = True
        async with self._moving:
            if self._worker is not None:
                self._worker.num_streams -= 1
                with contextlib.suppress(WorkerLostError):
                    await self._worker.send("close", self._number)

    async def live_worker(self) -> Worker:
        """Moves the stream first if its worker has died."""
        if self._worker is None or self._worker.is_lost:
            return await asyncio.shield(self._move())
        return self._worker

    async def _move(self) -> Worker:
        async with self._moving:
            if self.is_closed:
                raise ClosedError("the stream is closed")
            lost = self._worker
            needs_worker = lost is None or lost.is_lost  # or another call has moved it meanwhile
            if needs_worker and not (self._restore and await self._restore(self._open)):
                await self._open(None)
                if lost is not None:
                    logger.error("stream %s has no snapshot: its memory and watches are lost", self._name)
            assert self._worker is not None
            return self._worker

    async def _open(self, path: Path | None) -> Self:
        """On the first worker that can take it."""
        self._ready_workers()  # refuses before a large file is read for nothing
        saved = None if path is None else await asyncio.to_thread(_read, path)
        for worker in (workers := self._ready_workers()):
            worker.num_streams += 1  # at once, so that streams that come together are spread
            try:
                status = await worker.send("take_stream", self._number, saved, self._note)
                self.status = await worker.send("forget", self._number) if self._has_forgotten else status
                break
            except Exception as error:
                worker.num_streams -= 1
                if worker is workers[-1] or not isinstance(error, WorkerLostError | CapacityError):
                    raise
        self._worker = worker
        logger.info("stream %s is on %s", self._name, worker.name)
        return self

    async def _retrying(self, work: Callable[[Worker], Awaitable[Result]]) -> Result:
        with contextlib.suppress(WorkerLostError):
            return await work(await self.live_worker())
        return await work(await self.live_worker())


def _read(path: Path) -> Saved:
    snapshot = path.read_bytes()
    return np.frombuffer(snapshot, np.uint8), ChangesFile(path).read(io.BytesIO(snapshot))
