"""Where a stream's frames arrive. The model takes only the newest, and the journal those that it skipped."""

import asyncio
import logging
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

from longwatch.engine import ClosedError
from longwatch.server._backends import ModelInfo
from longwatch.server._base import RefusalError, limits
from longwatch.server._metrics import Metrics
from longwatch.server._sources.pictures import Picture

STALL_SECONDS = 4.0
AGEING_SECONDS = 2.0
MAX_PICTURE_SECONDS = 2  # however low the frame rate, the newest picture is no older
PREVIEW_INTERVAL_SECONDS = 1 / 8  # the page asks this often
RATE_FRAMES = 8  # how many of the latest frames the frame rate is measured over
MAX_SKIPPED_FRAMES, MAX_SKIPPED_PIXELS = 32, 32 * 1920 * 1080

logger = logging.getLogger(__name__)


class Source(Protocol):
    """Something that stays connected and sends frames. Posted frames need none."""

    @property
    def kind(self) -> str: ...

    def feed(self, inbox: "Inbox") -> None:
        """From now on, call its `offer` with each frame, and its `detach` at the end."""

    async def stop(self) -> None:
        """Safe to call more than once."""


@dataclass
class DueFrame:
    picture: Picture
    arrived_at: float
    is_posted: bool
    time: float | None = None  # a file's own; a live frame is timed by its arrival
    skipped: list[tuple[Picture, float]] = field(default_factory=list)  # those it replaced, oldest first
    # True once it is in memory, False if it was dropped, or the error that lost it.
    fate: asyncio.Future[bool | Exception] = field(default_factory=asyncio.Future)


