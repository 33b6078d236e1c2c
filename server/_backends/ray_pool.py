"""Several engines on Ray. A stream stays on one worker for as long as that lives.

This module imports Ray, so import it only inside `connect`'s block.
"""

import asyncio
import contextlib
import dataclasses
import logging
from collections import Counter

from longwatch.engine import LongwatchError
from longwatch.engine._base import EngineConfig, EngineStats
from longwatch.replay._cluster import cluster_machines, for_workers, plan_workers
from longwatch.server._backends.base import ModelInfo, Restore, WorkerCounts
from longwatch.server._backends.ray_actor import EngineActor
from longwatch.server._backends.ray_stream import RayStream
from longwatch.server._backends.ray_worker import HEARTBEAT_SECONDS, Seat, Worker
from longwatch.server._base import LogLimit, WorkerLostError

# How long the first ready worker waits for the rest, or it would get every restored stream.
STRAGGLER_SECONDS = 60
RETRY_SECONDS = 2

logger = logging.getLogger(__name__)
logger.addFilter(LogLimit())  # a move that fails is tried again for ever


class RayBackend:
    def __init__(self, config: EngineConfig, max_streams: int, num_workers: int | None) -> None:
        self._plan = plan = plan_workers(cluster_machines(), config.device, num_workers)
        self._model_name = config.model
        self._start_actor = lambda: plan.start(EngineActor, for_workers(config), max_streams)
        self._seats: list[Seat] = []
        self._streams: list[RayStream] = []
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> ModelInfo:
        plan = self._plan
        logger.info(
            "starting %d worker(s), each with %d core(s) and %g GPU", plan.count, plan.cores, plan.gpus
        )
        self._seats = [Seat(f"worker{index}", self._start_actor) for index in range(plan.count)]
        self._tasks = [asyncio.create_task(self._move_streams()), *(seat.task for seat in self._seats)]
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
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def open_stream(self, name: str, restore: Restore | None) -> RayStream:
        await (stream := RayStream(name, restore, self._ready_workers)).live_worker()
        self._streams.append(stream)
        return stream

    async def _move_streams(self) -> None:
        """A dead worker's streams don't wait to be used. They move one at a time, as snapshots are large."""
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            self._streams = [stream for stream in self._streams if not stream.is_closed]
            for stream in self._streams:
                try:
                    await stream.live_worker()
                except Exception as error:
                    if not isinstance(error, LongwatchError):  # such as that no worker can take it yet
                        logger.exception("a stream could not be moved to another worker")
                    await asyncio.sleep(RETRY_SECONDS)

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
