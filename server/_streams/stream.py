"""The owner of one served stream. It carries frames and questions to the engine, and keeps it saved."""

import asyncio
import contextlib
import dataclasses
import enum
import logging
import re
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from longwatch.engine import Answer, ClosedError, NoFramesError, Watch
from longwatch.engine._base import Frame, Result
from longwatch.server._alerts import Alerts, StreamView
from longwatch.server._backends import (
    Backend,
    EngineStream,
    MemoryStatus,
    ModelInfo,
    Part,
    Question,
    Search,
    declare_watches,
    has_declared_watches,
)
from longwatch.server._base import RefusalError, StoppingError, WorkerLostError
from longwatch.server._metrics import Metrics
from longwatch.server._sources import Inbox, Picture
from longwatch.server._streams.chat import Chat
from longwatch.server._streams.clock import StreamClock, VideoFile
from longwatch.server._streams.moments import picture_at
from longwatch.server._streams.snapshot import Snapshot
from longwatch.server._streams.state_dir import MAY_BE_DELETED

if TYPE_CHECKING:
    from longwatch.engine import Stream

WATCHING_SECONDS = 60  # without a frame, after which its watches say nothing of the present
LAST_WATCH_SECONDS = 10  # at a stop, for watches that are behind

logger = logging.getLogger(__name__)


class Phase(enum.Enum):
    """A stream starts in one of the first two, and ends in one of the last two."""

    NEW = "no engine holds it yet"
    SAVED = "it is on disk alone"
    OPEN = "an engine holds it"
    CLOSED = "it was deleted, expired or gave up its place"
    STOPPED = "the server is stopping"


