"""What a new frame attends to."""

from abc import ABC, abstractmethod

from longwatch.engine._base import EngineConfig
from longwatch.engine._memory.buffers import Memory
from longwatch.engine._model import Span


class Encoding(ABC):
    """`length` is the number of slots that the reader may see."""

    has_sink = False
    is_baseline = False  # for benchmarks, with a memory that is never evicted
    reuses_positions = False  # every block starts again right after the prompt

    def __init__(self, config: EngineConfig) -> None:
        self.config = config

    @abstractmethod
    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        """What new video tokens attend to, besides themselves."""

    def question_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, 0, length)]


class Pevlm(Encoding):
    """A frame attends to the sink and its own block (Kang et al., arXiv:2506.19651)."""

    has_sink = True

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        if memory.sink is None:  # these frames will be the sink
            return [memory.span(layer, 0, length)]
        return [memory.sink[layer], memory.span(layer, memory.block_start, length)]


class Full(Encoding):
    """A frame attends to all that is in memory."""

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, 0, length)]


class Ape(Encoding):
    """A baseline: blocks see the prompt and share their positions; a question's view of them is rescaled."""

    is_baseline = reuses_positions = True

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, 0, memory.prompt_tokens), memory.span(layer, memory.block_start, length)]

    def question_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        blocks = memory.span(layer, memory.prompt_tokens, length)
        return [
            memory.span(layer, 0, memory.prompt_tokens),
            blocks._replace(temperature=self.config.ape_temperature, scale=self.config.ape_scale),
        ]


class Block(Encoding):
    """A baseline: a block sees nothing but itself, not even the prompt."""

    is_baseline = True

    def frame_context(self, memory: Memory, layer: int, length: int) -> list[Span]:
        return [memory.span(layer, memory.block_start, length)]


ENCODINGS: dict[str, type[Encoding]] = {"pevlm": Pevlm, "full": Full, "ape": Ape, "block": Block}
