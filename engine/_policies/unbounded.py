from longwatch.engine._memory import MemoryView, Policy, Selection


class Unbounded(Policy):
    """Everything, until the model's positions run out."""

    is_bounded = False

    def select(self, memory: MemoryView, budget: int) -> Selection:
        return memory.keep(memory.moments)
