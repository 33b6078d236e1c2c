"""The end of a segment: the sink is fixed, the policy evicts, and positions are closed up."""

from collections.abc import Generator
from dataclasses import replace

from longwatch.engine._base import InputError, Steps
from longwatch.engine._memory import Cursor, MemoryView, Selection, StreamState


def fills_sink(state: StreamState, cursor: Cursor) -> bool:
    is_open = state.encoding.has_sink and state.memory.sink is None
    return is_open and cursor.segment_frames >= state.config.sink_frames


def close_segment(state: StreamState) -> Steps[None]:
    memory = state.memory
    if not memory.cursor.segment_tokens:
        return
    if state.encoding.has_sink and memory.sink is None:
        memory.freeze_sink()
    if state.policy.is_bounded:
        yield from state.stopwatch.steps("evict", _evict(state))
    next_position = memory.prompt_tokens if state.encoding.reuses_positions else memory.cursor.next_position
    memory.cursor = replace(memory.cursor, next_position=next_position, segment_frames=0, segment_tokens=0)
    memory.block_start = memory.cursor.length


def _evict(state: StreamState) -> Steps[None]:
    memory = state.memory
    is_over_budget = memory.video_tokens > state.config.budget
    if is_over_budget:
        selection = yield from _select(state)
        yield from state.gate.until_unread()
        memory.evict(*selection)
        state.moments.recount(memory.origins[:, memory.video])
        state.newest_features = None  # a still scene must enter again, in case its frame was evicted
    end_position = max(memory.cursor.end_position, memory.cursor.next_position)
    if state.plan.needs_reindex(end_position) or (is_over_budget and state.plan.reindexes_eagerly):
        yield from state.gate.until_unread()
        memory.reindex()


def _select(state: StreamState) -> Steps[Selection]:
    policy, budget = state.policy, state.config.budget
    exchange = state.last_exchange if policy.needs_last_exchange else None
    view = MemoryView(state.memory, state.moments, state.model.backbone, exchange)
    chosen = policy.select(view, budget)
    selection = (yield from chosen) if isinstance(chosen, Generator) else chosen
    if not isinstance(selection, Selection):
        raise InputError("the policy's select must return memory.keep(...) or memory.keep_slots(...)")
    selection.check(view.num_layers, view.num_slots, budget, must_match=policy.keeps_whole_moments)
    return selection
