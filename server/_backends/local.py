"""The engine in this process. Each call that can block runs on a thread."""

import asyncio
import contextlib
import dataclasses
import secrets
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from longwatch.engine import Alert, ClosedError
from longwatch.engine._base import MEMORY_OPTIONS, Changes, EngineConfig, EngineStats, Result
from longwatch.server._backends.base import (
    EngineStream,
    Fetch,
    MemoryStatus,
    ModelInfo,
    Part,
    Progress,
    Question,
    Restore,
    Search,
    WorkerCounts,
)
from longwatch.server._backends.stops import StopFilter
from longwatch.server._base import limits

if TYPE_CHECKING:
    from longwatch.engine import AnswerStream, Engine, Stream

PROGRESS_SECONDS = 1


class Threads:
    """Used from the event loop only. A call can outlive the engine: a slow client is still reading."""

    def __init__(self, count: int) -> None:
        self._pool: ThreadPoolExecutor | None = ThreadPoolExecutor(count, "engine-call")

    def submit(self, function: Callable[[], Result]) -> Future[Result]:
        if self._pool is None:
            raise ClosedError("the engine is closed")
        return self._pool.submit(function)

    async def run(self, function: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self.submit(function))

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
        self._pool = None


class LocalBackend:
    def __init__(self, config: EngineConfig, max_streams: int) -> None:
        self._config = config
        self._engine: Future[Engine] = Future()
        # Enough for every call that can be waiting on the engine, so that none waits for a thread.
        self._threads = Threads(3 * max_streams + limits.MAX_WAITING_QUESTIONS + 4)

    async def start(self) -> ModelInfo:
        self._engine.set_running_or_notify_cancel()
        # A daemon, so that Ctrl-C need not wait for a download.
        threading.Thread(target=self._load, name="model-loader", daemon=True).start()
        engine = await asyncio.wrap_future(self._engine)
        config = engine.config
        return ModelInfo(config.model, engine.device, config.policy, config.budget, engine.fps)

    def _load(self) -> None:
        try:
            from longwatch.engine import Engine

            engine = Engine(**dataclasses.asdict(self._config))
            if engine.device != "cpu":  # which has no kernels to choose, so a warm-up only delays the start
                engine.warm_up()
        except Exception as error:
            self._engine.set_exception(error)
        else:
            self._engine.set_result(engine)

    async def stop(self) -> None:
        if self._engine.done() and self._engine.exception() is None:
            await self._threads.run(self._engine.result().close)
        self._threads.stop()

    async def open_stream(self, name: str, restore: Restore | None) -> EngineStream:
        return (restore and await restore(self.open)) or await self.open(None)

    async def open(self, source: Path | tuple[BinaryIO, Changes | None] | None) -> "LocalStream":
        engine = self._engine.result()

        def open_stream() -> "Stream":
            if source is None:
                return engine.open_stream()
            return engine.restore(source) if isinstance(source, Path) else engine._restore(*source)

        return LocalStream(await self._threads.run(open_stream), engine.config, self._threads)

    async def stats(self) -> EngineStats:
        return await self._threads.run(self._engine.result().stats)

    def workers(self) -> WorkerCounts:
        return WorkerCounts(ready=1)


class LocalStream:
    def __init__(self, stream: "Stream", engine_config: EngineConfig, threads: Threads) -> None:
        self._stream = stream
        self._threads = threads
        own = {name: getattr(stream.config, name) for name in MEMORY_OPTIONS}
        self._kept_options = {name: own[name] for name in own if own[name] != getattr(engine_config, name)}
        self.status = self._read_status()

    async def add_newest(
        self, fetch: Fetch, is_ageing: Callable[[], bool] = lambda: False
    ) -> list[Alert] | None:
        has_frame = await self.call(lambda stream: stream._add_live(fetch, is_ageing))
        if not (has_frame or self.status.watching.is_behind):
            return None
        self.status = self._read_status(self.status.key)
        return self._stream.take_alerts()

    async def forget(self) -> None:
        await self.call(lambda stream: stream.forget())
        self.status = self._read_status()

    async def annotate(self, note: dict[str, Any]) -> None:
        self._stream.note.update(note)

    async def call(self, function: Callable[["Stream"], Result]) -> Result:
        return await self._threads.run(lambda: function(self._stream))

    async def search(self, function: Search[Result]) -> Result:
        is_over = threading.Event()

        def on_look() -> None:
            if is_over.is_set():
                raise CancelledError

        try:
            return await self.call(lambda stream: function(stream, on_look))
        finally:
            is_over.set()

    async def ask(self, question: Question) -> AsyncGenerator[Part, None]:
        submission = self._threads.submit(
            lambda: self._stream.ask_stream(
                question.text,
                question.max_tokens,
                history=question.history,
                scope=question.scope,
                since=question.since,
                until=question.until,
                instructions=question.instructions,
            )
        )
        try:
            answer = await asyncio.wrap_future(submission)
            yield ""
            async with contextlib.aclosing(self._until_stop(answer, StopFilter(question.stops))) as parts:
                async for part in parts:
                    yield part
        finally:
            submission.add_done_callback(_cancel_answer)  # the client may leave while it is being submitted

    async def _until_stop(self, answer: "AnswerStream", stops: StopFilter) -> AsyncGenerator[Part, None]:
        async with contextlib.aclosing(self._follow(answer)) as parts:
            async for part in parts:
                passed = part if isinstance(part, Progress) else stops.take(part)
                if stops.has_stopped:
                    answer.cancel()  # before the client is waited for
                if passed:
                    yield passed
                if stops.has_stopped:
                    result = await self._threads.run(answer.result)
                    yield dataclasses.replace(result, text=stops.text, finish_reason="stop")
                    return
        if stops.held:
            yield stops.held
        yield answer.result()

    async def _follow(self, answer: "AnswerStream") -> AsyncGenerator[str | Progress, None]:
        pieces, looks = iter(answer), 0
        while True:
            coming = asyncio.create_task(self.call(lambda _: next(pieces, "")))
            try:
                while not (await asyncio.wait([coming], timeout=PROGRESS_SECONDS))[0]:
                    if answer.looks > looks:
                        yield Progress(looks := answer.looks)
            finally:
                coming.cancel()
            if not (piece := coming.result()):
                return
            yield piece

    async def save(self, path: Path | BinaryIO, note: dict[str, Any]) -> None:
        self._stream.note.update(note)
        await self.call(lambda stream: stream.save(path))

    async def close(self) -> None:
        await self.call(lambda stream: stream.close())

    def _read_status(self, key: str | None = None) -> MemoryStatus:
        stream = self._stream
        return MemoryStatus(
            frames_ingested=stream.frames_ingested,
            memory_tokens=stream.memory_tokens,
            kv_bytes=stream.kv_bytes,
            seen_until=stream.seen_until,
            key=key or secrets.token_hex(4),
            budget=stream.budget,
            needs_last_exchange=stream.policy.needs_last_exchange,
            latest_time=stream.latest_time,
            note=dict(stream.note),
            journal=stream.journal,
            watches=tuple(stream.watches()),
            watching=stream._watch_progress(),
            kept_options=self._kept_options,
        )


def _cancel_answer(submission: "Future[AnswerStream]") -> None:
    if not submission.cancelled() and submission.exception() is None:
        submission.result().cancel()
