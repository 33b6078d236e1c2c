from typing import NamedTuple

from torch import Tensor


class Span(NamedTuple):
    """Neighbouring slots of one layer."""

    keys: Tensor  # (kv_heads, slots, head_dim), rotated
    values: Tensor
    temperature: float = 1.0  # APE's T
    scale: float = 1.0  # APE's S
    bias: float = 0.0  # added to every score
    slot_bias: Tensor | None = None  # (slots,), added to the scores
    ends: Tensor | None = None  # (queries,), int32: how many of the first slots each sees

    @property
    def is_plain(self) -> bool:
        return self.temperature == self.scale == 1
