"""A source that the server reads itself, on a thread."""

import asyncio
import contextlib
import functools
import logging
import threading
from collections.abc import Callable

import av

from longwatch.engine import LongwatchError
from longwatch.server._metrics import Metrics
from longwatch.server._sources.cameras import Demand
from longwatch.server._sources.inbox import Inbox
from longwatch.server._sources.inputs import Input
from longwatch.server._sources.pictures import Picture

FIRST_RETRY_SECONDS = 0.5
LAST_RETRY_SECONDS = 10
STEADY_FRAMES = 3  # a connection that gives this many has worked, so the back-off starts again

logger = logging.getLogger(__name__)


class Reader:
    _inbox: Inbox  # once it feeds one

    def __init__(self, name: str, source: Input, metrics: Metrics) -> None:
        self.kind = source.kind
        self._name = name
        self._input = source
        self._metrics = metrics
        self._loop = asyncio.get_running_loop()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"source-{name}", daemon=True)
        self._is_delivering = threading.Event()  # so that the loop's queue holds one frame at most
        self._logged_cause: str | None = None

    def feed(self, inbox: Inbox) -> None:
        self._inbox = inbox
        if self._thread.ident is None:  # or its stream was deleted, and it carries on into the next
            self._thread.start()

    async def stop(self) -> None:
        self._stop.set()
        self._inbox.detach(self)
        await asyncio.to_thread(self._thread.join, 1)  # a blocked read ends later, at its own timeout

    def _run(self) -> None:
        delay = FIRST_RETRY_SECONDS
        while True:
            num_frames, cause = self._read()
            if self._stop.is_set():
                break
            self._on_loop(functools.partial(self._fail, cause or "the video ended"))
            delay = FIRST_RETRY_SECONDS if num_frames >= STEADY_FRAMES else min(2 * delay, LAST_RETRY_SECONDS)
            if self._stop.wait(delay):
                break

    def _read(self) -> tuple[int, str | None]:
        num_frames, demand = 0, Demand(self._stop, lambda: self._inbox.picture_seconds)
        try:
            with contextlib.closing(self._input.read(demand)) as frames:
                for frame in frames:
                    num_frames += 1
                    if not self._is_delivering.is_set():
                        self._is_delivering.set()
                        self._on_loop(functools.partial(self._deliver, Picture.of_frame(frame)))
        except Exception as error:
            return num_frames, cause_of(error)
        return num_frames, None

    def _on_loop(self, callback: Callable[[], None]) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback)

    def _deliver(self, picture: Picture) -> None:
        self._is_delivering.clear()
        if self._logged_cause is not None:
            logger.info("source %s is back", self._name)
            self._logged_cause = None
        self._inbox.offer(self, picture)

    def _fail(self, cause: str) -> None:
        self._metrics.source_failures.inc()
        if cause != self._logged_cause:
            logger.warning("source %s can't be read (%s); reconnecting", self._name, cause)
            self._logged_cause = cause
        self._inbox.report(self, f"The source can't be read ({cause}). Reconnecting.")


def cause_of(error: Exception) -> str:
    """FFmpeg's full message holds the address, and so the password."""
    if isinstance(error, av.ExitError):
        return "it stopped sending"
    if isinstance(error, av.FFmpegError | OSError):
        return str(error.strerror)
    return str(error) if isinstance(error, LongwatchError) else type(error).__name__
