"""When anything at all moved, or the camera itself did. Both are measured from the pixels."""

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from longwatch.engine._base import Steps
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.pictures import Sketch
from longwatch.engine._journal.same_scene import EDGE, contrasts, is_same_scene, strengths
from longwatch.engine._journal.search import SURE_ODDS, Visit

PAUSE_SECONDS = 3.0  # a movement goes on through one this long
MAX_COMPARED = 1000  # keyframes, for the camera's movement
SHIFTED, LEAST_RESPONSE = 0.025, 0.1  # of the picture's width; the height of the correlation's peak
LEAST_DETAIL, KEPT = 0.02, 0.5  # a cell's contrast, and the share by which that may change
STANDING = 0.2  # of the cells with detail; if more are kept, the camera hasn't moved
LOST_SECONDS = 10.0  # a view that is gone for this long isn't just hidden by someone near
_MARGIN = EDGE // 8  # rows; a camera's own writing doesn't move with the view


def stirrings(keyframes: Sequence[Keyframe]) -> Steps[list[Visit]]:
    """A change of the light, or of the camera's clock, is none."""
    seen = [each for each in keyframes if not each.light.is_black]
    found: list[Visit] = []
    for before, after in itertools.pairwise(seen):
        if not is_same_scene(before, after):
            goes_on = found and after.start - found[-1].end <= PAUSE_SECONDS
            first = found.pop() if goes_on else Visit(after.start, after.start, after, SURE_ODDS)
            found.append(first._replace(end=after.start))
        yield None
    return found


def view_shifts(keyframes: Sequence[Keyframe]) -> Steps[list[Keyframe]]:
    """The first keyframe of each new aim of the camera."""
    seen = [each for each in keyframes if not each.light.is_blank]
    if not seen:
        return []
    shifts, view = list[Keyframe](), _view_of(seen[0])
    lost: Keyframe | None = None  # since when nothing has matched `view`
    for keyframe in [*seen[1 : -1 : math.ceil(len(seen) / MAX_COMPARED)], seen[-1]]:
        shift = _shift(view, own := _view_of(keyframe))
        lost = (lost or keyframe) if shift is None else None
        if (lost and keyframe.end - lost.start >= LOST_SECONDS) or (shift and shift >= SHIFTED):
            shifts.append(lost or keyframe)
            view, lost = own, None
        yield None
    return shifts


def is_same_view(first: Keyframe, second: Keyframe) -> bool:
    shift = _shift(_view_of(first), _view_of(second))
    return shift is not None and shift < SHIFTED


def _view_of(keyframe: Keyframe) -> Sketch:
    return contrasts(keyframe)[_MARGIN:-_MARGIN]


def _shift(first: Sketch, second: Sketch) -> float | None:
    """As a share of the width. None if no shift makes the two alike."""
    detail = strengths(first)
    is_kept = (strengths(second - first) < KEPT * detail)[detail > LEAST_DETAIL]
    if not is_kept.size or is_kept.mean() > STANDING:  # on bare ground, one car would outweigh the rest
        return 0
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    offset, response = cv2.phaseCorrelate(np.array(first), np.array(second), window)  # which overwrites them
    return math.hypot(*offset) / EDGE if response >= LEAST_RESPONSE else None
