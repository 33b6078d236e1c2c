"""The server's streams and its model. Every route, and the page, goes through here."""

import asyncio
import contextlib
import dataclasses
import logging
import math
import re
import time
from collections.abc import AsyncGenerator

from longwatch.engine import InputError, LongwatchError
from longwatch.engine._types import Answer, Watch
from longwatch.server._backend import Backend, ModelInfo, Question, WatchRequest
from longwatch.server._limits import MAX_HISTORY_TURNS, MAX_QUESTION_CHARACTERS, MAX_WAITING_QUESTIONS
from longwatch.server._live_stream import LiveStream
from longwatch.server._metrics import Metrics, Readings
from longwatch.server._refusals import Places, RefusalError

STUCK_STEP_SECONDS = 60
TICK_SECONDS = 0.5

logger = logging.getLogger(__name__)


def check_stream_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        raise InputError(
            "A stream's name is 1 to 64 letters, digits, dots, dashes and underscores, "
            "and starts with a letter or digit."
        )


class Hub:
    """Made and used on the event loop."""

    def __init__(self, backend: Backend, max_streams: int, idle_seconds: float) -> None:
        self.metrics = Metrics()
        self.streams: dict[str, LiveStream] = {}
        self.reserved_names: set[str] = set()  # streams that the operator's own sources feed
        self._backend = backend
        self._max_streams = max_streams
        self._idle_seconds = idle_seconds
        self._model: asyncio.Future[ModelInfo] = asyncio.get_running_loop().create_future()
        self._questions = Places(MAX_WAITING_QUESTIONS, "questions")

    @property
    def model(self) -> ModelInfo | None:
        return self._model.result() if self._model.done() else None

    async def load_model(self) -> None:
        model = await self._backend.start()
        self._model.set_result(model)
        logger.info("%s is ready on %s", model.name, model.device)

    def require_model(self) -> ModelInfo:
        if self.model is None:
            raise RefusalError(503, "loading", "The model is still loading. Try again in a moment.")
        return self.model

    def find(self, name: str) -> LiveStream:
        if name not in self.streams:
            known = f"The streams are: {', '.join(self.streams)}." if self.streams else "There are none yet."
            raise RefusalError(404, "stream_not_found", f"No stream is named {name[:64]!r}. {known}")
        return self.streams[name]

    def check_can_feed(self, name: str) -> None:
        """Refuse a client that may not send video to `name`. Nothing is created."""
        check_stream_name(name)
        if name in self.reserved_names:
            raise RefusalError(409, "reserved", f"Stream '{name}' has a source that the operator set.")
        if name not in self.streams and len(self.reserved_names | set(self.streams)) >= self._max_streams:
            message = f"The server is at its limit of {self._max_streams} streams. Delete one, or reuse it."
            raise RefusalError(503, "full", message)

    def open_for_client(self, name: str) -> LiveStream:
        self.check_can_feed(name)
        return self.open(name)

    def open(self, name: str) -> LiveStream:
        if name not in self.streams:
            self.streams[name] = LiveStream(name, self._backend, self._model, self.metrics)
        return self.streams[name]

    async def delete(self, name: str) -> None:
        stream = self.find(name)
        del self.streams[name]
        if name in self.reserved_names and (camera := stream.source) is not None:
            stream.detach(camera)
            await self.open(name).attach(camera)  # the operator's source carries on, into an empty memory
        await asyncio.shield(stream.close())

    async def add_watch(self, name: str, request: WatchRequest) -> Watch:
        """Creates the stream if need be, so that a watch can see the first frame."""
        self.require_model()
        is_new = name not in self.streams
        stream = self.open_for_client(name) if is_new else self.streams[name]
        stream.touch()
        try:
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
                async with contextlib.aclosing(self.find(name).ask(question)) as parts:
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
            outcome = "refused" if isinstance(error, LongwatchError) else "failed"
            raise
        finally:
            self.metrics.questions.labels(outcome).inc()
            if not math.isnan(ttft):
                self.metrics.ttft.observe(ttft)

    async def readings(self) -> Readings:
        states = [stream.state for stream in self.streams.values()]
        if self.model is None:
            return Readings(stream_states=states)
        engine = await self._backend.stats()
        memories = [stream.memory.status for stream in self.streams.values()]
        return Readings(
            is_ready=engine.busy_step_seconds < STUCK_STEP_SECONDS,
            engine=engine,
            stream_states=states,
            kv_bytes=sum(memory.kv_bytes for memory in memories),
            kv_usage_ratio=max((memory.memory_tokens for memory in memories), default=0) / self.model.budget,
        )

    async def keep_house(self) -> None:
        """Runs until cancelled: measures the event loop's lag and expires idle streams."""
        while True:
            due_at = time.monotonic() + TICK_SECONDS
            await asyncio.sleep(TICK_SECONDS)
            self.metrics.event_loop_lag.observe(max(0, time.monotonic() - due_at))
            expired = (
                name for name, stream in self.streams.items() if stream.idle_seconds > self._idle_seconds
            )
            if (name := next(expired, None)) is not None:
                logger.info(
                    "stream %s expired after %g s without frames or questions", name, self._idle_seconds
                )
                await asyncio.shield(self.streams.pop(name).close())

    async def close(self) -> None:
        streams, self.streams = self.streams, {}
        await asyncio.gather(*(stream.close() for stream in streams.values()))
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
