"""What the decoder was given for each moment in memory. It is a fortieth the size of the keys and values.

So a save between two whole snapshots writes that, and restoring it prefills those moments again. They
then attend to what is left of their segment, so their keys and values are close to the lost ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._base import Changes, Digests, Steps
from longwatch.engine._ingest.prefill import prefill
from longwatch.engine._memory import Present, Record, StreamState
from longwatch.engine._model import Projection, Tokens
from longwatch.engine._snapshots import (
    KV_TENSORS,
    AmendedSnapshot,
    Snapshot,
    StateDict,
    changes_since,
    digest_of,
)

PRESENT_TENSORS = ("present.unrotated_keys", "present.values")


class _Input(NamedTuple):
    levels: Tensor  # int16 (1 + DeepStack levels, tokens, hidden)
    steps: Tensor  # each token's, by which its levels are multiplied
    block: int | None  # the first moment after the sink that it attended to; None if there was no sink


class Inputs:
    """A moment that has none came from the stream's snapshot, which therefore has its keys and values."""

    def __init__(self, state: StreamState) -> None:
        self._state = state
        self._memory = state.memory
        self._by_moment: dict[int, _Input] = {}

    def keep(self, records: Sequence[Record], parts: Sequence[Tokens]) -> None:
        """Of moments that have just been written to memory."""
        if not self._state.policy.keeps_whole_moments:
            return
        memory = self._memory
        block = None if memory.sink is None else int(memory.origins[0, memory.block_start])
        self._by_moment = self._held()
        for record, tokens in zip(records, parts, strict=True):
            deepstack = () if tokens.deepstack is None else tokens.deepstack
            stacked = torch.stack([tokens.embeddings, *deepstack]).float()
            steps = stacked.abs().amax(2, keepdim=True).clamp_min(1e-12) / torch.iinfo(torch.int16).max
            self._by_moment[record.moment.id] = _Input((stacked / steps).round().short(), steps, block)

    def forget(self) -> None:
        self._by_moment = {}

    def changes_since(self, known: Digests, state_dict: Callable[[], StateDict]) -> Steps[Changes | None]:
        """None if only a whole snapshot will do: memory has changed, and holds parts of moments."""
        state = state_dict()
        telling = (name for name in ("origins", "positions", *PRESENT_TENSORS) if name in state)
        if "keys" in known and all(digest_of(state[name]) == known.get(name) for name in telling):
            return (yield from changes_since(known, state))
        if not self._holds_whole_moments():
            return None
        left_out, inputs = [*KV_TENSORS], self._held()
        state["inputs"] = [{"id": key, "block": each.block} for key, each in inputs.items()]
        for key, each in inputs.items():
            state |= {f"input.{key}.levels": each.levels, f"input.{key}.steps": each.steps}
        state["inputs.present"] = None
        if state["present"] and state["present"]["moment_id"] in inputs:
            state["present"], state["inputs.present"] = None, state["present"]
            left_out += PRESENT_TENSORS
        return (
            yield from changes_since(known, {name: state[name] for name in state if name not in left_out})
        )

    def rebuild(self, saved: Snapshot) -> Steps[None]:
        """Once all else is loaded."""
        if not isinstance(saved, AmendedSnapshot) or "inputs" not in saved:
            return
        device = self._state.model.decoder.device
        for each in saved["inputs"]:
            levels, steps = (saved[f"input.{each['id']}.{part}"].to(device) for part in ("levels", "steps"))
            self._by_moment[each["id"]] = _Input(levels, steps, each["block"])
        present = saved["inputs.present"]
        for moment_id in sorted(saved.missing | ({present["moment_id"]} if present else set())):
            layers = yield from self._state.stopwatch.steps("prefill", self._prefill_again(moment_id))
            if present and moment_id == present["moment_id"]:
                offsets = saved["present.offsets"]
                self._state.present = Present.of(moment_id, layers, offsets, present["is_anchored"])

    def _prefill_again(self, moment_id: int) -> Steps[list[Projection]]:
        memory, decoder = self._memory, self._state.model.decoder
        levels, steps, block = self._by_moment[moment_id]
        origins = memory.origins[0, : memory.cursor.length]
        slots = (origins == moment_id).nonzero()[:, 0]
        start, positions = int(slots[0]), memory.positions[0][:, slots]
        stacked = (levels * steps).to(decoder.dtype)
        tokens = Tokens.in_a_row(stacked[0], decoder.position_axes)
        tokens = replace(tokens, deepstack=stacked[1:] if len(stacked) > 1 else None)
        open_segment = memory.sink, memory.block_start
        if block is None:
            memory.sink = None
        else:
            memory.block_start = int((origins >= block).nonzero()[0])
        layers = yield from prefill(self._state, [tokens], positions, visible=start)
        memory.sink, memory.block_start = open_segment
        memory.write(start, layers, positions, origins[slots])
        return layers

    def _held(self) -> dict[int, _Input]:
        records = self._state.moments.records
        return {key: each for key, each in self._by_moment.items() if key in records}

    def _holds_whole_moments(self) -> bool:
        origins = self._memory.origins[:, self._memory.video]
        whole = [key for key, record in self._state.moments.records.items() for _ in range(record.tokens)]
        is_whole = origins[0].tolist() == whole and bool((origins == origins[0]).all())
        return self._state.policy.keeps_whole_moments and is_whole
