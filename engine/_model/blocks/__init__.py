"""The parts of a transformer layer that hold weights, in floating point or in 8-bit integers."""

from longwatch.engine._model.blocks.base import Blocks
from longwatch.engine._model.blocks.floats import FloatBlocks
from longwatch.engine._model.blocks.integers import IntegerBlocks


def building_blocks(int8: bool) -> Blocks:
    """The blocks that one of these makes share their pages of memory."""
    return IntegerBlocks() if int8 else FloatBlocks()
