"""The clock that a camera writes into its picture, which would make every frame a keyframe."""

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.engine._journal.pictures import CELLS, Cells

MARGIN = 5  # rows of cells, at the top and the bottom
LEAST_TICKS, MAX_TICKS = 4, 8
MAX_CELLS, DIGITS_CELLS = 10, 9  # that one tick changes, and the width of the digits beside a ticking one
MAX_STALE_SECONDS = 30.0

Ticks = NDArray[np.int8]  # (CELLS, CELLS); how often each has changed of late
NO_TICKS: Ticks = np.zeros((CELLS, CELLS), np.int8)


def could_be_a_tick(changed: Cells) -> bool:
    return bool(changed.sum() <= MAX_CELLS and not changed[MARGIN:-MARGIN].any())


def ticks_after(ticks: Ticks, changed: Cells) -> Ticks:
    """It is learnt while all else is still, and unlearnt when all else moves and it doesn't."""
    is_a_tick = could_be_a_tick(changed)
    return np.asarray((ticks + changed if is_a_tick else ticks - ~changed).clip(0, MAX_TICKS), np.int8)


def is_only_the_clock(ticks: Ticks, changed: Cells) -> bool:
    clock = cv2.dilate((ticks >= LEAST_TICKS).astype(np.uint8), np.ones((3, DIGITS_CELLS), np.uint8))
    return could_be_a_tick(changed) and not (changed & (clock == 0)).any()
