from abc import ABC, abstractmethod

from longwatch.engine._base.options import EngineConfig
from longwatch.engine._memory.buffers import Memory
from longwatch.engine._model.attention import Span


class Encoding(ABC):
    """`length` is the number of slots that the reader may see."""

    has_sink = False
    reuses_positions = False  # every block starts again right after the prompt

    def __init__(self, config: EngineConfig) -> None:
        self.config = config

    @abstractmethod
    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        """What new video tokens attend to, besides themselves."""

    def question_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, 0, length)]