class ServedStream:
    """Used from the event loop only. The engine's stream is opened, or restored, when it is first needed."""

    def __init__(
        self,
        name: str,
        backend: Backend,
        model: asyncio.Future[ModelInfo],
        metrics: Metrics,
        snapshot: Snapshot | None,
        alerts: Alerts,
        chat: Chat,
    ) -> None:
        self.name = name
        self.phase = Phase.SAVED if snapshot and snapshot.exists else Phase.NEW
        self.inbox = Inbox(name, model, metrics)
        self.clock = StreamClock()
        self.file: VideoFile | None = None
        self.snapshot = snapshot
        self.chat = chat
        self.last_answer: Answer | None = None
        self.declared: Sequence[Watch] = ()  # by the configuration
        self.declared_ids: set[int] = set()
        self._declared_key: str | None = None  # of the memory that was last given them
        self._watches: Sequence[Watch] | None = None  # as of their last change; None until it opens
        self._backend = backend
        self._alerts = alerts
        self._engine_stream: EngineStream | None = None
        self._num_uses = 0
        self._last_used = time.monotonic()
        self._writing = asyncio.Lock()  # for a frame or to forget; first come, first served
        self._keeping = asyncio.Lock()  # to open, save or erase; never held while taking `_writing`
        self._changing = asyncio.Lock()  # so that `_watches` is the latest
        self._pump = asyncio.create_task(self._carry_frames(model))

    @property
    def memory(self) -> MemoryStatus:
        return self._engine_stream.status if self._engine_stream else MemoryStatus()

    @property
    def has_video(self) -> bool:
        """Or will have, once it is restored."""
        return (
            self.phase is Phase.SAVED or self.inbox.newest is not None or self.memory.seen_until is not None
        )

    @property
    def is_busy(self) -> bool:
        return bool(self.inbox.source or self._writing.locked() or self._num_uses)

    @property
    def idle_seconds(self) -> float:
        return 0 if self.is_busy else min(time.monotonic() - self._last_used, self.inbox.silent_seconds)

    def status(self) -> dict[str, object]:
        return {
            "name": self.name,
            **self.inbox.status(),
            "frames_ingested": self.memory.frames_ingested,
            "memory_tokens": self.memory.memory_tokens,
            "seen_until": self.memory.seen_until,
            "started_at": self.clock.started_at,
            "file": self.file and dataclasses.asdict(self.file),
            "journal": dataclasses.asdict(self.memory.journal),
            "deliveries": self._alerts.status(self.name),
        }

    def view(self) -> StreamView:
        is_watching = self.inbox.state != "stalled" and self.inbox.silent_seconds < WATCHING_SECONDS
        if self._watches is None:
            return StreamView(
                self.name, is_watching, None if self.declared or self.phase is Phase.SAVED else ()
            )
        on = {watch.id for watch in self.memory.watches if watch.is_on}
        watches = [dataclasses.replace(watch, is_on=watch.id in on) for watch in self._watches]
        return StreamView(self.name, is_watching, watches)

    async def post(self, picture: Picture) -> bool:
        with self.in_use():
            return await self.inbox.post(picture)

    async def _carry_frames(self, model: asyncio.Future[ModelInfo]) -> None:
        await asyncio.shield(model)
        is_behind = False
        while True:
            await self.inbox.wait(is_optional=is_behind and self.phase is Phase.OPEN)
            async with self._writing:
                try:
                    is_behind = await self._carry(await self.open(), self._fetch)
                except Exception as error:
                    self.inbox.settle(error)
                    is_behind = False  # or a lasting fault would be tried without pause

    async def _carry(self, engine_stream: EngineStream, fetch: Callable[[], list[Frame]]) -> bool:
        """One job of the engine's. Whether it leaves the watches behind."""
        num_unchecked = self.memory.watching.num_unchecked
        alerts = await engine_stream.add_newest(fetch, self.inbox.is_ageing)
        watching = self.memory.watching
        self.inbox.settle(alerts is not None, is_behind := alerts is not None and watching.is_behind)
        self.inbox.count_unchecked(max(0, watching.num_unchecked - num_unchecked))  # a new worker starts at 0
        if alerts is not None:
            self.touch()
            self._note_change()
            if self.phase is not Phase.CLOSED:  # or they would outlive a deletion
                watches, started_at = self.memory.watches, self.clock.started_at
                self._alerts.take(self.name, started_at, alerts, watches, watching.yet_to_judge)
        return is_behind

    async def _finish_watching(self) -> None:
        """No snapshot holds the frames that wait for the watches."""
        if not (self._engine_stream and self.memory.watching.is_behind):
            return
        await self.save()  # first, since a stop may be cut short
        deadline = time.monotonic() + LAST_WATCH_SECONDS
        try:
            while await self._carry(self._engine_stream, list):
                if time.monotonic() > deadline:
                    logger.warning("stream %s stops before its watches have checked every frame", self.name)
                    break
        except Exception as error:
            self.inbox.settle(error)

    def _fetch(self) -> list[Frame]:
        """Runs on the engine's thread, when this stream's job starts."""
        if (frame := self.inbox.take()) is None:
            return []
        if frame.time is not None:
            return [Frame(frame.picture.rgb(), frame.time)]
        self.check_is_live()  # a saved stream is known for a file's only once it is restored
        frames = [*(frame.skipped if self.memory.journal.is_on else ()), (frame.picture, frame.arrived_at)]
        return [Frame(picture.rgb(), self.clock.at(arrived_at)) for picture, arrived_at in frames]

    def check_is_live(self) -> None:
        if self.file:
            message = f"Stream '{self.name}' holds a file. Delete it, or send live video to another."
            raise RefusalError(409, "reserved", message)

    def finish_file(self) -> None:
        assert self.file is not None
        self.file.is_whole = True
        self._note_change(is_urgent=True)

    async def stop_reading(self) -> None:
        if self.file and self.inbox.source:
            await self.inbox.source.stop()

    async def ask(self, question: Question) -> AsyncGenerator[Part, None]:
        with self.in_use():
            while self.memory.seen_until is None and (frames := self.inbox.frames_on_their_way()):
                if await asyncio.shield(frames[0].fate) is not False:  # or a newer one has taken its place
                    break
            self._check_open()
            if self.memory.seen_until is None:
                raise NoFramesError(f"Stream '{self.name}' has no frames yet. Send it some video, then ask.")
            async with contextlib.aclosing((await self.open()).ask(question)) as parts:
                async for part in parts:
                    if isinstance(part, Answer):
                        self.last_answer = part
                        if self.memory.needs_last_exchange:
                            self._note_change()
                    yield part

    async def search(self, function: Search[Result]) -> Result:
        with self.in_use():
            return await (await self.open()).search(function)

    async def read(self, function: Callable[["Stream"], Result], otherwise: Result) -> Result:
        """`EngineStream.call` for a method that changes nothing; `otherwise` while no engine holds it."""
        with self.in_use(puts_off_expiry=False):
            return await self._engine_stream.call(function) if self._engine_stream else otherwise

    async def change(self, function: Callable[["Stream"], Result]) -> Result:
        """Like `read`, for a method that changes settings. A false result says that it didn't."""
        with self.in_use():
            return await self._change(await self.open(), function)

    async def _change(self, engine_stream: EngineStream, function: Callable[["Stream"], Result]) -> Result:
        async with self._changing:
            result, self._watches = await engine_stream.call(lambda each: (function(each), each.watches()))
        if result:
            self._note_change(is_urgent=True)
        return result

    async def watches(self) -> list[Watch]:
        return await self.read(lambda stream: stream.watches(), [])

    def thumbnail_path(self, moment_id: int) -> str:
        return f"/v1/streams/{self.name}/thumbnails/{self.memory.key}-{moment_id}.jpg"

    def image_paths(self, moment_id: int) -> dict[str, str]:
        picture = f"/v1/streams/{self.name}/pictures/{self.memory.key}-{moment_id}.jpg"
        return {"thumbnail": self.thumbnail_path(moment_id), "picture": picture}

    async def thumbnail(self, file_name: str) -> bytes | None:
        return await self._jpeg(file_name, lambda stream, moment_id: stream.thumbnail(moment_id))

    async def picture(self, file_name: str) -> bytes | None:
        return await self._jpeg(file_name, lambda stream, moment_id: stream.picture(moment_id))

    async def picture_at(self, seconds: float, is_small: bool = False) -> bytes | None:
        return await self.read(lambda stream: picture_at(stream, seconds, is_small), None)

    async def time_of(self, moment_id: int) -> float | None:
        return await self.read(lambda stream: stream.time_of(moment_id), None)

    async def _jpeg(self, file_name: str, get: Callable[["Stream", int], bytes | None]) -> bytes | None:
        if not (match := re.fullmatch(r"(\w+)-([0-9]{1,18})\.jpg", file_name)):
            return None
        moment_id = int(match[2])
        jpeg = await self.read(lambda stream: get(stream, moment_id), None)
        return jpeg if match[1] == self.memory.key else None

    async def forget(self) -> None:
        """Drop every frame so far and the chat, from disk too. Watches and a live source carry on."""
        await self.stop_reading()
        self.inbox.clear()
        with self.in_use():
            async with self._writing:
                erasing = self._alerts.erase(self.name)
                if self.phase is not Phase.NEW:
                    await self._forget(await self.open())
                await erasing
                await self.chat.clear()  # last, since an answer that was under way belongs to it

    async def _forget(self, engine_stream: EngineStream) -> None:
        async with self._keeping:
            await engine_stream.forget()
            self.last_answer = None
            if self.file:
                self.file.is_whole = False
            if self.snapshot:
                self.snapshot.start_over()
                if not await self._save():  # which keeps only the watches
                    await self.snapshot.erase()

    async def open(self) -> EngineStream:
        self._check_open()
        if self._engine_stream and self._engine_stream.status.key == self._declared_key:
            return self._engine_stream
        return await asyncio.shield(self._open())

    async def _open(self) -> EngineStream:
        async with self._keeping:
            self._check_open()
            if self._engine_stream is None:
                restore = self.snapshot.restore if self.snapshot else None
                self._engine_stream = await self._backend.open_stream(self.name, restore)
                self._check_open()  # if it closed meanwhile, that phase stands
                if self.phase is Phase.SAVED:
                    self._carry_on_from(self._engine_stream.status)
                self.phase = Phase.OPEN
                is_new = self.snapshot and not self.snapshot.exists
                await self._engine_stream.annotate(
                    self._clock_note() | ({MAY_BE_DELETED: True} if is_new else {})
                )
            if self.memory.key != self._declared_key:  # it is new, or has moved to another worker
                await self._declare(self._engine_stream)
            return self._engine_stream

    async def _declare(self, engine_stream: EngineStream) -> None:
        key, declared = engine_stream.status.key, self.declared
        if declared or has_declared_watches(engine_stream.status.note):
            watches, displaced = await self._change(
                engine_stream, lambda each: declare_watches(each, declared)
            )
            for watch in watches:
                if watch.caveat and watch.id not in self.declared_ids:
                    logger.warning("stream %s, watch %r: %s", self.name, watch.condition, watch.caveat)
            for watch in displaced:
                logger.warning("stream %s: watch %r gave way to declared ones", self.name, watch.condition)
            self.declared_ids = {watch.id for watch in watches}
        else:
            self._watches = engine_stream.status.watches
        self._declared_key = key

    def _carry_on_from(self, saved: MemoryStatus) -> None:
        """A file that was saved from Python has its own note, or none."""
        note = {name: value for name, value in saved.note.items() if isinstance(value, int | float)}
        self.file = VideoFile.of_note(saved.note.get("uploaded_file"))
        self.clock = StreamClock(note.get("uploaded_at" if self.file else "started_at"), saved.latest_time)
        self.inbox.num_dropped += int(note.get("frames_dropped", 0))

    def _clock_note(self) -> dict[str, object]:
        """Given `started_at`, the engine takes and gives times of day."""
        if self.file:
            return {"uploaded_at": self.clock.started_at, "uploaded_file": dataclasses.asdict(self.file)}
        return {"started_at": self.clock.started_at}

    def save_soon_if_never_saved(self) -> None:
        if self.snapshot and not self.snapshot.exists:
            self._note_change(is_urgent=True)

    def _note_change(self, is_urgent: bool = False) -> None:
        if self.snapshot:
            self.snapshot.fall_behind(is_urgent)

    async def save(self) -> None:
        """Does nothing if nothing has changed, and raises nothing if it fails."""
        async with self._keeping:
            await self._save()

    async def save_for_good(self) -> None:
        """Leaves one whole, exact file. The changes go first: they are quick, and a stop may be cut short."""
        async with self._keeping:
            if await self._save() and self.snapshot and self.snapshot.has_changes and self._engine_stream:
                self._note_change()
                await self._save(is_whole=True)

    async def _save(self, is_whole: bool = False) -> bool:
        if not (self.snapshot and self.snapshot.is_behind and self._engine_stream):
            return True
        note = self._clock_note() | {"frames_dropped": self.inbox.num_dropped}
        return await self.snapshot.save(self._engine_stream, note, is_whole)

    async def erase(self) -> None:
        """Remove the snapshot and the chat, and save no more."""
        if self.snapshot:
            async with self._keeping:
                if self.snapshot:
                    await self.snapshot.erase()
                self.snapshot = None
        await self.chat.erase()

    async def close(self) -> None:
        """Once `phase` says why."""
        self.inbox.clear(closed := ClosedError("the stream is closed"))
        if (source := self.inbox.source) is not None:
            await source.stop()
        await self.chat.close()
        if self.phase is Phase.STOPPED and (self.snapshot or self.memory.watching.is_behind):
            async with self._writing:
                await self._finish_watching()
        if self.snapshot:
            async with self._writing:  # a closed stream's name is free, and its files may be another's
                await (self.save_for_good() if self.phase is Phase.STOPPED else self.save())
        self._pump.cancel()
        self.inbox.settle(closed)
        async with self._keeping:
            if self._engine_stream:
                await self._engine_stream.close()

    def touch(self) -> None:
        """Put off the stream's expiry."""
        self._last_used = time.monotonic()

    @contextlib.contextmanager
    def in_use(self, puts_off_expiry: bool = True) -> Iterator[None]:
        """It doesn't expire meanwhile."""
        self._check_open()
        self._num_uses += 1
        try:
            yield
        except (ClosedError, WorkerLostError):
            self._check_open()  # a backend can't tell a server that stops from a deletion or a death
            raise
        finally:
            self._num_uses -= 1
            if puts_off_expiry:
                self.touch()

    def _check_open(self) -> None:
        if self.phase is Phase.STOPPED:
            raise StoppingError
        if self.phase is Phase.CLOSED:
            raise ClosedError("the stream is closed")
