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
GREY = 128

Sketch = NDArray[np.float32]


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
    if before is None:
        return True
    return _is_large(_difference(sketch, before))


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
    return not _is_large(cv2.blur(relit - bright, (2, 2)))  # its noise has grown too


def _is_large(difference: ArrayLike) -> bool:
    squares = cv2.resize(np.square(difference), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    return bool(squares.mean(2).max() > CHANGE_LEVELS**2)
