"""Frames and text through the vision encoder and the decoder, into the open segment."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._base import Condition, Frame, InputError, Steps
from longwatch.engine._ingest.backlog import Backlog
from longwatch.engine._ingest.batch import Batch, Unit
from longwatch.engine._ingest.inputs import Inputs
from longwatch.engine._ingest.prefill import prefill, prefill_changes
from longwatch.engine._ingest.segments import close_segment, fills_sink
from longwatch.engine._journal import Glimpse, Journal, differs, sketch_of
from longwatch.engine._memory import NO_ORIGIN, Cursor, Present, Record, StreamState
from longwatch.engine._model import Projection
from longwatch.engine._transcript import Cue
from longwatch.engine._watches import Watches

# In one job, or a slow machine would fall ever further behind.
MAX_SKIPPED_KEYFRAMES, LEAST_SKIPPED_KEYFRAMES = 8, 3
INDEX_SECONDS = 2.0  # for skipped frames; live streams share it between two frames of each
# Live watches get the first straight after a frame. If that isn't enough, they get a job of their own.
BRIEF_WATCH_SECONDS, WATCH_SECONDS = 1.0, 3.0
ALIKE, MAX_ALIKE_SECONDS = 0.97, 3.0  # cosine of two index vectors


class _Lone(NamedTuple):
    """The first frame of a pair. It is in memory doubled, until its partner comes and replaces it."""

    frame: Frame
    cursor: Cursor  # from before it
    moment_id: int


class Ingest:
    """Each method is a job for the worker, which runs one of a stream's at a time."""

    def __init__(self, state: StreamState, watches: Watches, journal: Journal) -> None:
        self._state = state
        self._watches = watches
        self._journal = journal
        self._memory = state.memory
        self._backbone = state.model.backbone
        self._lone: _Lone | None = None
        self.open_eye = self._backbone.open_eye  # a benchmark may put its cache of features here
        self.eye = self.open_eye()
        self.inputs = Inputs(state)
        # Then a frame that the keyframe stands for differs only by noise and light, and needs no encoding.
        self._has_seen_keyframe = False
        self._entered: tuple[float, Tensor | None] = 0, None  # the newest moment's time and index vector
        self.backlog = Backlog(watches)
        self._has_live_frame = False  # the job under way, or else the last one

    def open(self) -> Steps[None]:
        tokens = self._backbone.text_tokens(self._state.model.opening)
        positions = tokens.positions(0)
        layers = yield from prefill(self._state, [tokens], positions, visible=0)
        self._memory.write(0, layers, positions, torch.full((len(tokens),), NO_ORIGIN))
        self._memory.clear()
        yield from self._settle()

    def add_frames(self, frames: Sequence[Frame], skipped: Sequence[Frame] = ()) -> Steps[None]:
        yield from self.backlog.work(math.inf)
        self._has_live_frame = False
        yield from self._add(frames, skipped, lambda: math.inf)

    def add_live(
        self, fetch: Callable[[], Sequence[Frame]], is_ageing: Condition, num_streams: Callable[[], int]
    ) -> Steps[bool]:
        """Whether it took a frame. Watches that are behind get every other job, unless a frame ages."""
        is_watches_turn = self.backlog and self._has_live_frame and not is_ageing()
        frames = () if is_watches_turn else fetch()
        self._has_live_frame = bool(frames)
        if frames:
            yield from self._add(frames[-1:], frames[:-1], lambda: INDEX_SECONDS / num_streams())
        yield from self.backlog.work(BRIEF_WATCH_SECONDS if frames else WATCH_SECONDS)
        return bool(frames)

    def _add(
        self, frames: Sequence[Frame], skipped: Sequence[Frame], index_seconds: Callable[[], float]
    ) -> Steps[None]:
        self._check_order([frame.time for frame in (*skipped, *frames)])
        shared = self._backbone.shared_eye
        tickets = shared.expect([frame.rgb for frame in frames]) if shared else []
        try:
            yield None  # other streams' frames can now join these in the vision encoder
            yield from self._settle()  # finishes an eviction that failed
            yield from self._note_skipped(skipped, index_seconds)
            yield from self._see([self._lone.frame, *frames] if self._lone else frames)
        finally:
            tickets.clear()  # an error's traceback would keep them

    def add_text(self, token_ids: list[int], cue: Cue) -> Steps[None]:
        self._check_order([time := cue.start])
        self._lone = None
        yield from self._settle()
        size = self._state.plan.unit_tokens
        for start in range(0, len(token_ids), size):
            batch = self._new_batch()
            batch.add(Unit(self._backbone.text_tokens(token_ids[start : start + size]), time))
            yield from self._enter(batch)
        self._state.latest_time = time
        self._journal.hear([cue])

    def close_segment(self) -> Steps[None]:
        self._lone = None
        yield from close_segment(self._state)

    def forget(self) -> Steps[None]:
        yield from self._state.gate.until_unread()
        self._state.forget()
        self._watches.forget()
        self.backlog.forget()
        self._journal.forget()
        self._lone, self.eye = None, self.open_eye()
        self.inputs.forget()
        yield from self._settle()

    def _check_order(self, times: list[float]) -> None:
        for earlier, time in zip([self._state.latest_time, *times], times, strict=False):
            if time < earlier:
                raise InputError(
                    f"time {time:g} s is before the stream's {earlier:g} s: time can't go backwards"
                )

    @property
    def _may_skip_frames(self) -> bool:
        return self._backbone.placement.reuse_patches and self._backbone.frames_per_unit == 1

    def _glance(self, frames: Sequence[Frame]) -> Steps[list[Glimpse | None]]:
        glimpses = yield from self._state.stopwatch.steps("index", self._journal.glance(frames))
        self._has_seen_keyframe &= not any(glimpses)
        if any(glimpse and glimpse.is_new_scene for glimpse in glimpses):
            self.eye = self.open_eye()  # reused patches would go on describing what has left
        return glimpses

    def _note_skipped(self, frames: Sequence[Frame], seconds: Callable[[], float]) -> Steps[None]:
        """The first change after a still spell is always taken, and of a busy scene an even share."""
        if not self._journal.index:
            return
        num_changes = yield from _count_changes(frames)
        spent, next_due = self._state.stopwatch.seconds, 0
        for at, frame in enumerate(frames):
            if at >= next_due or self._journal.stands_for(frame):
                before = spent["index"]
                glimpses = yield from self._glance([frame])
                self._journal.note([frame], glimpses, None, None)
                self._state.latest_time = frame.time
                if any(glimpses):
                    affordable = max(seconds() / (spent["index"] - before), LEAST_SKIPPED_KEYFRAMES)
                    next_due = at + math.ceil(num_changes / min(affordable, MAX_SKIPPED_KEYFRAMES))
                yield from self._watch(frame, is_skipped=True)
                yield None

    def _watch(self, frame: Frame, is_skipped: bool = False) -> Steps[None]:
        if self._has_live_frame:
            self.backlog.add(frame)
        else:
            yield from self._watches.check(frame, is_skipped)

    def _see(self, frames: Sequence[Frame]) -> Steps[None]:
        state, size, batch = self._state, self._backbone.frames_per_unit, self._new_batch()
        for start in range(0, len(frames), size):
            group = frames[start : start + size]
            unseen = group[bool(self._lone) :]
            glimpses = yield from self._glance(unseen)
            before = batch.units[-1].features if batch.units else state.newest_features
            features, is_alike = before, before and self._is_much_the_same(group[-1], glimpses)
            if is_alike and not self._watches:
                features = None  # few such frames are ever looked at, and a look encodes what it must
            elif features is None or not (glimpses and self._has_seen_keyframe):
                features = yield from state.stopwatch.steps("vision", self.eye([each.rgb for each in group]))
            if features is None or features is before or is_alike:
                batch = yield from self._enter(batch)
                self._count(group)
                self._journal.note(group, glimpses, None, features)
                self._has_seen_keyframe = self._may_skip_frames and features is before
                yield from self._watch(group[-1])
                continue
            # A segment's first frame is always whole, so nothing is handed on for more than a segment.
            may_build = batch.cursors[-1].segment_frames > 0
            same = self._backbone.same_tokens(features, before) if before and may_build else None
            if same is not None:
                batch = yield from self._enter(batch)
            tokens = self._backbone.wrap(features, [frame.time for frame in group])
            batch.add(Unit(tokens, group[-1].time, group, features, same, glimpses))
            end = batch.cursors[-1]
            is_awaited = same is not None or self._watches or glimpses  # the next frame builds on this one
            if is_awaited or fills_sink(state, end) or state.plan.is_segment_full(end):
                batch = yield from self._enter(batch)
        yield from self._enter(batch)

    def _is_much_the_same(self, frame: Frame, glimpses: Sequence[Glimpse | None]) -> bool:
        """As the newest in the KV memory. Then only the journal takes it, and its prefill is saved."""
        (time, vector), glimpse = self._entered, glimpses[-1] if glimpses else None
        if not self._may_skip_frames or vector is None or glimpse is None or glimpse.screen:
            return False
        return frame.time - time <= MAX_ALIKE_SECONDS and float(glimpse.vectors[0] @ vector) >= ALIKE

    def _new_batch(self) -> Batch:
        start = self._lone.cursor if self._lone else self._memory.cursor
        return Batch(start, self._backbone.frames_per_unit, self._memory.prompt_tokens)

    def _enter(self, batch: Batch) -> Steps[Batch]:
        """Take a batch from its tokens to memory, and return an empty one to follow it."""
        if batch.units:
            self._state.plan.check_room(batch.cursors[-1])
            layers = yield from self._state.stopwatch.steps("prefill", self._prefill(batch))
            if self._lone:
                yield from self._state.gate.until_unread()
            self._commit(batch, layers)
            if (last := batch.units[-1]).frames:
                moment_id = next(reversed(self._state.moments.records))
                self._journal.note(last.frames, last.glimpses, moment_id, last.features)
                self._has_seen_keyframe = self._may_skip_frames
                self._entered = last.time, self._journal.keyframes[-1].vector if last.glimpses else None
                yield from self._watch(last.frames[-1])
            yield from self._settle()
        return self._new_batch()

    def _prefill(self, batch: Batch) -> Steps[list[Projection]]:
        state, first = self._state, batch.units[0]
        positions, visible = torch.cat(batch.positions, 1), batch.cursors[0].length
        if first.same is not None and state.present is not None:
            return prefill_changes(state, first.tokens, positions, visible, state.present, first.same)
        return prefill(state, [unit.tokens for unit in batch.units], positions, visible)

    def _commit(self, batch: Batch, layers: list[Projection]) -> None:
        """Make a prefilled batch a part of memory, in one step, so that no question sees half of it."""
        state, last = self._state, batch.units[-1]
        ids = itertools.chain(
            [self._lone.moment_id] if self._lone else [], itertools.count(state.moments.next_id)
        )
        records = [self._record(moment_id, unit) for unit, moment_id in zip(batch.units, ids, strict=False)]
        origins = torch.cat([torch.full((record.tokens,), record.moment.id) for record in records])
        self._memory.write(batch.cursors[0].length, layers, torch.cat(batch.positions, 1), origins)
        self._memory.cursor = batch.cursors[-1]
        for record in records:
            state.moments.add(record)
        self.inputs.keep(records, [unit.tokens for unit in batch.units])
        self._count([frame for unit in batch.units for frame in unit.frames][bool(self._lone) :])
        state.newest_features, last_id = last.features, records[-1].moment.id
        is_lone = 0 < len(last.frames) < self._backbone.frames_per_unit
        self._lone = _Lone(last.frames[0], batch.cursors[-2], last_id) if is_lone else None
        if last.frames:
            offsets = last.tokens.positions(-last.tokens.advance, self._memory.prompt_tokens)
            state.present = Present.of(last_id, layers, offsets, last.tokens.is_anchored)

    def _record(self, moment_id: int, unit: Unit) -> Record:
        signature = self._state.policy.signature((unit.features or unit.tokens).embeddings.clone())
        picture = unit.frames[0].rgb if unit.frames else None
        return Record.of(moment_id, unit.time, len(unit.tokens), picture, signature)

    def _count(self, frames: Sequence[Frame]) -> None:
        if frames:
            self._state.frames_ingested += len(frames)
            self._state.seen_until = self._state.latest_time = frames[-1].time

    def _settle(self) -> Steps[None]:
        """Fix the sink and close the segment, if they are full and no frame waits for its partner."""
        if self._lone is None:
            if fills_sink(self._state, self._memory.cursor):
                self._memory.freeze_sink()
            if self._state.plan.is_segment_full(self._memory.cursor):
                yield from close_segment(self._state)


def _count_changes(frames: Sequence[Frame]) -> Steps[int]:
    """The first frame is one."""
    count, last = 0, None
    for frame in frames:
        if differs(sketch := sketch_of(frame.rgb), last):
            count, last = count + 1, sketch
        yield None
    return count
