"""The parts of a transformer layer that hold weights, in floating point or in 8-bit integers."""

from collections.abc import Iterator
from contextlib import contextmanager

from longwatch.engine._model.blocks.base import Blocks
from longwatch.engine._model.blocks.floats import FloatBlocks
from longwatch.engine._model.blocks.integers import IntegerBlocks


@contextmanager
def building_blocks(int8: bool) -> Iterator[Blocks]:
    """The blocks made in this context share their pages of memory."""
    yield IntegerBlocks() if int8 else FloatBlocks()
