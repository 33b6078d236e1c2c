"""The engine's side of one stream: what it holds, what it watches for, and how that outlasts the engine."""

import asyncio
import contextlib
import logging
import re
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from typing import TypeVar

from longwatch.engine import Answer, ClosedError, Moment, NoFramesError, Watch
from longwatch.server._alerts.log import AlertLog
from longwatch.server._backends.base import Backend, MemoryStatus, Question, WatchRequest, WorkerLostError
from longwatch.server._metrics import Metrics
from longwatch.server._sources.pictures import Picture
from longwatch.server._streams.clock import StreamClock
from longwatch.server._streams.snapshot import SavedCopy

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class StreamMemory:
    """Used from the event loop only. The engine's stream is opened, or restored, when it is first needed."""

    def __init__(self, name: str, backend: Backend, metrics: Metrics, copy: SavedCopy | None) -> None:
        self.status = MemoryStatus()
        self.alerts = AlertLog()
        self.clock = StreamClock()
        self.frames_dropped = 0
        self.key = secrets.token_hex(4)  # tells this memory from others that the name has had
        self._name = name
        self._backend = backend
        self._metrics = metrics
        self._copy = copy
        self._handle: str | None = None
        self._is_closed = False
        self._writing = asyncio.Lock()  # first come, first served: a frame on its way in is forgotten too
        self._keeping = asyncio.Lock()  # to open, save, forget or erase; never held while taking `_writing`

    @property
    def is_open(self) -> bool:
        return self._handle is not None

    @property
    def needs_resuming(self) -> bool:
        """What it holds is on disk alone, or was on a worker that has died."""
        if self._handle is None:
            return self._copy is not None and self._copy.exists
        return self._backend.is_lost(self._handle)

    @property
    def is_unsaved(self) -> bool:
        return self._copy is not None and self._copy.is_behind

    @property
    def is_save_due(self) -> bool:
        return self._copy is not None and self._copy.is_due

    @contextlib.asynccontextmanager
    async def frame_turn(self) -> AsyncIterator[None]:
        """Forgetting can take long, so a frame waits for that without a turn."""
        while True:
            async with self._writing:
                pass
            async with self._engine_turn():
                if not self._writing.locked():
                    yield
                    return

    def _engine_turn(self) -> contextlib.AbstractAsyncContextManager[None]:
        """A stream that no engine holds needs none."""
        if self._handle is None or self._is_closed or self.needs_resuming:
            return contextlib.nullcontext()
        return self._backend.frame_turns(self._handle).take()

    async def add_frame(self, picture: Picture, arrived_at: float) -> None:
        async def add(handle: str) -> None:
            self.status = await self._backend.add_frame(handle, rgb, self.clock.at(arrived_at))
            for alert in await self._backend.take_alerts(handle):
                self.alerts.add(alert)
                self._metrics.alerts.inc()

        async with self._writing:
            rgb = await asyncio.to_thread(picture.rgb)
            await self._call(add)
            self._note_change()

    async def forget(self) -> None:
        async def forget(handle: str) -> None:
            async with self._keeping:
                self.status = await self._backend.forget(handle)
                self._note_change()
                if self._copy is not None and not await self._save():  # which keeps only the watches
                    await self._copy.erase()

        async with self._writing:
            if self.is_open or self.needs_resuming:
                await self._call(forget)
            self.alerts.entries.clear()
            self.key = secrets.token_hex(4)

    async def ask(self, question: Question) -> AsyncGenerator[str | Answer, None]:
        """An answer whose worker dies before its first word starts again on another."""
        is_accepted = has_words = False
        for is_last_try in (False, True):
            try:
                async with contextlib.aclosing(self._ask(question)) as parts:
                    async for part in parts:
                        if part or not is_accepted:
                            is_accepted, has_words = True, bool(part)
                            yield part
                return
            except WorkerLostError:
                if has_words or is_last_try:
                    raise
            await self.resume()

    async def _ask(self, question: Question) -> AsyncGenerator[str | Answer, None]:
        self._check_open()
        if self._handle is None or self.status.seen_until is None:
            raise NoFramesError(f"Stream '{self._name}' has no frames yet. Send it some video, then ask.")
        async with contextlib.aclosing(self._backend.ask(self._handle, question)) as parts:
            async for part in parts:
                if isinstance(part, Answer) and self.status.policy == "hermes":
                    self._note_change()  # the exchange guides its evictions
                yield part

    async def timeline(self) -> list[Moment]:
        return await self._call(self._backend.timeline) if self.is_open else []

    def thumbnail_path(self, moment_id: int) -> str:
        return f"/v1/streams/{self._name}/thumbnails/{self.key}-{moment_id}.jpg"

    async def thumbnail(self, file_name: str) -> bytes | None:
        match = re.fullmatch(rf"{self.key}-([0-9]{{1,18}})\.jpg", file_name)
        if match is None or self._handle is None:
            return None
        return await self._backend.thumbnail(self._handle, int(match[1]))

    async def watches(self) -> list[Watch]:
        return await self._call(self._backend.watches) if self.is_open else []

    async def add_watch(self, request: WatchRequest) -> Watch:
        watch = await self._call(lambda handle: self._backend.add_watch(handle, request))
        self._note_change(is_urgent=True)
        return watch

    async def remove_watch(self, watch_id: int) -> bool:
        if self.is_open and await self._call(lambda handle: self._backend.remove_watch(handle, watch_id)):
            self._note_change(is_urgent=True)
            return True
        return False

    async def resume(self) -> None:
        await asyncio.shield(self._open(may_be_empty=self.is_open))

    async def save(self) -> None:
        """Does nothing if nothing has changed, and raises nothing if it fails."""
        async with self._keeping:
            await self._save()

    async def erase(self) -> None:
        """Remove the snapshot, and save no more."""
        if self._copy is not None:
            async with self._keeping:
                if self._copy is not None:
                    await self._copy.erase()
                self._copy = None

    async def close(self) -> None:
        self._is_closed = True
        self.alerts.close()
        if self._copy is not None:
            async with self._writing:
                await self.save()
        async with self._keeping:
            if self._handle is not None:
                await self._backend.close_stream(self._handle)

    def _note_change(self, is_urgent: bool = False) -> None:
        if self._copy is not None:
            self._copy.is_behind = True
            if is_urgent:
                self._copy.hurry()

    async def _save(self) -> bool:
        if self._copy is None or self._handle is None or not self._copy.is_behind:
            return True
        note = {"started_at": self.clock.started_at, "frames_dropped": self.frames_dropped}
        return await self._copy.save(self._handle, note, has_frames=self.status.seen_until is not None)

    async def _call(self, method: Callable[[str], Awaitable[Result]]) -> Result:
        """Call with the handle, and once more if that finds the worker dead."""
        try:
            return await method(await self._live_handle())
        except WorkerLostError:
            return await method(await self._live_handle())

    async def _live_handle(self) -> str:
        self._check_open()
        if self._handle is None or self.needs_resuming:
            await asyncio.shield(self._open(may_be_empty=True))
        assert self._handle is not None
        return self._handle

    async def _open(self, may_be_empty: bool) -> None:
        async with self._keeping:
            self._check_open()
            if (lost := self._handle) is not None and not self.needs_resuming:
                return
            if resumed := self._copy and await self._copy.restore():
                self._handle, self.status = resumed.handle, resumed.status
                if lost is None:
                    self.clock = StreamClock(resumed.note["started_at"], resumed.latest_time)
                    self.frames_dropped += int(resumed.note["frames_dropped"])
            elif may_be_empty:
                self._handle, self.status = await self._backend.open_stream(self._name), MemoryStatus()
                if lost is not None:
                    logger.error("stream %s has no snapshot: its memory and watches are lost", self._name)
            if lost is not None:
                self.key = secrets.token_hex(4)  # the ids of the moments that were lost will be used again
                await self._backend.close_stream(lost)

    def _check_open(self) -> None:
        if self._is_closed:
            raise ClosedError("the stream is closed")
