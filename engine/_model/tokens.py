"""The decoder's input: embeddings, and where they go relative to a starting position."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Tokens:
    embeddings: Tensor  # (n, hidden)
    offsets: Tensor  # (axes, n), on the CPU
    advance: int  # positions from this start to the start of what follows
    deepstack: Tensor | None = None  # (k, n, hidden), added after each of the first k layers
    is_anchored: bool = False  # height and width count from the video's start (Qwen2.5-VL)

    @classmethod
    def in_a_row(cls, embeddings: Tensor, axes: int) -> "Tokens":
        return cls(embeddings, torch.arange(len(embeddings)).expand(axes, -1), len(embeddings))

    @classmethod
    def join(cls, parts: Sequence["Tokens"]) -> "Tokens":
        """One part after another. None may be anchored."""
        starts = [sum(part.advance for part in parts[:index]) for index in range(len(parts) + 1)]
        offsets = torch.cat([part.offsets + start for part, start in zip(parts, starts, strict=False)], 1)
        return cls(torch.cat([part.embeddings for part in parts]), offsets, starts[-1], join_deepstack(parts))

    def __len__(self) -> int:
        return len(self.embeddings)

    def positions(self, start: int, video_start: int = 0) -> Tensor:
        positions = self.offsets + start
        if self.is_anchored:
            positions[1:] += video_start - start
        return positions


def join_deepstack(parts: Sequence[Tokens]) -> Tensor | None:
    some = next((part.deepstack for part in parts if part.deepstack is not None), None)
    if some is None:
        return None
    blank = some.new_zeros(len(some), 1, some.shape[2])
    return torch.cat(
        [blank.expand(-1, len(part), -1) if part.deepstack is None else part.deepstack for part in parts], 1
    )
