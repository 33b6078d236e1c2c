"""Decoding, cropping and comparing pictures."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from longwatch.engine._base import Pixels, Zone

SKETCH_EDGE, CELLS = 256, 32  # frames are compared at this size, in this many cells along an edge
CHANGE_LEVELS = 10.0  # root mean square difference of a cell, out of 255
CHANGED_PIXEL = 25.0  # out of 255, in any of its colours
MAX_GAIN = 1.25  # a camera's exposure may move this much without anything having changed
LEAST_RELIGHTING, MAX_RELIGHTING = 1.15, 2.2  # a greater change may show what couldn't be seen before
DIM_LEVEL, MAX_ENLARGING = 72.0, 4.0  # a mean out of 255, and times
GREY = 128

Sketch = NDArray[np.float32]
Cells = NDArray[np.bool_]  # (CELLS, CELLS)


def decoded(jpeg: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)


def cropped(rgb: Pixels, zone: Zone) -> Pixels:
    return np.ascontiguousarray(rgb[_pixels_of(rgb, zone)])


def covered(rgb: Pixels, zones: Sequence[Zone], spared: Zone) -> Pixels:
    """With those zones painted grey."""
    painted = rgb.copy()
    for zone in zones:
        painted[_pixels_of(rgb, zone)] = GREY
    painted[_pixels_of(rgb, spared)] = rgb[_pixels_of(rgb, spared)]
    return painted


def _pixels_of(rgb: Pixels | Sketch, zone: Zone) -> tuple[slice, slice]:
    (height, width, _), (left, top, right, bottom) = rgb.shape, zone
    rows = slice(int(top * height), math.ceil(bottom * height))
    return rows, slice(int(left * width), math.ceil(right * width))


def sketch_of(rgb: Pixels) -> Sketch:
    return cv2.resize(rgb, (SKETCH_EDGE, SKETCH_EDGE), interpolation=cv2.INTER_AREA).astype(np.float32)


def differs(sketch: Sketch, before: Sketch | None) -> bool:
    """By more than noise and exposure."""
    return before is None or bool(changed_cells(sketch, before).any())


def changed_cells(sketch: Sketch, before: Sketch) -> Cells:
    """In a dim picture every change is small, so it is enlarged, though its noise is smoothed first."""
    difference = _difference(sketch, before)
    if (level := float(max(sketch.mean(), before.mean()))) < DIM_LEVEL:
        smooth = cv2.blur(difference, (3, 3)) * (DIM_LEVEL / max(level, DIM_LEVEL / MAX_ENLARGING))
        return _large(difference) | _large(smooth)
    return _large(difference)


def changed_share(sketch: Sketch, usual: Sketch, zone: Zone) -> float:
    """Of the pixels in that zone."""
    return float((np.abs(_difference(sketch, usual)[_pixels_of(sketch, zone)]).max(2) > CHANGED_PIXEL).mean())


def _difference(sketch: Sketch, before: Sketch) -> Sketch:
    gain = np.clip((before.mean() + 1) / (sketch.mean() + 1), 1 / MAX_GAIN, MAX_GAIN)
    return np.asarray(sketch * gain - before, np.float32)


def is_relit(jpeg: bytes, before: bytes) -> bool:
    """Whether the two differ in the light's strength and colour, and in nothing else."""
    dim, bright = sorted((sketch_of(decoded(each)) for each in (jpeg, before)), key=np.mean)
    if bright.mean() < LEAST_RELIGHTING * dim.mean():
        return False
    around = (SKETCH_EDGE // 8,) * 2  # a lamp lights a room unevenly
    gains = (cv2.blur(bright, around) + 1) / (cv2.blur(dim, around) + 1)
    relit = (dim * gains.clip(1 / MAX_RELIGHTING, MAX_RELIGHTING)).clip(0, 255)
    return not _large(cv2.blur(relit - bright, (2, 2))).any()  # its noise has grown too


def _large(difference: ArrayLike) -> Cells:
    squares = cv2.resize(np.square(difference), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    return np.asarray(squares.mean(2) > CHANGE_LEVELS**2)
