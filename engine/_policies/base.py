from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor

from longwatch.engine._base.steps import Steps
from longwatch.engine._memory.state import StreamState


class Selection(NamedTuple):
    kept: list[Tensor]  # per layer: ascending indices of video slots, on the CPU
    summarized_layers: range = range(0)  # these keep one slot fewer than the others, for a summary token


class Policy(ABC):
    def signature(self, embeddings: Tensor) -> Tensor | None:
        """What to keep in a moment's record, given its (n, hidden) content as it enters."""
        return None

    @abstractmethod
    def select(self, state: StreamState, budget: int) -> Steps[Selection]:
        """Choose at most `budget` slots a layer from a memory that holds more. Changes nothing."""
