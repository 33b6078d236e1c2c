"""The public face of one stream: checks input on the caller's thread, and hands the work to the worker."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

from longwatch.engine._answer import AnswerDraft, AnswerStream, answer, check_question, find_words
from longwatch.engine._base import (
    DEFAULT_COOLDOWN,
    DEFAULT_DEBOUNCE,
    DEFAULT_THRESHOLD,
    SEGMENT_FRAMES,
    Alert,
    Answer,
    Changes,
    ClosedError,
    Condition,
    Digests,
    EngineConfig,
    Event,
    Exchange,
    InputError,
    JournalStats,
    Moment,
    Pixels,
    Result,
    Sighting,
    Steps,
    Watch,
    WatchProgress,
    checked_period,
    checked_watch,
    in_one_step,
    write_atomically,
)
from longwatch.engine._ingest import Ingest, checked_cue, checked_frame
from longwatch.engine._journal import Index, Journal, Looker, Search, caption_ahead, decoded, events
from longwatch.engine._memory import Policy, StreamState, make_thumbnail
from longwatch.engine._reading import Question, check_text
from longwatch.engine._snapshots import Saving, Snapshot, StateDict, with_checksum
from longwatch.engine._watches import Watches
from longwatch.engine._wording import as_thing
from longwatch.engine._worker import Job, Worker

CPU_BATCH_FRAMES = 4  # larger batches are no faster there, and would keep other streams waiting
MAX_SEARCH_CHARACTERS = 200


class _Parts(NamedTuple):
    state: StreamState
    ingest: Ingest
    watches: Watches
    journal: Journal


class Stream:
    """One video's memory. Get it from `Engine.open_stream`. Any thread may call any method."""

    def __init__(
        self,
        engine: object,
        worker: Worker,
        state: StreamState,
        index: Index | None = None,
        saved: Snapshot | None = None,
    ) -> None:
        self._engine = engine  # its worker stops when it is collected
        self._worker = worker
        self._lock = threading.Lock()  # no job may slip in behind `close`
        watches = Watches(journal := Journal(state, index))
        self._parts: _Parts | None = _Parts(state, Ingest(state, watches, journal), watches, journal)
        self._is_captioning = False
        self._run(self._ingest.open() if saved is None else self._load_state_dict(saved))

    @property
    def config(self) -> EngineConfig:
        """Its options, which may differ from the engine's."""
        return self._state.config

    @property
    def policy(self) -> Policy:
        return self._state.policy

    @property
    def note(self) -> dict[str, Any]:
        """The caller's own JSON values, which are saved and restored with the stream."""
        return self._state.note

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
    def latest_time(self) -> float:
        """No frame or text may be earlier than this, even after `forget`."""
        return self._state.latest_time

    @property
    def journal(self) -> JournalStats:
        return self._journal.stats()

    @property
    def stage_seconds(self) -> dict[str, float]:
        """Time spent on index, vision, prefill (with attention), evict, watch, answer and caption."""
        return dict(self._state.stopwatch.seconds)

    def add_frame(self, rgb: Pixels, time: float) -> None:
        """Take a uint8 (height, width, 3) frame seen at `time` seconds. Returns once it is in memory."""
        self.add_frames([(rgb, time)])

    def add_frames(self, frames: Iterable[tuple[Pixels, float]]) -> None:
        """Like `add_frame` for each (rgb, time), but in batches."""
        size = CPU_BATCH_FRAMES if self._state.model.decoder.device.type == "cpu" else SEGMENT_FRAMES
        checked = itertools.starmap(checked_frame, frames)
        while batch := list(itertools.islice(checked, size)):
            self._run_frames(self._ingest.add_frames(batch))

    def add_newest(self, fetch: Callable[[], Sequence[tuple[Pixels, float]]]) -> bool:
        """For live video: wait for the model, then take the (rgb, time) frames that `fetch` returns, if any.

        The last enters both memories. Any before it, which came while the model was busy, are for the
        journal, if it is on, and its watches. `fetch` runs on the model's thread: it must be quick, and
        must not wait for the engine.
        """

        def steps(ingest: Ingest) -> Steps[bool]:
            if frames := [checked_frame(*frame) for frame in fetch()]:
                yield from ingest.add_frames(frames[-1:], skipped=frames[:-1])
            return bool(frames)

        return self._run_frames(steps(self._ingest))

    def add_text(self, text: str, time: float) -> None:
        """Put timed text, such as a subtitle, between the frames. The journal keeps it as a subtitle."""
        check_text("the text", text)
        token_ids = self._state.model.backbone.text.plain(f"\n{text}")
        self._run(self._ingest.add_text(token_ids, checked_cue(text, time, time)))

    def set_subtitles(self, subtitles: Iterable[tuple[str, float, float]]) -> None:
        """The journal's subtitles become these (text, start, end), in any order. The model reads none."""
        journal, cues = self._journal, list(itertools.starmap(checked_cue, subtitles))
        self._run(in_one_step(lambda: journal.hear(cues, replace=True)))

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
        scope: str = "auto",
        since: float | None = None,
        until: float | None = None,
        instructions: str = "",
    ) -> Answer:
        """Answer from all that is in memory now.

        `history` holds earlier (question, answer) pairs; the oldest are dropped if they don't fit.
        The answer continues from `prefill`, which it doesn't repeat.
        With `remember`, the finished exchange may guide what the policy keeps, as it does HERMES.
        `scope` is auto, now (the newest frame), past (the journal) or memory (the KV memory alone).
        `since` and `until` bound the past that the journal searches.
        `instructions` is a system prompt. The model reads its first sentences; scope and subject stay.
        """
        with self.ask_stream(
            question,
            max_tokens,
            history=history,
            prefill=prefill,
            remember=remember,
            scope=scope,
            since=since,
            until=until,
            instructions=instructions,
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
        scope: str = "auto",
        since: float | None = None,
        until: float | None = None,
        instructions: str = "",
    ) -> AnswerStream:
        """Like `ask`, but returns at once with the answer on its way."""
        state = self._state
        asked = Question(
            question, max_tokens, list(history), prefill, remember, scope, since, until, instructions
        )
        token_ids, max_tokens, seen_until = check_question(state, asked)
        draft = AnswerDraft(seen_until, max_tokens, len(token_ids))
        steps = state.stopwatch.steps("answer", answer(self._journal, asked, draft))
        future = self._submit(Job(self, steps, is_question=True, is_urgent=lambda: draft.is_urgent))
        return AnswerStream(draft, future, lambda: self._cancel(future))

    def find(
        self,
        text: str,
        since: float | None = None,
        until: float | None = None,
        *,
        on_look: Callable[[], object] = lambda: None,
    ) -> list[Sighting]:
        """Each visit of a thing, such as "a dog", or of some words on a screen or in subtitles, oldest first.

        `on_look` is called on the model's thread for each frame looked at. It can end the search by raising.
        """
        check_text("the text", text, MAX_SEARCH_CHARACTERS)
        looker, period = self._looker(on_look), checked_period(since, until)

        def steps() -> Steps[list[Sighting]]:
            sightings, may_be_a_thing = yield from find_words(looker.journal, text, *period)
            if may_be_a_thing:
                visits = yield from Search(looker, as_thing(text), *period).visits()
                sightings += [visit.within(*period).sighting for visit in visits]
            return sorted(sightings, key=lambda each: each.start)

        return self._search(steps())

    def events(
        self,
        since: float | None = None,
        until: float | None = None,
        *,
        on_look: Callable[[], object] = lambda: None,
    ) -> list[Event]:
        """What happened, oldest first. Captions that idle time has not made yet are made now."""
        return self._search(events(self._looker(on_look), *checked_period(since, until)))

    def picture(self, moment_id: int) -> bytes | None:
        """A JPEG of a moment at the largest size kept, or None once it has left both memories."""
        if keyframe := self._journal.get(moment_id):
            return keyframe.picture
        thumbnail, time = self.thumbnail(moment_id), self.time_of(moment_id)
        standing_for_it = self._journal.between(time, time) if thumbnail and time is not None else []
        return standing_for_it[0].picture if standing_for_it else thumbnail

    def moment_at(self, time: float) -> int | None:
        """The id of the journal's keyframe that stands for this time, if there is one."""
        keyframe = self._journal.at(time) if self._journal.keyframes else None
        return keyframe.id if keyframe else None

    def time_of(self, moment_id: int) -> float | None:
        """None once the moment has left both memories."""
        if keyframe := self._journal.get(moment_id):
            return keyframe.start
        record = self._state.moments.records.get(moment_id)
        return record.moment.time if record else None

    def timeline(self) -> list[Moment]:
        """What the KV memory holds, oldest first."""
        return [record.moment for record in self._state.moments.records.values()]

    def thumbnail(self, moment_id: int) -> bytes | None:
        """A small JPEG of a moment, or None once it has left both memories."""
        if (record := self._state.moments.records.get(moment_id)) and record.thumbnail:
            return record.thumbnail
        keyframe = self._journal.get(moment_id)
        return make_thumbnail(decoded(keyframe.picture)) if keyframe else None

    def forget(self) -> None:
        """Drop all that was seen. Watches stay, and time still can't go backwards."""
        self._run(self._ingest.forget())

    def add_watch(
        self,
        condition: str,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        debounce: int = DEFAULT_DEBOUNCE,
        cooldown: float = DEFAULT_COOLDOWN,
        zone: Sequence[float] | None = None,
    ) -> Watch:
        """Check a condition, such as "a dog appears", on every new frame. See `take_alerts`.

        `zone` is the left, top, right and bottom of the part to look at, from 0 to 1.
        """
        return self._watches.add(checked_watch(condition, threshold, debounce, cooldown, zone))

    def remove_watch(self, watch_id: int) -> bool:
        """False if there is no such watch."""
        return self._watches.remove(watch_id)

    def watches(self) -> list[Watch]:
        return self._watches.current()

    def take_alerts(self) -> list[Alert]:
        """The alerts since the last call, at most the newest 64."""
        return self._watches.take_alerts()

    def save(self, target: str | os.PathLike[str] | BinaryIO) -> None:
        """Write the whole memory, for `Engine.restore`. A path is replaced only once all is written."""
        saving = Saving(self._worker.wake)
        copied = self._submit(Job(self, saving.copy(self._state_dict), is_brief=True))
        try:
            pieces = with_checksum(saving.take(copied))
            if isinstance(target, str | os.PathLike):
                write_atomically(Path(target), pieces)
            else:
                for piece in pieces:
                    target.write(piece)
        finally:
            self._cancel(copied)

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
        return self._open_parts().state

    @property
    def _ingest(self) -> Ingest:
        return self._open_parts().ingest

    @property
    def _watches(self) -> Watches:
        return self._open_parts().watches

    @property
    def _journal(self) -> Journal:
        return self._open_parts().journal

    def _open_parts(self) -> _Parts:
        if (parts := self._parts) is None:
            raise ClosedError("the stream is closed")
        return parts

    def _state_dict(self) -> StateDict:
        return self._state.state_dict() | self._watches.state_dict() | self._journal.state_dict()

    def _load_state_dict(self, saved: Snapshot) -> Steps[None]:
        yield from self._state.load_state_dict(saved)
        self._watches.load_state_dict(saved)
        yield from self._journal.load_state_dict(saved)
        yield from self._ingest.inputs.rebuild(saved)

    def _changes_since(self, known: Digests) -> Changes | None:
        """For the server, which saves a stream between its whole snapshots."""
        steps = self._ingest.inputs.changes_since(known, self._state_dict)
        changes: Changes | None = self._submit(Job(self, steps, is_brief=True)).result()
        return changes

    def _add_live(
        self, fetch: Callable[[], Sequence[tuple[Pixels, float]]], is_ageing: Condition = lambda: False
    ) -> bool:
        """For the server: like `add_newest`, but in a bounded time, however much the watches cost.

        They go on in later calls, which may then fetch nothing, so call again while they are behind.
        While `is_ageing`, which says that nothing newer replaces the frame, it goes before other streams'.
        """
        worker = self._worker
        steps = self._ingest.add_live(
            lambda: [checked_frame(*frame) for frame in fetch()], is_ageing, lambda: worker.num_ingesting
        )
        return self._run_frames(steps, is_ageing)

    def _watch_progress(self) -> WatchProgress:
        backlog = self._ingest.backlog
        return WatchProgress(bool(backlog), backlog.num_unchecked, self._watches.yet_to_judge())

    def _cancel(self, future: Future[Any]) -> None:
        self._worker.interrupt(lambda job: job.future is future, CancelledError())

    def _submit(self, job: Job) -> Future[Any]:
        with self._lock:
            self._open_parts()
            return self._worker.submit(job)

    def _run(self, steps: Steps[Result]) -> Result:
        result: Result = self._submit(Job(self, steps)).result()
        return result

    def _run_frames(self, steps: Steps[Result], is_ageing: Condition | None = None) -> Result:
        starts_early = self._state.model.backbone.shared_eye is not None
        job = Job(self, steps, starts_early=starts_early, is_ageing=is_ageing)
        result: Result = self._submit(job).result()
        if self._journal.can_answer and not self._is_captioning:
            self._is_captioning = True
            captioning = self._submit(
                Job(self, self._on_journal("caption", caption_ahead(self._journal)), is_idle=True)
            )
            captioning.add_done_callback(lambda _: setattr(self, "_is_captioning", False))
        return result

    def _on_journal(self, stage: str, steps: Steps[Result]) -> Steps[Result]:
        return self._state.stopwatch.steps(stage, self._journal.unless_forgotten(steps))

    def _looker(self, on_look: Callable[[], object]) -> Looker:
        if self._journal.index is None:
            raise InputError("this stream has no journal to search: journal_mb is 0, or the index is missing")
        return Looker(self._journal, on_look)

    def _search(self, steps: Steps[Result]) -> Result:
        future = self._submit(Job(self, self._on_journal("answer", steps), is_question=True))
        try:
            result: Result = future.result()
            return result
        finally:
            self._cancel(future)  # Ctrl-C
