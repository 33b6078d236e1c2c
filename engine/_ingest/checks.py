"""Checks on the frames and times that callers hand in."""

from numbers import Real

import numpy as np

from longwatch.engine._backbones import LATEST_TIME
from longwatch.engine._base import Frame, InputError
from longwatch.engine._reading import check_text
from longwatch.engine._transcript import Cue

MAX_PIXELS = 8192 * 8192


def checked_frame(rgb: object, time: object) -> Frame:
    """A copy, since a source may reuse its buffer while a batch is still being gathered."""
    if not isinstance(rgb, np.ndarray):
        raise InputError(f"a frame must be a numpy array, not {type(rgb).__name__}")
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise InputError(f"a frame must be uint8 with shape (height, width, 3), not {rgb.dtype} {rgb.shape}")
    if rgb.shape[0] * rgb.shape[1] > MAX_PIXELS:
        raise InputError(f"a frame of {rgb.shape[1]}x{rgb.shape[0]} has more than {MAX_PIXELS} pixels")
    return Frame(np.array(rgb, order="C"), checked_time(time))


def checked_cue(text: str, start: object, end: object) -> Cue:
    check_text("a subtitle", text)
    cue = Cue(checked_time(start), checked_time(end), " ".join(text.split()))
    if cue.end < cue.start:
        raise InputError(f"a subtitle ends at {cue.end:g} s, before it starts at {cue.start:g} s")
    return cue


def checked_time(time: object) -> float:
    if isinstance(time, bool) or not isinstance(time, Real) or not 0 <= float(time) <= LATEST_TIME:
        raise InputError(f"time must be a number of seconds from 0 to {LATEST_TIME:.0e}, not {time!r}")
    return float(time)
