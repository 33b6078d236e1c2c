from longwatch.engine._memory.buffers import Memory
from longwatch.engine._memory.encodings.base import Encoding
from longwatch.engine._model.attention import Span


class Pevlm(Encoding):
    """A frame attends to the sink and its own block (Kang et al., arXiv:2506.19651)."""

    has_sink = True

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        if memory.sink is None:  # these frames will be the sink
            return [memory.span(layer, 0, length)]
        return [memory.sink[layer], memory.span(layer, memory.block_start, length)]
