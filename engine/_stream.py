"""The public face of one stream: checks input on the caller's thread, and hands the work to the worker."""

import itertools
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any, Self

from longwatch.engine._answer.answer_stream import AnswerDraft, AnswerStream
from longwatch.engine._answer.decoding import answer, check_question
from longwatch.engine._answer.dialogue import Question, check_text
from longwatch.engine._base.errors import ClosedError
from longwatch.engine._base.options import SEGMENT_FRAMES
from longwatch.engine._base.steps import Result, Steps
from longwatch.engine._base.types import Alert, Answer, Exchange, Moment, Pixels, Watch
from longwatch.engine._ingest.checks import checked_frame, checked_time
from longwatch.engine._ingest.intake import Ingest
from longwatch.engine._memory.state import StreamState
from longwatch.engine._watches.watches import Watches
from longwatch.engine._worker import Job, Worker

CPU_BATCH_FRAMES = 4  # larger batches are no faster there, and would keep other streams waiting


class Stream:
    """One video's memory. Get it from `Engine.open_stream`. Any thread may call any method."""

    def __init__(self, engine: object, worker: Worker, state: StreamState) -> None:
        self._engine = engine  # its worker stops when it is collected
        self._worker = worker
        self._lock = threading.Lock()  # no job may slip in behind `close`
        watches = Watches(state)
        self._parts: tuple[StreamState, Ingest, Watches] | None = (state, Ingest(state, watches), watches)
        self._run(self._ingest.open())

    @property
    def memory_tokens(self) -> int:
        """Video tokens held in the fullest layer, the open segment included."""
        return self._state.memory.video_tokens

    @property
    def budget(self) -> int:
        return self._state.config.budget

    @property
    def kv_bytes(self) -> int:
        """The size of the keys and values of `memory_tokens`."""
        return self._state.memory.bytes_held

    @property
    def frames_ingested(self) -> int:
        return self._state.frames_ingested

    @property
    def seen_until(self) -> float | None:
        """The time of the newest frame taken in, or None before the first."""
        return self._state.seen_until

    @property
    def stage_seconds(self) -> dict[str, float]:
        """Time spent on vision, prefill, attention (a part of prefill), evict, watch and answer."""
        return dict(self._state.stopwatch.seconds)

    def add_frame(self, rgb: Pixels, time: float) -> None:
        """Take a uint8 (height, width, 3) frame seen at `time` seconds. Returns once it is in memory."""
        self.add_frames([(rgb, time)])

    def add_frames(self, frames: Iterable[tuple[Pixels, float]]) -> None:
        """Like `add_frame` for each (rgb, time), but in batches."""
        size = CPU_BATCH_FRAMES if self._state.model.decoder.device.type == "cpu" else SEGMENT_FRAMES
        checked = itertools.starmap(checked_frame, frames)
        while batch := list(itertools.islice(checked, size)):
            self._run(self._ingest.add_frames(batch))

    def add_text(self, text: str, time: float) -> None:
        """Put timed text, such as a subtitle, between the frames."""
        check_text("the text", text)
        token_ids = self._state.model.backbone.text.plain(f"\n{text}")
        self._run(self._ingest.add_text(token_ids, checked_time(time)))

    def close_segment(self) -> None:
        """Close the open segment early, so that at most `budget` tokens are held."""
        self._run(self._ingest.close_segment())

    def ask(
        self,
        question: str,
        max_tokens: int = 128,
        *,
        history: Sequence[Exchange] = (),
        prefill: str = "",
        remember: bool = True,
    ) -> Answer:
        """Answer from all that is in memory now.

        `history` holds earlier (question, answer) pairs; the oldest are dropped if they don't fit.
        The answer continues from `prefill`, which it doesn't repeat.
        With `remember`, the finished exchange guides what HERMES keeps from then on.
        """
        with self.ask_stream(
            question, max_tokens, history=history, prefill=prefill, remember=remember
        ) as pieces:
            return pieces.result()

    def ask_stream(
        self,
        question: str,
        max_tokens: int = 128,
        *,
        history: Sequence[Exchange] = (),
        prefill: str = "",
        remember: bool = True,
    ) -> AnswerStream:
        """Like `ask`, but returns at once with the answer on its way."""
        state = self._state
        draft = AnswerDraft(state.seen_until or 0.0)
        asked = Question(question, max_tokens, list(history), prefill, remember)
        check_question(state, asked)
        steps = state.stopwatch.steps("answer", answer(state, asked, draft))
        future = self._submit(Job(self, steps, is_question=True, is_urgent=lambda: not draft.pieces))
        return AnswerStream(
            draft, future, lambda: self._worker.interrupt(lambda job: job.future is future, CancelledError())
        )

    def timeline(self) -> list[Moment]:
        """What memory holds, oldest first."""
        return [record.moment for record in self._state.moments.records.values()]

    def thumbnail(self, moment_id: int) -> bytes | None:
        """A small JPEG of a moment, or None once it has left memory."""
        record = self._state.moments.records.get(moment_id)
        return record.thumbnail if record else None

    def forget(self) -> None:
        """Drop all that was seen. Watches stay, and time still can't go backwards."""
        self._run(self._ingest.forget())

    def add_watch(
        self, condition: str, *, threshold: float = 0.6, debounce: int = 1, cooldown: float = 10.0
    ) -> Watch:
        """Check a condition, such as "a dog appears", on every new frame. See `take_alerts`."""
        return self._watches.add(condition, threshold, debounce, cooldown)

    def remove_watch(self, watch_id: int) -> bool:
        """False if there is no such watch."""
        return self._watches.remove(watch_id)

    def watches(self) -> list[Watch]:
        return self._watches.current()

    def take_alerts(self) -> list[Alert]:
        """The alerts since the last call, at most the newest 64."""
        return self._watches.take_alerts()

    def close(self) -> None:
        """Free the memory. Work under way ends with `ClosedError`."""
        with self._lock:
            self._parts = None
            self._worker.interrupt(lambda job: job.owner is self, ClosedError("the stream is closed"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _state(self) -> StreamState:
        return self._open_parts()[0]

    @property
    def _ingest(self) -> Ingest:
        return self._open_parts()[1]

    @property
    def _watches(self) -> Watches:
        return self._open_parts()[2]

    def _open_parts(self) -> tuple[StreamState, Ingest, Watches]:
        if (parts := self._parts) is None:
            raise ClosedError("the stream is closed")
        return parts

    def _submit(self, job: Job) -> Future[Any]:
        with self._lock:
            self._open_parts()
            return self._worker.submit(job)

    def _run(self, steps: Steps[Result]) -> Result:
        result: Result = self._submit(Job(self, steps)).result()
        return result
