from longwatch.engine._attention import Span
from longwatch.engine._encodings.base import Encoding
from longwatch.engine._memory import Memory


class Full(Encoding):
    """A frame attends to all that is in memory."""

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, 0, length)]
