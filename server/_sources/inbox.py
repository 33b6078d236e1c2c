"""One named stream: its source, its newest frame, and the task that carries frames into memory."""

import asyncio
import contextlib
import logging
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from typing import Protocol

from longwatch.engine import ClosedError, LongwatchError
from longwatch.engine._base import Answer
from longwatch.server._backends.base import ModelInfo, Question
from longwatch.server._base.limits import MAX_PIXELS
from longwatch.server._metrics import Metrics
from longwatch.server._sources.pictures import Picture
from longwatch.server._streams.stream import StreamMemory

STALL_SECONDS = 4.0
RATE_FRAMES = 8  # how many of the latest frames the frame rate is measured over

logger = logging.getLogger(__name__)


class Source(Protocol):
    """Something that stays connected and calls `LiveStream.offer`. Posted frames need none."""

    @property
    def kind(self) -> str: ...

    async def stop(self) -> None:
        """Safe to call more than once."""


class LiveStream:
    """Used from the event loop only. It holds one waiting frame, so a slow engine lowers the frame rate."""

    def __init__(
        self, name: str, memory: StreamMemory, model: asyncio.Future[ModelInfo], metrics: Metrics
    ) -> None:
        self.name = name
        self.source: Source | None = None
        self.problem: str | None = None  # why the source or the last frame failed
        self.newest: Picture | None = None
        self.memory = memory
        self.last_answer: Answer | None = None
        self.is_spare = False  # restored at start-up and not used since, so a new stream may have its place
        self._model = model
        self._metrics = metrics
        self._newest_at = self._last_used = self._next_sample_at = time.monotonic()
        self._has_new_source = False
        self._open_posts = self._num_uses = 0
        self._posts_live_until = self._newest_at
        self._lag_seconds: float | None = None
        self._ingested_at: deque[float] = deque(maxlen=RATE_FRAMES)
        # Each becomes True when its frame is in memory, False if it was dropped, or the error that lost it.
        self._waiting: asyncio.Future[bool | Exception] | None = None
        self._ingesting: asyncio.Future[bool | Exception] | None = None
        self._wake = asyncio.Event()
        self._is_closed = False
        self._pump = asyncio.create_task(self._carry_frames())

    async def attach(self, source: Source) -> None:
        replaced, self.source = self.source, source
        self._has_new_source, self.problem = True, None
        self._newest_at = time.monotonic()
        self.touch()
        self._ingested_at.clear()
        if replaced is not None:
            await replaced.stop()

    def detach(self, source: Source) -> None:
        if self.source is source:
            self.source = None

    def offer(self, source: Source, picture: Picture) -> None:
        """Take a live frame. Most only refresh `newest`; one in each sampling interval is due for memory."""
        if source is not self.source:
            return
        if picture.pixel_count > MAX_PIXELS:
            self.problem = f"The video's frames are over the limit of {MAX_PIXELS:,} pixels."
            self._count_drop("too_large")
            return
        self._set_newest(picture)
        if self._newest_at >= self._next_sample_at:
            interval = 1 / self._model.result().fps if self._model.done() else 1
            # Keep to the grid through jitter, but don't make up for a gap with a burst.
            self._next_sample_at = max(self._next_sample_at + interval, self._newest_at + interval / 2)
            self._make_due()

    async def post(self, picture: Picture) -> bool:
        """Take a frame that its sender has sampled. True once in memory; False if a newer one replaced it."""
        self._set_newest(picture)
        self._open_posts += 1
        try:
            outcome = await asyncio.shield(self._make_due())
        finally:
            self._open_posts -= 1
            self._posts_live_until = time.monotonic() + STALL_SECONDS
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _set_newest(self, picture: Picture) -> None:
        self.newest, self._has_new_source = picture, False
        self._newest_at = time.monotonic()
        self.touch()

    def _make_due(self) -> asyncio.Future[bool | Exception]:
        if self._waiting is not None:
            self._waiting.set_result(False)
            self._count_drop("busy" if self._model.done() else "loading")
        self._waiting = asyncio.get_running_loop().create_future()
        self._wake.set()
        return self._waiting

    def _count_drop(self, reason: str) -> None:
        self.memory.frames_dropped += 1
        self._metrics.frames_dropped.labels(reason).inc()

    async def _carry_frames(self) -> None:
        await asyncio.shield(self._model)
        while not self._is_closed:
            await self._wake.wait()
            self._wake.clear()
            async with self.memory.frame_turn():  # first, so that the frame is the newest by then
                if self._waiting is not None and self.newest is not None:
                    self._ingesting, self._waiting = self._waiting, None
                    self._ingesting.set_result(await self._ingest(self.newest, self._newest_at) or True)
                    self._ingesting = None

    async def _ingest(self, picture: Picture, arrived_at: float) -> Exception | None:
        try:
            await self.memory.add_frame(picture, arrived_at)
        except Exception as error:
            if not self._is_closed:
                self._report(error)
            return error
        self.problem = None
        self._last_used = now = time.monotonic()
        self._lag_seconds = now - arrived_at
        self._ingested_at.append(now)
        self._metrics.frames_ingested.inc()
        self._metrics.frame_lag.observe(self._lag_seconds)
        return None

    def _report(self, error: Exception) -> None:
        is_expected = isinstance(error, LongwatchError)
        problem = str(error) if is_expected else "A frame failed. The server's log has the cause."
        if problem != self.problem:
            logger.error("stream %s: %s", self.name, problem, exc_info=None if is_expected else error)
        self.problem = problem
        self._count_drop("error")

    async def ask(self, question: Question) -> AsyncGenerator[str | Answer, None]:
        self.touch()
        while self.memory.status.seen_until is None and (first_frame := self._ingesting or self._waiting):
            if await asyncio.shield(first_frame) is not False:  # or a newer one has taken its place
                break
        with self.in_use():
            async with contextlib.aclosing(self.memory.ask(question)) as parts:
                async for part in parts:
                    if isinstance(part, Answer):
                        self.last_answer = part
                    yield part

    async def forget(self) -> None:
        """Drop every frame that has arrived. The source and the watches carry on."""
        if self._waiting is not None:
            self._waiting.set_result(False)
        self._waiting = self.newest = None
        self._next_sample_at = time.monotonic()
        with self.in_use():
            await self.memory.forget()
        self.last_answer = None

    def touch(self) -> None:
        """Put off the stream's expiry."""
        self._last_used, self.is_spare = time.monotonic(), False

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """It doesn't expire meanwhile."""
        self._num_uses += 1
        try:
            yield
        finally:
            self._num_uses -= 1
            self._last_used = time.monotonic()

    @property
    def started_at(self) -> float:
        return self.memory.clock.started_at

    @property
    def silent_seconds(self) -> float:
        return time.monotonic() - self._newest_at

    @property
    def idle_seconds(self) -> float:
        is_busy = self.source or self._ingesting or self._open_posts or self._num_uses
        return 0 if is_busy else time.monotonic() - self._last_used

    @property
    def state(self) -> str:
        if self.source is None:
            return "live" if self._open_posts or time.monotonic() < self._posts_live_until else "idle"
        if self.silent_seconds >= STALL_SECONDS:
            return "stalled"
        return "connecting" if self._has_new_source else "live"

    def _frames_per_second(self) -> float:
        if self.state != "live" or len(self._ingested_at) < 2:
            return 0
        return (len(self._ingested_at) - 1) / max(self._ingested_at[-1] - self._ingested_at[0], 1e-3)

    def status(self) -> dict[str, object]:
        return {
            "name": self.name,
            "state": self.state,
            "source": self.source.kind if self.source else None,
            "problem": self.problem,
            "frames_ingested": self.memory.status.frames_ingested,
            "frames_dropped": self.memory.frames_dropped,
            "frames_per_second": self._frames_per_second(),
            "lag_seconds": self._lag_seconds,
            "memory_tokens": self.memory.status.memory_tokens,
            "seen_until": self.memory.status.seen_until,
            "started_at": self.started_at,
        }

    async def close(self) -> None:
        self._is_closed = True
        source, self.source = self.source, None
        if self._waiting is not None:
            self._waiting.set_result(ClosedError("the stream is closed"))
            self._waiting = None
        if source is not None:
            await source.stop()
        if self._ingesting is None:
            self._pump.cancel()  # otherwise it ends by itself, once that frame's sender has been told
        await self.memory.close()
