from longwatch.engine._attention import Span
from longwatch.engine._encodings.base import Encoding
from longwatch.engine._memory import Memory


class Pevlm(Encoding):
    """A frame attends to the sink and its own block (Kang et al., arXiv:2506.19651)."""

    has_sink = True

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        if memory.sink is None:  # these frames will be the sink
            return [memory.span(layer, 0, length)]
        return [memory.sink[layer], memory.span(layer, memory.block_start, length)]
