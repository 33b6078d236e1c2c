"""The engine in this process. Each call that can block runs on a thread."""

import asyncio
import dataclasses
import functools
import io
import itertools
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar

from longwatch.engine import ClosedError
from longwatch.engine._base import (
    MEMORY_OPTIONS,
    Alert,
    Answer,
    EngineConfig,
    EngineStats,
    Moment,
    Pixels,
    Watch,
)
from longwatch.server._backends.base import (
    MemoryStatus,
    ModelInfo,
    Question,
    Resumed,
    WatchRequest,
    WorkerCounts,
)
from longwatch.server._backends.frame_turns import FrameTurns
from longwatch.server._base.limits import MAX_WAITING_QUESTIONS

if TYPE_CHECKING:
    from longwatch.engine import AnswerStream, Engine, Stream

Result = TypeVar("Result")


class LocalBackend:
    def __init__(self, config: EngineConfig, max_streams: int) -> None:
        self._config = config
        self._engine: Future[Engine] = Future()
        self._streams: dict[str, Stream] = {}
        self._serials = itertools.count()
        # Enough for every call that can be waiting on the engine, so that none waits for a thread.
        self._threads = ThreadPoolExecutor(3 * max_streams + MAX_WAITING_QUESTIONS + 4, "engine-call")

    async def start(self) -> ModelInfo:
        self._engine.set_running_or_notify_cancel()
        # A daemon, so that Ctrl-C need not wait for a download.
        threading.Thread(target=self._load, name="model-loader", daemon=True).start()
        engine = await asyncio.wrap_future(self._engine)
        config, self._frame_turns = engine.config, FrameTurns(engine.device)
        return ModelInfo(config.model, engine.device, config.policy, config.budget, engine.fps)

    def _load(self) -> None:
        try:
            from longwatch.engine import Engine

            engine = Engine(**dataclasses.asdict(self._config))
            engine.warm_up()
        except Exception as error:
            self._engine.set_exception(error)
        else:
            self._engine.set_result(engine)

    async def stop(self) -> None:
        if self._engine.done() and self._engine.exception() is None:
            await self._call(self._engine.result().close)
        self._threads.shutdown(wait=False)

    async def open_stream(self, name: str) -> str:
        return self._hold(name, await self._call(self._engine.result().open_stream))

    def _hold(self, name: str, stream: "Stream") -> str:
        handle = f"{name}/{next(self._serials)}"
        self._streams[handle] = stream
        return handle

    async def close_stream(self, handle: str) -> None:
        await self._call(self._streams.pop(handle).close)

    def is_lost(self, handle: str) -> bool:
        return False

    async def save_stream(self, handle: str, path: Path, note: dict[str, float]) -> None:
        self._stream(handle).note.update(note)
        await self._call(functools.partial(self._stream(handle).save, path))

    async def export_stream(
        self, handle: str, note: dict[str, float], take: Callable[[list[bytes]], Result]
    ) -> Result:
        self._stream(handle).note.update(note)
        await self._call(functools.partial(self._stream(handle).save, buffer := io.BytesIO()))
        return take([buffer.getvalue()])

    async def restore_stream(self, name: str, path: Path) -> Resumed:
        return await self.import_stream(name, lambda: path.open("rb"))

    async def import_stream(self, name: str, open_file: Callable[[], BinaryIO]) -> Resumed:
        def read() -> "Stream":
            with open_file() as file:
                return self._engine.result().restore(file)

        stream = await self._call(read)
        own = {name: getattr(stream.config, name) for name in MEMORY_OPTIONS}
        kept = {name: value for name, value in own.items() if value != getattr(self._config, name)}
        return Resumed(self._hold(name, stream), _status(stream), stream.note, stream.latest_time, kept)

    def frame_turns(self, handle: str) -> FrameTurns:
        return self._frame_turns

    async def add_frame(self, handle: str, rgb: Pixels, time: float) -> MemoryStatus:
        stream = self._stream(handle)
        await self._call(functools.partial(stream.add_frame, rgb, time))
        return _status(stream)

    async def forget(self, handle: str) -> MemoryStatus:
        stream = self._stream(handle)
        await self._call(stream.forget)
        return _status(stream)

    async def timeline(self, handle: str) -> list[Moment]:
        return self._stream(handle).timeline()

    async def thumbnail(self, handle: str, moment_id: int) -> bytes | None:
        return self._stream(handle).thumbnail(moment_id)

    async def watches(self, handle: str) -> list[Watch]:
        return self._stream(handle).watches()

    async def add_watch(self, handle: str, request: WatchRequest) -> Watch:
        given = {name: value for name, value in dataclasses.asdict(request).items() if value is not None}
        return await self._call(functools.partial(self._stream(handle).add_watch, **given))

    async def remove_watch(self, handle: str, watch_id: int) -> bool:
        return self._stream(handle).remove_watch(watch_id)

    async def take_alerts(self, handle: str) -> list[Alert]:
        return self._stream(handle).take_alerts()

    async def ask(self, handle: str, question: Question) -> AsyncGenerator[str | Answer, None]:
        submission = self._threads.submit(
            self._stream(handle).ask_stream,
            question.text,
            max_tokens=question.max_tokens,
            history=question.history,
        )
        try:
            answer = await asyncio.wrap_future(submission)
            yield ""
            next_piece = functools.partial(next, iter(answer), None)
            while (piece := await self._call(next_piece)) is not None:
                yield piece
            yield await self._call(answer.result)
        finally:
            submission.add_done_callback(_cancel_answer)  # the client may leave while it is being submitted

    async def stats(self) -> EngineStats:
        return await self._call(self._engine.result().stats)

    def workers(self) -> WorkerCounts:
        return WorkerCounts(ready=1)

    def _stream(self, handle: str) -> "Stream":
        if handle not in self._streams:
            raise ClosedError("the stream is closed")
        return self._streams[handle]

    async def _call(self, function: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._threads.submit(function))


def _status(stream: "Stream") -> MemoryStatus:
    held = (stream.frames_ingested, stream.memory_tokens, stream.kv_bytes, stream.seen_until)
    return MemoryStatus(*held, stream._state.config.policy, stream.budget)


def _cancel_answer(submission: "Future[AnswerStream]") -> None:
    if not submission.cancelled() and submission.exception() is None:
        submission.result().cancel()
