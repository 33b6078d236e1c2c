"""The server's side of one engine actor, and the place in the cluster that another takes when it dies."""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import Any

import ray

from longwatch.engine import CapacityError, LongwatchError
from longwatch.engine._base import EngineStats
from longwatch.server._backends.base import ModelInfo
from longwatch.server._base import WorkerLostError

HEARTBEAT_SECONDS = 0.5
SILENCE_SECONDS = 60  # a frozen process or a cut cable looks alive to Ray for much longer
FIRST_RETRY_SECONDS = 1
LAST_RETRY_SECONDS = 60
DIED = "The stream's worker has died. Try again shortly."

logger = logging.getLogger(__name__)


class Worker:
    """One life of one actor."""

    def __init__(self, name: str, actor: Any) -> None:
        self.name = name
        self.is_lost = False
        self.num_streams = 0
        self._actor = actor

    async def send(self, method: str, *arguments: Any) -> Any:
        """Call a method of `EngineActor`."""
        with self._own_errors():
            # On a thread, since sending copies the arguments.
            return await (await asyncio.to_thread(getattr(self._actor, method).remote, *arguments))

    async def follow(self, method: str, *arguments: Any) -> AsyncGenerator[Any, None]:
        """Call one that yields. Closing cancels it."""
        with self._own_errors():
            replies = getattr(self._actor, method).remote(*arguments)
            try:
                async for reply in replies:
                    yield await reply
            finally:
                ray.cancel(replies)

    @contextlib.contextmanager
    def _own_errors(self) -> Iterator[None]:
        if self.is_lost:
            raise WorkerLostError(DIED)
        try:
            yield
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, LongwatchError | MemoryError):
                raise error.cause from None
            raise RuntimeError(f"a worker failed: {error.cause!r}") from error
        except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
            self.is_lost = True
            raise WorkerLostError(DIED) from None
        except ray.exceptions.RayError as error:  # such as a full object store
            raise CapacityError(f"Ray could not carry a call: {type(error).__name__}") from error

    async def kill(self) -> None:
        """One that is only unreachable would keep its GPU."""
        self.is_lost = True
        await asyncio.to_thread(ray.kill, self._actor)


class Seat:
    """Keeps one worker running, until its task is cancelled."""

    def __init__(self, name: str, start_actor: Callable[[], Any]) -> None:
        self.name = name
        self.model: ModelInfo | None = None
        self.failure: Exception | None = None  # why the last load failed
        self.stats: EngineStats | None = None  # at the last heartbeat; None while no worker is ready
        self.stage_seconds: Counter[str] = Counter()  # of all its workers, so that it never falls
        self.num_deaths = 0
        self.has_tried = asyncio.Event()
        self._worker: Worker | None = None
        self._start_actor = start_actor
        self.task = asyncio.create_task(self._keep_running())

    @property
    def ready_worker(self) -> Worker | None:
        return self._worker if self.stats and self._worker and not self._worker.is_lost else None

    async def _keep_running(self) -> None:
        delay = FIRST_RETRY_SECONDS
        while True:
            try:
                await self._run_one()
            except Exception as error:
                self.failure = error
                logger.error("%s could not load the model: %s", self.name, error)
                self.has_tried.set()
                await asyncio.sleep(delay)
                delay = min(2 * delay, LAST_RETRY_SECONDS)
            else:
                self.num_deaths += 1
                logger.error("%s died. Its streams move to the others, and a new one is starting", self.name)
                delay = FIRST_RETRY_SECONDS

    async def _run_one(self) -> None:
        self._worker = worker = Worker(self.name, await asyncio.to_thread(self._start_actor))
        try:
            try:
                self.model = model = await worker.send("start")
            except WorkerLostError:
                raise LongwatchError("its process died; Ray's logs on its machine say why") from None
            logger.info("%s is ready on %s", self.name, model.device)
            with contextlib.suppress(Exception):  # however a heartbeat fails, the worker is of no more use
                await self._take_heartbeats(worker)
        finally:
            self.stats = None
            await worker.kill()

    async def _take_heartbeats(self, worker: Worker) -> None:
        earlier = self.stage_seconds.copy()
        while True:
            stats: EngineStats = await asyncio.wait_for(worker.send("stats"), SILENCE_SECONDS)
            self.stats, self.stage_seconds = stats, earlier.copy()
            self.stage_seconds.update(stats.stage_seconds)
            self.has_tried.set()
            await asyncio.sleep(HEARTBEAT_SECONDS)
