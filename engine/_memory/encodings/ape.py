from longwatch.engine._memory.buffers import Memory
from longwatch.engine._memory.encodings.base import Encoding
from longwatch.engine._model.attention import Span


class Ape(Encoding):
    """A baseline: blocks see the prompt and share their positions; a question's view of them is rescaled."""

    reuses_positions = True

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, 0, memory.prompt_tokens), memory.span(layer, memory.block_start, length)]

    def question_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        blocks = memory.span(layer, memory.prompt_tokens, length)
        return [
            memory.span(layer, 0, memory.prompt_tokens),
            blocks._replace(temperature=self.config.ape_temperature, scale=self.config.ape_scale),
        ]
