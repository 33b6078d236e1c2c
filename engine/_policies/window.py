import torch

from longwatch.engine._memory import MemoryView, Policy, Selection


class Window(Policy):
    """The newest tokens that fit."""

    def select(self, memory: MemoryView, budget: int) -> Selection:
        return memory.keep_slots([torch.arange(memory.num_slots)[-budget:]] * memory.num_layers)
