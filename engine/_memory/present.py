"""The newest frame, kept whole for questions about the present.

A small model can't tell from time stamps which of fifty frames is "now", and a policy may have thinned it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from longwatch.engine._memory.buffers import Memory
from longwatch.engine._model import Projection, Rotary, Span
from longwatch.engine._snapshots import Snapshot, StateDict


@dataclass(frozen=True)
class Present:
    moment_id: int
    unrotated_keys: Tensor  # (layers, kv_heads, n, head_dim)
    values: Tensor
    offsets: Tensor  # (axes, n), back from the stream's next position
    is_anchored: bool  # then height and width are positions, not offsets

    @classmethod
    def of(cls, moment_id: int, layers: Sequence[Projection], offsets: Tensor, is_anchored: bool) -> Self:
        """From the last tokens of a prefill."""
        newest = slice(-offsets.shape[1], None)
        keys = torch.stack([layer.unrotated_keys[:, newest] for layer in layers])
        return cls(
            moment_id, keys, torch.stack([layer.values[:, newest] for layer in layers]), offsets, is_anchored
        )

    def with_prompt(self, memory: Memory, rotary: Rotary) -> list[Span]:
        """For each layer, the prompt and this frame, placed just before whatever comes next."""
        positions, moving_axes = self.offsets.clone(), slice(1 if self.is_anchored else None)
        positions[moving_axes] += memory.cursor.next_position
        prompt = slice(memory.prompt_tokens)
        keys = torch.cat([memory.keys[:, :, prompt], rotary.at(positions).apply(self.unrotated_keys)], 2)
        values = torch.cat([memory.values[:, :, prompt], self.values], 2)
        return [Span(*layer) for layer in zip(keys, values, strict=True)]

    def state_dict(self) -> StateDict:
        return {
            "present": {"moment_id": self.moment_id, "is_anchored": self.is_anchored},
            "present.unrotated_keys": self.unrotated_keys,
            "present.values": self.values,
            "present.offsets": self.offsets,
        }

    @classmethod
    def from_state_dict(cls, saved: Snapshot, like: Tensor) -> Self:
        keys, values = saved["present.unrotated_keys"].to(like), saved["present.values"].to(like)
        return cls(unrotated_keys=keys, values=values, offsets=saved["present.offsets"], **saved["present"])
