"""A frame's way into memory: vision encoder, decoder, open segment, and eviction when that closes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from longwatch.engine._backbones.features import Features
from longwatch.engine._base.errors import CapacityError, InputError
from longwatch.engine._base.steps import Steps
from longwatch.engine._base.types import Frame
from longwatch.engine._ingest.prefill import prefill, prefill_changes
from longwatch.engine._memory.buffers import NO_ORIGIN, Cursor
from longwatch.engine._memory.present import Present
from longwatch.engine._memory.state import StreamState
from longwatch.engine._model.tokens import Tokens
from longwatch.engine._policies.lookup import POLICIES
from longwatch.engine._watches.watches import Watches


@dataclass(frozen=True)
class _Unit:
    """Tokens that enter together and share a moment."""

    tokens: Tokens
    time: float
    frames: Sequence[Frame] = ()
    features: Features | None = None


@dataclass(frozen=True)
class _Lone:
    """The first frame of a pair. It is in memory doubled, until its partner comes and replaces it."""

    frame: Frame
    cursor: Cursor  # from before it


class Ingest:
    def __init__(self, state: StreamState, watches: Watches) -> None:
        self._watches = watches
        self._state = state
        self._memory = state.memory
        self._backbone = state.model.backbone
        self._policy = POLICIES[state.config.policy]() if state.plan.is_bounded else None
        self._lone: _Lone | None = None
        self._newest_features: Features | None = None
        self.eye = self._backbone.open_eye()

    def open(self) -> Steps[None]:
        tokens = self._backbone.text_tokens(self._state.model.opening)
        positions, count = tokens.positions(0), len(tokens)
        layers = yield from prefill(self._state, [tokens], positions, visible=0)
        self._memory.write(0, layers, positions, torch.full((count,), NO_ORIGIN))
        self._memory.clear()
        yield from self._settle()

    def forget(self) -> Steps[None]:
        state = self._state
        yield from state.gate.until_unread()
        self._memory.clear()
        state.moments.records = {}
        state.present = state.last_exchange = state.seen_until = None
        self._lone = self._newest_features = None
        self.eye = self._backbone.open_eye()
        self._watches.forget()
        yield from self._settle()

    def add_frames(self, frames: Sequence[Frame]) -> Steps[None]:
        """Runs on the caller's thread, so that a batch that starts before these steps can take the frames."""
        eye = self._backbone.shared_eye
        tickets = eye.expect([frame.rgb for frame in frames]) if eye else []

        def steps() -> Steps[None]:
            try:
                yield from self._add_frames(frames)
            finally:
                tickets.clear()  # an error's traceback would keep them

        return steps()

    def _add_frames(self, frames: Sequence[Frame]) -> Steps[None]:
        state, size = self._state, self._backbone.frames_per_unit
        self._check_order([frame.time for frame in frames])
        yield from self._settle()  # finishes an eviction that failed
        frames = [self._lone.frame, *frames] if self._lone else frames
        run: list[_Unit] = []  # prefilled together
        for start in range(0, len(frames), size):
            group = frames[start : start + size]
            features = yield from state.stopwatch.steps("vision", self.eye([frame.rgb for frame in group]))
            before = run[-1].features if run else self._newest_features
            same = None if before is None else self._backbone.same_tokens(features, before)
            if features is before or same is not None:  # both build on the frame before
                yield from self._commit(run)
                run = []
            if features is before:
                self._count(group)
                yield from self._watches.check(group[-1])
                continue
            tokens = self._backbone.wrap(features, [frame.time for frame in group])
            run.append(_Unit(tokens, group[-1].time, group, features))
            if same is not None or self._must_commit(run):
                yield from self._commit(run, same)
                run = []
        yield from self._commit(run)

    def add_text(self, token_ids: list[int], time: float) -> Steps[None]:
        self._check_order([time])
        self._lone = None
        yield from self._settle()
        size = self._state.plan.unit_tokens
        for start in range(0, len(token_ids), size):
            yield from self._commit(
                [_Unit(self._backbone.text_tokens(token_ids[start : start + size]), time)]
            )
        self._state.latest_time = time

    def close_segment(self) -> Steps[None]:
        state, memory = self._state, self._memory
        self._lone = None
        if not memory.cursor.segment_tokens:
            return
        if state.encoding.has_sink and memory.sink is None:
            memory.freeze_sink()
        yield from state.stopwatch.steps("evict", self._evict())
        next_position = (
            memory.prompt_tokens if state.encoding.reuses_positions else memory.cursor.next_position
        )
        memory.cursor = replace(
            memory.cursor, next_position=next_position, segment_frames=0, segment_tokens=0
        )
        memory.block_start = memory.cursor.length

    def _check_order(self, times: list[float]) -> None:
        for earlier, time in zip([self._state.latest_time, *times], times, strict=False):
            if time < earlier:
                raise InputError(
                    f"time {time:g} s is before the stream's {earlier:g} s: time can't go backwards"
                )

    def _place(self, run: Sequence[_Unit]) -> tuple[list[Cursor], Tensor]:
        """The cursor before each unit and after the last, and every token's position."""
        cursors, positions = [self._lone.cursor if self._lone else self._memory.cursor], []
        for unit in run:
            cursor, tokens = cursors[-1], unit.tokens
            positions.append(tokens.positions(cursor.next_position, video_start=self._memory.prompt_tokens))
            after = Cursor(
                length=cursor.length + len(tokens),
                next_position=cursor.next_position + tokens.advance,
                end_position=max(cursor.end_position, int(positions[-1].max()) + 1),
                segment_frames=cursor.segment_frames + (self._backbone.frames_per_unit if unit.frames else 0),
                segment_tokens=cursor.segment_tokens + max(len(tokens), tokens.advance),
            )
            cursors.append(after)
        return cursors, torch.cat(positions, 1)

    def _must_commit(self, run: Sequence[_Unit]) -> bool:
        after = self._place(run)[0][-1]
        return bool(self._watches) or self._fills_sink(after) or self._fills_segment(after)

    def _fills_sink(self, cursor: Cursor) -> bool:
        is_open = self._state.encoding.has_sink and self._memory.sink is None
        return is_open and cursor.segment_frames >= self._state.config.sink_frames

    def _fills_segment(self, cursor: Cursor) -> bool:
        return self._state.plan.is_segment_full(cursor.segment_frames, cursor.segment_tokens)

    def _commit(self, run: Sequence[_Unit], same: Tensor | None = None) -> Steps[None]:
        """Prefill the run and put it in memory, all or nothing. `same` is from `Backbone.same_tokens`."""
        if not run:
            return
        state, memory = self._state, self._memory
        cursors, positions = self._place(run)
        # APE's positions never run out, so its slots have a bound of their own.
        if (
            cursors[-1].end_position > state.plan.last_video_position
            or cursors[-1].length > state.plan.max_slots
        ):
            raise CapacityError(
                f"policy 'none' is full at {memory.video_tokens} tokens, with this model's "
                f"{state.plan.position_limit} positions: use a bounded policy, or fewer frames"
            )
        parts, visible = [unit.tokens for unit in run], cursors[0].length
        # A segment's first frame is always whole, so nothing is handed on for more than a segment.
        if same is not None and state.present is not None and memory.cursor.segment_frames:
            steps = prefill_changes(state, parts[0], positions, visible, state.present, same)
        else:
            steps = prefill(state, parts, positions, visible)
        layers = yield from state.stopwatch.steps("prefill", steps)
        if self._lone:
            yield from state.gate.until_unread()
        first_id = state.moments.next_id - (1 if self._lone else 0)  # a pair takes its lone frame's id
        sizes = torch.tensor([len(unit.tokens) for unit in run])
        origins = torch.arange(first_id, first_id + len(run)).repeat_interleave(sizes)
        memory.write(cursors[0].length, layers, positions, origins)
        memory.cursor = cursors[-1]
        if self._lone:
            state.frames_ingested -= 1
            state.moments.reopen_newest()
        for unit in run:
            self._record(unit)
        last = run[-1]
        self._newest_features = last.features
        is_lone = 0 < len(last.frames) < self._backbone.frames_per_unit
        self._lone = _Lone(last.frames[0], cursors[-2]) if is_lone else None
        if last.frames:
            offsets = last.tokens.positions(-last.tokens.advance, video_start=memory.prompt_tokens)
            state.present = Present.of(int(origins[-1]), layers, offsets, last.tokens.is_anchored)
            yield from self._watches.check(last.frames[-1])
        yield from self._settle()

    def _record(self, unit: _Unit) -> None:
        content = (unit.features or unit.tokens).embeddings
        signature = self._policy.signature(content) if self._policy else None
        self._state.moments.add(
            unit.time, len(unit.tokens), unit.frames[0].rgb if unit.frames else None, signature
        )
        self._count(unit.frames)

    def _count(self, frames: Sequence[Frame]) -> None:
        if frames:
            self._state.frames_ingested += len(frames)
            self._state.seen_until = self._state.latest_time = frames[-1].time

    def _settle(self) -> Steps[None]:
        if self._lone is None:
            if self._fills_sink(self._memory.cursor):
                self._memory.freeze_sink()
            if self._fills_segment(self._memory.cursor):
                yield from self.close_segment()

    def _evict(self) -> Steps[None]:
        state, memory = self._state, self._memory
        if self._policy is None:
            return
        is_over_budget = memory.video_tokens > state.config.budget
        if is_over_budget:
            selection = yield from self._policy.select(state, state.config.budget)
            yield from state.gate.until_unread()
            memory.evict(*selection)
            state.moments.recount(memory.origins[:, memory.video])
            self._newest_features = None  # a still scene must enter again, in case its frame was evicted
        end_position = max(memory.cursor.end_position, memory.cursor.next_position)
        if state.plan.needs_reindex(end_position) or (is_over_budget and state.plan.reindexes_eagerly):
            yield from state.gate.until_unread()
            memory.reindex()
