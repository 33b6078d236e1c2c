"""Several engines on Ray. A stream stays on one worker for as long as that lives.

This module imports Ray, so import it only inside `connect`'s block.
"""

import asyncio
import contextlib
import dataclasses
import itertools
import logging
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable
from pathlib import Path
from typing import Any

import numpy as np

from longwatch.engine import CapacityError, ClosedError, LongwatchError
from longwatch.engine._base import (
    Alert,
    Answer,
    EngineConfig,
    EngineStats,
    Moment,
    Pixels,
    Watch,
    write_atomically,
)
from longwatch.replay._cluster import cluster_machines, for_workers, plan_workers
from longwatch.server._backends.base import (
    MemoryStatus,
    ModelInfo,
    Question,
    Resumed,
    WatchRequest,
    WorkerCounts,
    WorkerLostError,
)
from longwatch.server._backends.frame_turns import FrameTurns
from longwatch.server._backends.ray_actor import EngineActor
from longwatch.server._backends.ray_worker import Seat, Worker

# How long the first ready worker waits for the rest, or it would get every restored stream.
STRAGGLER_SECONDS = 60

logger = logging.getLogger(__name__)


class RayBackend:
    def __init__(self, config: EngineConfig, max_streams: int, num_workers: int | None) -> None:
        self._plan = plan = plan_workers(cluster_machines(), config.device, num_workers)
        self._model_name = config.model
        self._start_actor = lambda: plan.start(EngineActor, for_workers(config), max_streams)
        self._seats: list[Seat] = []
        self._places: dict[str, tuple[Worker, str]] = {}  # by handle: the worker, and its own handle
        self._serials = itertools.count()
        self._endings: set[asyncio.Task[None]] = set()

    async def start(self) -> ModelInfo:
        plan = self._plan
        logger.info(
            "starting %d worker(s), each with %d core(s) and %g GPU", plan.count, plan.cores, plan.gpus
        )
        self._seats = [Seat(f"worker{index}", self._start_actor) for index in range(plan.count)]
        pending = {asyncio.create_task(seat.has_tried.wait()) for seat in self._seats}
        while not (model := next((seat.model for seat in self._seats if seat.model), None)):
            if not pending:
                failure = self._seats[0].failure
                kind = type(failure) if isinstance(failure, LongwatchError) else LongwatchError
                raise kind(f"no Ray worker could load the model: {failure}")
            done, pending = await asyncio.wait(pending, timeout=60, return_when=asyncio.FIRST_COMPLETED)
            if not done:
                logger.info("no worker is ready yet: each is loading the model or waiting for room on Ray")
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*pending), STRAGGLER_SECONDS)
        return dataclasses.replace(model, name=self._model_name)

    async def stop(self) -> None:
        for seat in self._seats:
            seat.task.cancel()
        await asyncio.gather(*(seat.task for seat in self._seats), *self._endings, return_exceptions=True)

    async def open_stream(self, name: str) -> str:
        worker, handle = await self._place(lambda worker: worker.call("open_stream", name))
        return self._hold(name, worker, handle)

    async def restore_stream(self, name: str, path: Path) -> Resumed:
        self._ready_workers()  # refuses before a large file is read for nothing
        data = np.frombuffer(await asyncio.to_thread(path.read_bytes), np.uint8)
        worker, reply = await self._place(lambda worker: worker.send("import_stream", name, data))
        resumed: Resumed = reply
        return dataclasses.replace(resumed, handle=self._hold(name, worker, resumed.handle))

    async def save_stream(self, handle: str, path: Path, note: dict[str, float]) -> None:
        worker, own_handle = self._find(handle)
        await asyncio.to_thread(write_atomically, path, await worker.send("export_stream", own_handle, note))

    async def close_stream(self, handle: str) -> None:
        worker, own_handle = self._places.pop(handle)
        worker.num_streams -= 1
        with contextlib.suppress(WorkerLostError):
            await worker.call("close_stream", own_handle)

    def is_lost(self, handle: str) -> bool:
        return handle in self._places and self._places[handle][0].is_lost

    def frame_turns(self, handle: str) -> FrameTurns:
        return self._find(handle)[0].frame_turns

    async def add_frame(self, handle: str, rgb: Pixels, time: float) -> MemoryStatus:
        status: MemoryStatus = await self._call(handle, "add_frame", rgb, time)
        return status

    async def forget(self, handle: str) -> MemoryStatus:
        status: MemoryStatus = await self._call(handle, "forget")
        return status

    async def timeline(self, handle: str) -> list[Moment]:
        return list(await self._call(handle, "timeline"))

    async def thumbnail(self, handle: str, moment_id: int) -> bytes | None:
        jpeg: bytes | None = await self._call(handle, "thumbnail", moment_id)
        return jpeg

    async def watches(self, handle: str) -> list[Watch]:
        return list(await self._call(handle, "watches"))

    async def add_watch(self, handle: str, request: WatchRequest) -> Watch:
        watch: Watch = await self._call(handle, "add_watch", request)
        return watch

    async def remove_watch(self, handle: str, watch_id: int) -> bool:
        return bool(await self._call(handle, "remove_watch", watch_id))

    async def take_alerts(self, handle: str) -> list[Alert]:
        return list(await self._call(handle, "take_alerts"))

    async def ask(self, handle: str, question: Question) -> AsyncGenerator[str | Answer, None]:
        (worker, own_handle), ticket = self._find(handle), next(self._serials)
        beginning = asyncio.create_task(worker.send("begin_answer", ticket, own_handle, question))

        async def end() -> None:
            with contextlib.suppress(Exception):  # whoever asked has been told, or has left
                await beginning  # the client may leave while it is on its way
                await worker.send("end_answer", ticket)

        try:
            await asyncio.shield(beginning)
            yield (part := "")
            while not isinstance(part, Answer):
                for part in await worker.send("next_parts", ticket):
                    yield part
        finally:
            self._endings.add(ending := asyncio.create_task(end()))
            ending.add_done_callback(self._endings.discard)

    async def stats(self) -> EngineStats:
        """As of each worker's last heartbeat, so that a scrape never waits for one."""
        living = {seat.name: seat.stats for seat in self._seats if seat.stats}
        stage_seconds: Counter[str] = Counter()
        for seat in self._seats:
            stage_seconds.update(seat.stage_seconds)
        return EngineStats(
            questions_waiting=sum(stats.questions_waiting for stats in living.values()),
            busy_step_seconds=max((stats.busy_step_seconds for stats in living.values()), default=0),
            stage_seconds=dict(stage_seconds),
            gpus=tuple(
                dataclasses.replace(gpu, device=f"{name}/{gpu.device}")  # each calls its own cuda:0
                for name, stats in living.items()
                for gpu in stats.gpus
            ),
        )

    def workers(self) -> WorkerCounts:
        ready = sum(seat.ready_worker is not None for seat in self._seats)
        return WorkerCounts(ready, len(self._seats) - ready, sum(seat.num_deaths for seat in self._seats))

    def _ready_workers(self) -> list[Worker]:
        """Those with the fewest streams first."""
        if not (workers := [worker for seat in self._seats if (worker := seat.ready_worker)]):
            raise WorkerLostError("No worker is ready: a new one is starting. Try again shortly.")
        return sorted(workers, key=lambda worker: worker.num_streams)

    async def _place(self, open_on: Callable[[Worker], Awaitable[Any]]) -> tuple[Worker, Any]:
        """The first worker that can take the stream, and what it returned."""
        *others, last = self._ready_workers()
        for worker in others:
            with contextlib.suppress(WorkerLostError, CapacityError):
                return worker, await _counted(worker, open_on(worker))
        return last, await _counted(last, open_on(last))

    def _hold(self, name: str, worker: Worker, own_handle: str) -> str:
        handle = f"{name}/{next(self._serials)}"
        self._places[handle] = worker, own_handle
        logger.info("stream %s is on %s", name, worker.name)
        return handle

    def _find(self, handle: str) -> tuple[Worker, str]:
        if handle not in self._places:
            raise ClosedError("the stream is closed")
        return self._places[handle]

    async def _call(self, handle: str, method: str, *arguments: Any) -> Any:
        worker, own_handle = self._find(handle)
        return await worker.call(method, own_handle, *arguments)


async def _counted(worker: Worker, opening: Awaitable[Any]) -> Any:
    worker.num_streams += 1  # at once, so that streams that come together are spread
    try:
        return await opening
    except BaseException:
        worker.num_streams -= 1
        raise
