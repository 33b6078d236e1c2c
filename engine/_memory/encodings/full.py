from longwatch.engine._memory.buffers import Memory
from longwatch.engine._memory.encodings.base import Encoding
from longwatch.engine._model.attention import Span


class Full(Encoding):
    """A frame attends to all that is in memory."""

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, 0, length)]