class Inbox:
    """Used from the event loop, except for `take`, `is_ageing` and `picture_seconds`."""

    def __init__(self, name: str, model: asyncio.Future[ModelInfo], metrics: Metrics) -> None:
        self.source: Source | None = None
        self.newest: Picture | None = None
        self.num_dropped = self._num_unchecked = 0
        self.fps: float | None = None  # the rate at which a source is sampled; None for the model's
        self._name = name
        self._model = model
        self._metrics = metrics
        self._source_problem: str | None = None
        self._frame_problem: str | None = None
        self._newest_at = self._next_sample_at = self._posts_live_until = time.monotonic()
        self._previewed_until = 0.0
        self._has_new_source = False
        self._lag_seconds: float | None = None
        self._ingested_at: deque[float] = deque(maxlen=RATE_FRAMES)
        self._arrival = asyncio.Event()
        self._with_watches: DueFrame | None = None  # posted and in memory, but not yet checked
        self._lock = threading.Lock()  # for the next three
        self._waiting: DueFrame | None = None
        self._taken: DueFrame | None = None
        self._may_take = False

    async def attach(self, source: Source) -> None:
        replaced, self.source = self.source, source
        self._source_problem = self._frame_problem = None
        self._has_new_source, self._newest_at = True, time.monotonic()
        self._ingested_at.clear()
        source.feed(self)
        if replaced is not None:
            await replaced.stop()

    def detach(self, source: Source) -> None:
        if self.source is source:
            self.source = None

    def report(self, source: Source, problem: str) -> None:
        """It shows until the next frame arrives."""
        if self.source is source:
            self._source_problem = problem

    @property
    def interval_seconds(self) -> float:
        """Between the frames that the model is given."""
        return 1 / (self.fps or self._model.result().fps) if self._model.done() else 1

    @property
    def picture_seconds(self) -> float:
        """Between the pictures that a source should decode: more often while somebody looks at them."""
        is_previewed = time.monotonic() < self._previewed_until
        return min(self.interval_seconds, PREVIEW_INTERVAL_SECONDS if is_previewed else MAX_PICTURE_SECONDS)

    def offer(self, source: Source, picture: Picture) -> None:
        """A live frame. One in each sampling interval is due, and later ones refresh it while it waits."""
        if source is not self.source:
            return
        if is_due := (now := time.monotonic()) >= self._next_sample_at:
            interval = self.interval_seconds
            # Keep to the grid through jitter, but don't make up for a gap with a burst.
            self._next_sample_at = max(self._next_sample_at + interval, now + interval / 2)
        if picture.pixel_count > limits.MAX_PIXELS:
            self.report(source, f"The video's frames are over the limit of {limits.MAX_PIXELS:,} pixels.")
            if is_due:
                self._count_drop("too_large")
            return
        self._set_newest(picture)
        if is_due:
            self._put(DueFrame(picture, now, is_posted=False))
        with self._lock:
            if self._waiting is not None and not self._waiting.is_posted:
                self._waiting.picture, self._waiting.arrived_at = picture, now

    async def post(self, picture: Picture, file_time: float | None = None) -> bool:
        """A frame that its sender has sampled. True once in memory; False if a newer one replaced it."""
        self._set_newest(picture)
        self._put(frame := DueFrame(picture, self._newest_at, is_posted=True, time=file_time))
        fate = await asyncio.shield(frame.fate)
        if file_time is None:
            self._posts_live_until = time.monotonic() + STALL_SECONDS
        if isinstance(fate, Exception):
            raise fate
        return fate

    def _set_newest(self, picture: Picture) -> None:
        if self.newest is not None and self.newest.was_previewed:
            self._previewed_until = time.monotonic() + STALL_SECONDS
        self.newest, self._newest_at = picture, time.monotonic()
        self._has_new_source, self._source_problem = False, None

    def _put(self, frame: DueFrame) -> None:
        with self._lock:
            replaced, self._waiting = self._waiting, frame
            if replaced is not None and self._model.done():
                frame.skipped = _thinned([*replaced.skipped, (replaced.picture, replaced.arrived_at)])
        self._arrival.set()
        if replaced is not None:
            replaced.fate.set_result(False)
            self._count_drop("busy" if self._model.done() else "loading")

    def clear(self, error: Exception | None = None) -> None:
        """Drop the frame that waits. A later one is for the engine's next job, not for one that is queued."""
        with self._lock:
            dropped, self._waiting, self._may_take = self._waiting, None, False
        self.newest, self._next_sample_at = None, time.monotonic()
        self._frame_problem = None
        if self.source is None:
            self._source_problem = None
        if dropped is not None:
            dropped.fate.set_result(error or False)

    async def wait(self, is_optional: bool = False) -> None:
        """Until there is a frame for the engine to `take`, if it needs one. Then `settle` must follow."""
        while self._waiting is None and not is_optional:
            self._arrival.clear()
            await self._arrival.wait()
        self._may_take = True

    def is_ageing(self) -> bool:
        """Whether a live frame waits that its source has stopped refreshing."""
        frame = self._waiting
        return bool(frame and not frame.is_posted and time.monotonic() - frame.arrived_at > AGEING_SECONDS)

    def take(self) -> DueFrame | None:
        """On any thread. Nothing replaces the frame now, and it is given again until it is settled."""
        with self._lock:
            if self._may_take and self._taken is None:
                self._taken, self._waiting = self._waiting, None
            return self._taken if self._may_take else None

    def settle(self, fate: bool | Exception, are_watches_behind: bool = False) -> None:
        """How the engine's job ended. A sender that waits for each reply also waits for the watches."""
        if isinstance(fate, Exception):
            self.take()  # the job may have failed before it asked
        with self._lock:
            frame, self._taken = self._taken, None
        if self._with_watches is not None and (frame is not None or not are_watches_behind):
            self._with_watches.fate.set_result(
                fate if frame is None and isinstance(fate, Exception) else True
            )
            self._with_watches = None
        if frame is not None and frame.is_posted and are_watches_behind:
            self._with_watches = frame
        elif frame is not None:
            frame.fate.set_result(fate)
        if isinstance(fate, Exception) and not isinstance(fate, ClosedError):
            self._report_failure(fate)  # with no frame, it was a watch's check of an earlier one
            if frame is not None:
                self._count_drop("error")
        elif frame is not None and fate is True:
            self._count_ingested(frame)

    def frames_on_their_way(self) -> list[DueFrame]:
        with self._lock:
            return [frame for frame in (self._with_watches, self._taken, self._waiting) if frame is not None]

    def _count_ingested(self, frame: DueFrame) -> None:
        self._ingested_at.append(now := time.monotonic())
        self._frame_problem, self._lag_seconds = None, now - frame.arrived_at
        self._metrics.frames_ingested.inc()
        self._metrics.frame_lag.observe(self._lag_seconds)

    def _report_failure(self, error: Exception) -> None:
        is_expected = (refusal := RefusalError.of(error)).status != 500
        problem = str(refusal) if is_expected else "A frame failed. The server's log has the cause."
        if problem != self._frame_problem:
            logger.error("stream %s: %s", self._name, problem, exc_info=None if is_expected else error)
        self._frame_problem = problem

    def count_unchecked(self, count: int) -> None:
        self._num_unchecked += count
        self._metrics.frames_unchecked.inc(count)

    def _count_drop(self, reason: str) -> None:
        self.num_dropped += 1
        self._metrics.frames_dropped.labels(reason).inc()

    @property
    def silent_seconds(self) -> float:
        return time.monotonic() - self._newest_at

    @property
    def state(self) -> str:
        if self.source is None:
            has_post = any(frame.is_posted and frame.time is None for frame in self.frames_on_their_way())
            return "live" if has_post or time.monotonic() < self._posts_live_until else "idle"
        if self.source.kind == "upload":
            return "live"  # it waits for the model, however long that takes
        if self.silent_seconds >= STALL_SECONDS:
            return "stalled"
        return "connecting" if self._has_new_source else "live"

    def status(self) -> dict[str, object]:
        times, state = self._ingested_at, self.state
        has_rate = state == "live" and len(times) > 1
        return {
            "state": state,
            "source": self.source.kind if self.source else None,
            "problem": self._source_problem or self._frame_problem,
            "frames_dropped": self.num_dropped,
            "frames_unchecked": self._num_unchecked,
            "frames_per_second": (len(times) - 1) / max(times[-1] - times[0], 1e-3) if has_rate else 0,
            "lag_seconds": self._lag_seconds,
        }


def _thinned(frames: list[tuple[Picture, float]]) -> list[tuple[Picture, float]]:
    """Over its bound, the frame goes whose neighbours are closest, so that a short visit keeps a frame."""
    while len(frames) > 2 and (
        len(frames) > MAX_SKIPPED_FRAMES or sum(each.pixel_count for each, _ in frames) > MAX_SKIPPED_PIXELS
    ):
        del frames[min(range(1, len(frames) - 1), key=lambda at: frames[at + 1][1] - frames[at - 1][1])]
    return frames
