from longwatch.engine._memory.buffers import Memory
from longwatch.engine._memory.encodings.base import Encoding
from longwatch.engine._model.attention import Span


class Block(Encoding):
    """A baseline: a block sees nothing but itself, not even the prompt."""

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, memory.block_start, length)]
