"""The server's streams, by name, and the limits on them. Every route, and the page, goes through here."""

import asyncio
import contextlib
import dataclasses
import logging
import time
from collections.abc import AsyncGenerator, Sequence
from typing import Any

from longwatch.engine import Answer, InputError, Watch
from longwatch.engine._base import Result, checked_period
from longwatch.server._alerts import Alerts, Destination, StreamView
from longwatch.server._backends import Backend, ModelInfo, Part, Progress, Question, Search
from longwatch.server._base import Places, RefusalError, StoppingError, check_stream_name, limits
from longwatch.server._metrics import Metrics, Readings
from longwatch.server._streams.chat import Chat
from longwatch.server._streams.snapshot import Snapshot
from longwatch.server._streams.state_dir import StateDir
from longwatch.server._streams.stream import Phase, ServedStream

STUCK_STEP_SECONDS = 60

logger = logging.getLogger(__name__)


class Hub:
    """Made and used on the event loop."""

    def __init__(
        self,
        backend: Backend,
        max_streams: int,
        idle_seconds: float,
        state_dir: StateDir | None,
        destinations: Sequence[Destination] = (),
    ) -> None:
        self.metrics = Metrics()
        folder = state_dir.alerts_folder if state_dir else None
        self.alerts = Alerts(folder, destinations, self._views, self.metrics)
        self.streams: dict[str, ServedStream] = {}
        self.reserved_names: set[str] = set()  # streams that the operator's own sources feed
        self._declared: dict[str, tuple[float | None, Sequence[Watch]]] = {}  # each one's rate and watches
        self._spare_names: set[str] = set()  # restored at start-up and not used since, so they give way
        self._backend = backend
        self._max_streams = max_streams
        self._idle_seconds = idle_seconds
        self.state_dir = state_dir
        self._closing: set[asyncio.Task[None]] = set()
        self._is_stopping = False
        self._model: asyncio.Future[ModelInfo] = asyncio.get_running_loop().create_future()
        self._questions = Places(limits.MAX_WAITING_QUESTIONS, "questions")

    @property
    def model(self) -> ModelInfo | None:
        return self._model.result() if self._model.done() else None

    def declare(self, name: str, fps: float | None, watches: Sequence[Watch]) -> None:
        """Before the model loads. The stream keeps its place, its rate and these watches for good."""
        self._declared[name] = fps, watches
        stream = self.open(name)
        stream.inbox.fps, stream.declared = fps, watches

    async def take_model(self, model: ModelInfo) -> None:
        """Restores the newest streams that fit. The others come back when they are used."""
        for name in self.state_dir.found if self.state_dir else ():
            if self.is_saved(name) and (name in self.streams or len(self.streams) < self._max_streams):
                if name not in self.streams:
                    self.open(name)
                    self._spare_names.add(name)
                try:
                    await self._restore(self.streams[name])
                except Exception as error:
                    logger.error("stream %s is not restored, and its snapshot stays: %s", name, error)
        for name in self._declared:
            if self.streams[name].phase is Phase.NEW:
                await self.streams[name].open()
        self._model.set_result(model)
        logger.info("%s is ready on %s", model.name, model.device)

    async def _restore(self, stream: ServedStream) -> None:
        try:
            with stream.in_use():
                await stream.open()
        finally:
            is_back = stream.phase is Phase.OPEN and self.is_saved(stream.name)
            is_wanted = stream.inbox.newest or stream.is_busy or stream.name in self._declared
            if not is_back and not is_wanted and self._holds(stream):
                self._retire(stream)

    @property
    def saved_names(self) -> set[str]:
        return self.state_dir.names if self.state_dir else set()

    @property
    def expired_names(self) -> set[str]:
        return self.saved_names - self.streams.keys()

    def is_saved(self, name: str) -> bool:
        return name in self.saved_names

    def is_declared(self, name: str) -> bool:
        return name in self._declared

    def _views(self) -> list[StreamView] | None:
        if self.model is None or self._is_stopping:
            return None
        return [*(stream.view() for stream in self.streams.values()), *map(StreamView, self.expired_names)]

    def has_only_leftovers(self, name: str) -> bool:
        """Alerts or a chat, as a stream has that expired or crashed with no snapshot."""
        if name in self.streams or self.is_saved(name):
            return False
        return bool(self.alerts.log.of(name) or (self.state_dir and self.state_dir.has_chat(name)))

    def require_model(self) -> None:
        self.check_running()
        if self.model is None:
            raise RefusalError(503, "loading", "The model is still loading. Try again shortly.")

    def check_running(self) -> None:
        if self._is_stopping:
            raise StoppingError

    def find(self, name: str) -> ServedStream:
        self.check_running()
        if name not in self.streams and self.is_saved(name):
            message = f"Stream '{name}' is saved on disk. It comes back with its next frame or question."
            raise RefusalError(404, "stream_not_found", message)
        if name not in self.streams:
            known = f"The streams are: {', '.join(self.streams)}." if self.streams else "There are none yet."
            raise RefusalError(404, "stream_not_found", f"No stream is named {name[:64]!r}. {known}")
        return self.streams[name]

    async def use(self, name: str) -> ServedStream:
        """Like `find`, but brings the stream back from its snapshot if need be."""
        if name not in self.streams and self.is_saved(name):
            self.require_model()
            self.open_for_client(name)
        self._spare_names.discard(name)
        if (stream := self.find(name)).phase is Phase.SAVED:
            self.require_model()
            await asyncio.shield(self._restore(stream))
        return self.find(name)

    def check_can_feed(self, name: str) -> None:
        """Refuse a client that may not send video to `name`. Nothing is created."""
        self.check_has_place(name)
        if name in self.streams:
            self.streams[name].check_is_live()

    def check_has_place(self, name: str) -> None:
        check_stream_name(name)
        if name in self.reserved_names:
            raise RefusalError(409, "reserved", f"Stream '{name}' has a source that the operator set.")
        if name not in self.streams and self._is_full() and not self._spare_names:
            message = f"The server is at its limit of {self._max_streams} streams. Delete one, or reuse it."
            raise RefusalError(503, "full", message)

    def _is_full(self) -> bool:
        return len(self.reserved_names | set(self.streams)) >= self._max_streams

    def open_for_client(self, name: str) -> ServedStream:
        self.check_can_feed(name)
        return self.open(name)

    def open(self, name: str) -> ServedStream:
        self.check_running()
        self._spare_names.discard(name)
        if name not in self.streams:
            if name not in self.reserved_names and self._is_full() and self._spare_names:
                oldest_first = reversed(self.streams.values())
                self._retire(next(each for each in oldest_first if each.name in self._spare_names))
            snapshot = Snapshot(name, self.state_dir, self.metrics) if self.state_dir else None
            chat = Chat(self.state_dir.chat_path(name) if self.state_dir else None)
            self.streams[name] = ServedStream(
                name, self._backend, self._model, self.metrics, snapshot, self.alerts, chat
            )
        return self.streams[name]

    def _holds(self, stream: ServedStream) -> bool:
        """After any wait, it may be gone, and its name another's."""
        return self.streams.get(stream.name) is stream

    def _retire(self, stream: ServedStream, phase: Phase = Phase.CLOSED) -> asyncio.Task[None]:
        """Its name is free at once. The task closes it."""
        del self.streams[stream.name]
        self._spare_names.discard(stream.name)
        stream.phase = phase
        self.alerts.log.hang_up(stream.name)
        self._closing.add(closing := asyncio.create_task(stream.close()))
        closing.add_done_callback(self._closing.discard)
        return closing

    async def delete(self, name: str) -> None:
        self.check_running()  # or the stream's last save would bring its snapshot back
        if name not in self.streams and (self.is_saved(name) or self.has_only_leftovers(name)):
            erasing = self.alerts.erase(name)
            self.alerts.log.hang_up(name)
            if self.state_dir:
                await Snapshot(name, self.state_dir, self.metrics).erase()
                await Chat(self.state_dir.chat_path(name)).erase()
            await erasing
            return
        stream = self.find(name)
        await stream.erase()  # before the name is free, or its next stream would be restored from it
        if not self._holds(stream):  # it has expired meanwhile, which leaves its alerts
            await self.alerts.erase(name)
            return
        if camera := stream.inbox.source if name in self.reserved_names else None:
            stream.inbox.detach(camera)
        closing, erasing = self._retire(stream), self.alerts.erase(name)
        if camera:
            await self.open(name).inbox.attach(camera)  # it carries on, into an empty memory
        if name in self._declared:
            self.declare(name, *self._declared[name])
        await asyncio.shield(closing)
        await erasing
        if name in self._declared and self.model:
            await self.find(name).open()

    async def forget(self, name: str) -> ServedStream:
        if self.has_only_leftovers(name):
            self.open_for_client(name)
        await (stream := await self.use(name)).forget()
        return stream

    async def watches(self, name: str) -> list[Watch]:
        """`longwatch status` lists every stream's, so that is no use that keeps a spare one its place."""
        is_open = name in self.streams and self.streams[name].phase is Phase.OPEN
        return await (self.find(name) if is_open else await self.use(name)).watches()

    async def add_watch(self, name: str, **settings: Any) -> Watch:
        """Creates the stream if need be, so that a watch can see the first frame."""
        self.require_model()
        is_new = name not in self.streams and not self.is_saved(name)
        stream = self.open(name) if name in self.streams else self.open_for_client(name)
        try:
            return await stream.change(lambda each: each.add_watch(**settings))
        except InputError:
            is_unused = is_new and not (await stream.watches() or stream.inbox.source or stream.inbox.newest)
            if is_unused and self._holds(stream):
                await asyncio.shield(self._retire(stream))
            raise

    async def remove_watch(self, name: str, watch_id: int) -> bool:
        """False if there is no such watch."""
        stream = await self.use(name)
        if watch_id in stream.declared_ids:
            raise RefusalError(409, "declared", "The configuration file sets this watch. Remove it there.")
        # Reading comes first, since a change would open the stream, and the model may still be loading.
        return bool(await stream.watches()) and await stream.change(lambda each: each.remove_watch(watch_id))

    async def ask(self, name: str, question: Question) -> AsyncGenerator[Part, None]:
        """As `EngineStream.ask`: refusals come before the first item, which is ""."""
        outcome, ttft = "cancelled", None
        try:
            question = checked_question(question)
            self.require_model()
            with self._questions.take():
                async with contextlib.aclosing((await self.use(name)).ask(question)) as parts:
                    async for part in parts:
                        if ttft is None and part and not isinstance(part, Progress):
                            self.metrics.ttft.observe(ttft := time.monotonic() - question.arrived_at)
                        if isinstance(part, Answer):
                            outcome = "answered"
                            self.metrics.count_answer(part, ttft or 0)
                        yield part
        except Exception as error:
            outcome = (
                "failed" if RefusalError.of(error).code in ("internal_error", "worker_lost") else "refused"
            )
            raise
        finally:
            self.metrics.questions.labels(outcome).inc()

    async def search(self, name: str, kind: str, function: Search[Result]) -> tuple[ServedStream, Result]:
        """It takes a question's place. `kind` labels its time in the metrics."""
        arrived_at = time.monotonic()
        self.require_model()
        with self._questions.take():
            result = await (stream := await self.use(name)).search(function)
        self.metrics.search.labels(kind).observe(time.monotonic() - arrived_at)
        return stream, result

    async def readings(self) -> Readings:
        states = [stream.inbox.state for stream in self.streams.values()]
        destinations = self.alerts.readings()
        if self.model is None or self._is_stopping:
            return Readings(stream_states=states, destinations=destinations)
        engine, workers = await self._backend.stats(), self._backend.workers()
        memories = [stream.memory for stream in self.streams.values()]
        return Readings(
            is_ready=workers.ready > 0 and engine.busy_step_seconds < STUCK_STEP_SECONDS,
            engine=engine,
            workers=workers,
            stream_states=states,
            destinations=destinations,
            kv_bytes=sum(memory.kv_bytes for memory in memories),
            kv_usage_ratio=max((memory.memory_tokens / memory.budget for memory in memories), default=0),
            journal_bytes=sum(memory.journal.num_bytes for memory in memories),
            journal_seconds=max((memory.journal.seconds for memory in memories), default=0),
        )

    async def expire_if_idle(self, stream: ServedStream) -> None:
        def is_idle() -> bool:
            may_expire = self._holds(stream) and stream.name not in self._declared
            return may_expire and stream.idle_seconds > self._idle_seconds

        if is_idle():
            await stream.save_for_good()
        if is_idle() and stream.snapshot and stream.snapshot.is_behind:
            stream.touch()  # one that can't be saved stays
        elif is_idle():
            logger.info(
                "stream %s expired after %g s without frames or questions", stream.name, self._idle_seconds
            )
            await self._retire(stream)

    async def close(self) -> None:
        self._is_stopping = True
        for stream in list(self.streams.values()):
            self._retire(stream, Phase.STOPPED)
        await asyncio.gather(*self._closing)
        await self.alerts.close()
        await self._backend.stop()


def checked_question(question: Question) -> Question:
    if not question.text.strip():
        raise InputError("The question is empty.")
    if len(question.text) > (limit := limits.MAX_QUESTION_CHARACTERS):
        message = f"The question has {len(question.text):,} characters; the limit is {limit:,}."
        raise RefusalError(413, "too_large", message)
    checked_period(question.since, question.until)
    return dataclasses.replace(question, history=question.history[-limits.MAX_HISTORY_TURNS :])
