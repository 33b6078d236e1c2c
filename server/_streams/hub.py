"""The server's streams and its model. Every route, and the page, goes through here."""

import asyncio
import contextlib
import dataclasses
import logging
import math
import time
from collections.abc import AsyncGenerator

from longwatch.engine import ClosedError, InputError, LongwatchError
from longwatch.engine._base import Answer, Watch
from longwatch.server._backends.base import Backend, ModelInfo, Question, WatchRequest, WorkerLostError
from longwatch.server._base.limits import MAX_HISTORY_TURNS, MAX_QUESTION_CHARACTERS, MAX_WAITING_QUESTIONS
from longwatch.server._base.names import check_stream_name
from longwatch.server._base.refusals import Places, RefusalError
from longwatch.server._metrics import Metrics, Readings
from longwatch.server._sources.inbox import LiveStream
from longwatch.server._streams.snapshot import SavedCopy
from longwatch.server._streams.state_dir import StateDir
from longwatch.server._streams.stream import StreamMemory

STUCK_STEP_SECONDS = 60

logger = logging.getLogger(__name__)


class Hub:
    """Made and used on the event loop."""

    def __init__(
        self, backend: Backend, max_streams: int, idle_seconds: float, state_dir: StateDir | None
    ) -> None:
        self.metrics = Metrics()
        self.streams: dict[str, LiveStream] = {}
        self.reserved_names: set[str] = set()  # streams that the operator's own sources feed
        self._backend = backend
        self._max_streams = max_streams
        self._idle_seconds = idle_seconds
        self._state_dir = state_dir
        self._closing: set[asyncio.Task[None]] = set()
        self._is_closed = False
        self._model: asyncio.Future[ModelInfo] = asyncio.get_running_loop().create_future()
        self._questions = Places(MAX_WAITING_QUESTIONS, "questions")

    @property
    def model(self) -> ModelInfo | None:
        return self._model.result() if self._model.done() else None

    async def take_model(self, model: ModelInfo) -> None:
        """Once the backend has started."""
        await self._restore_streams()
        self._model.set_result(model)
        logger.info("%s is ready on %s", model.name, model.device)

    async def _restore_streams(self) -> None:
        """The newest that fit. The others come back when they are used."""
        for name in self._state_dir.found if self._state_dir else ():
            if self.is_saved(name) and (name in self.streams or len(self.streams) < self._max_streams):
                is_spare, stream = name not in self.streams, self.open(name)
                stream.is_spare = is_spare
                try:
                    await self._resume(stream)
                except Exception as error:
                    logger.error("stream %s is not restored, and its snapshot stays: %s", name, error)

    async def _resume(self, stream: LiveStream) -> None:
        try:
            with stream.in_use():
                await stream.memory.resume()
        finally:
            is_empty = not (stream.memory.is_open or stream.source or stream.newest)
            if is_empty and self.streams.get(stream.name) is stream:
                self._retire(stream)

    def is_saved(self, name: str) -> bool:
        return self._state_dir is not None and name in self._state_dir.names

    def require_model(self) -> ModelInfo:
        if self.model is None:
            raise RefusalError(503, "loading", "The model is still loading. Try again in a moment.")
        return self.model

    def find(self, name: str) -> LiveStream:
        if name not in self.streams and self.is_saved(name):
            message = f"Stream '{name}' is saved on disk. It comes back with its next frame or question."
            raise RefusalError(404, "stream_not_found", message)
        if name not in self.streams:
            known = f"The streams are: {', '.join(self.streams)}." if self.streams else "There are none yet."
            raise RefusalError(404, "stream_not_found", f"No stream is named {name[:64]!r}. {known}")
        return self.streams[name]

    async def use(self, name: str) -> LiveStream:
        """Like `find`, but brings the stream back from its snapshot if need be."""
        if name not in self.streams and self.is_saved(name):
            self.require_model()
            self.open_for_client(name)
        stream = self.find(name)
        stream.is_spare = False
        if stream.memory.needs_resuming:
            self.require_model()
            await asyncio.shield(self._resume(stream))
        return self.find(name)

    def check_can_feed(self, name: str) -> None:
        """Refuse a client that may not send video to `name`. Nothing is created."""
        check_stream_name(name)
        if name in self.reserved_names:
            raise RefusalError(409, "reserved", f"Stream '{name}' has a source that the operator set.")
        if name not in self.streams and self._is_full() and self._spare() is None:
            message = f"The server is at its limit of {self._max_streams} streams. Delete one, or reuse it."
            raise RefusalError(503, "full", message)

    def _is_full(self) -> bool:
        return len(self.reserved_names | set(self.streams)) >= self._max_streams

    def _spare(self) -> LiveStream | None:
        oldest_first = reversed(self.streams.values())
        return next((each for each in oldest_first if each.is_spare and not each.memory.is_unsaved), None)

    def open_for_client(self, name: str) -> LiveStream:
        self.check_can_feed(name)
        return self.open(name)

    def _check_open(self) -> None:
        if self._is_closed:
            raise ClosedError("the server is stopping")

    def open(self, name: str) -> LiveStream:
        self._check_open()
        if name not in self.streams:
            if name not in self.reserved_names and self._is_full() and (spare := self._spare()):
                self._retire(spare)
            memory = StreamMemory(name, self._backend, self.metrics, self._saved_copy(name))
            self.streams[name] = LiveStream(name, memory, self._model, self.metrics)
        return self.streams[name]

    def _saved_copy(self, name: str) -> SavedCopy | None:
        if self._state_dir is None:
            return None
        return SavedCopy(name, self._state_dir, self._backend, self.metrics)

    def _retire(self, stream: LiveStream) -> asyncio.Task[None]:
        """Its name is free at once. The task closes it."""
        del self.streams[stream.name]
        closing = asyncio.create_task(stream.close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
        return closing

    async def delete(self, name: str) -> None:
        self._check_open()  # or the stream's last save would bring its snapshot back
        if name not in self.streams and (copy := self._saved_copy(name)) and copy.exists:
            await copy.erase()
            return
        stream = self.find(name)
        await stream.memory.erase()  # before the name is free, or its next stream would be restored from it
        if self.streams.get(name) is not stream:
            return
        if camera := stream.source if name in self.reserved_names else None:
            stream.detach(camera)
        closing = self._retire(stream)
        if camera:
            await self.open(name).attach(camera)  # the operator's source carries on, into an empty memory
        await asyncio.shield(closing)

    async def add_watch(self, name: str, request: WatchRequest) -> Watch:
        """Creates the stream if need be, so that a watch can see the first frame."""
        self.require_model()
        is_new = name not in self.streams and not self.is_saved(name)
        stream = self.streams.get(name) or self.open_for_client(name)
        stream.touch()
        try:
            with stream.in_use():
                return await stream.memory.add_watch(request)
        except InputError:
            is_unused = is_new and not (await stream.memory.watches() or stream.source or stream.newest)
            if is_unused and self.streams.get(name) is stream:
                await self.delete(name)
            raise

    async def ask(self, name: str, question: Question) -> AsyncGenerator[str | Answer, None]:
        """As `Backend.ask`: refusals come before the first item, which is ""."""
        arrived_at, outcome = time.monotonic(), "cancelled"
        ttft = math.nan
        try:
            question = _checked(question)
            self.require_model()
            with self._questions.take():
                async with contextlib.aclosing((await self.use(name)).ask(question)) as parts:
                    async for part in parts:
                        if isinstance(part, Answer):
                            outcome = "cancelled" if part.finish_reason == "cancelled" else "answered"
                            ttft = part.ttft
                            if part.tpot is not None:
                                self.metrics.tpot.observe(part.tpot)
                        elif part and math.isnan(ttft):  # stands if the client leaves before the end
                            ttft = time.monotonic() - arrived_at
                        yield part
        except Exception as error:
            is_refusal = isinstance(error, LongwatchError) and not isinstance(error, WorkerLostError)
            outcome = "refused" if is_refusal else "failed"
            raise
        finally:
            self.metrics.questions.labels(outcome).inc()
            if not math.isnan(ttft):
                self.metrics.ttft.observe(ttft)

    async def readings(self) -> Readings:
        states = [stream.state for stream in self.streams.values()]
        if self.model is None:
            return Readings(stream_states=states)
        engine, workers = await self._backend.stats(), self._backend.workers()
        memories = [stream.memory.status for stream in self.streams.values()]
        usages = [memory.memory_tokens / (memory.budget or self.model.budget) for memory in memories]
        return Readings(
            is_ready=workers.ready > 0 and engine.busy_step_seconds < STUCK_STEP_SECONDS,
            engine=engine,
            workers=workers,
            stream_states=states,
            kv_bytes=sum(memory.kv_bytes for memory in memories),
            kv_usage_ratio=max(usages, default=0),
        )

    async def expire_if_idle(self, stream: LiveStream) -> None:
        """One that can't be saved stays."""

        def is_idle() -> bool:
            return stream.idle_seconds > self._idle_seconds and self.streams.get(stream.name) is stream

        if is_idle():
            await asyncio.shield(stream.memory.save())
        if is_idle() and stream.memory.is_unsaved:
            stream.touch()
        elif is_idle():
            logger.info(
                "stream %s expired after %g s without frames or questions", stream.name, self._idle_seconds
            )
            await asyncio.shield(self._retire(stream))

    async def close(self) -> None:
        self._is_closed = True
        for stream in list(self.streams.values()):
            self._retire(stream)
        await asyncio.gather(*self._closing)
        await self._backend.stop()


def _checked(question: Question) -> Question:
    if not question.text.strip():
        raise InputError("The question is empty.")
    if len(question.text) > MAX_QUESTION_CHARACTERS:
        message = (
            f"The question has {len(question.text):,} characters; the limit is {MAX_QUESTION_CHARACTERS:,}."
        )
        raise RefusalError(413, "too_large", message)
    return dataclasses.replace(question, history=question.history[-MAX_HISTORY_TURNS:])
