"""The parts of a transformer layer that hold weights, in floating point or in 8-bit integers."""

from collections.abc import Iterator
from contextlib import contextmanager

from longwatch.engine._model.blocks.base import Blocks
from longwatch.engine._model.blocks.floats import FloatBlocks


@contextmanager
def building_blocks(int8: bool) -> Iterator[Blocks]:
    """The blocks made in this context can be called once it has ended."""
    if not int8:
        yield FloatBlocks()
        return
    from longwatch.engine._model.blocks.integers import IntegerBlocks  # a GPU box needs no ONNX Runtime

    blocks = IntegerBlocks()
    yield blocks
    blocks.finish()
