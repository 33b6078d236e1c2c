"""A thing that the detector doesn't know, followed by the corners in its part of the picture."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.engine._base import Steps
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.pictures import decoded

WIDTH = 480  # pixels, at which pictures are compared
MAX_CORNERS, LEAST_CORNERS, CORNER_GAP = 400, 8, 6  # the gap is in pixels
# Shares of the picture's width.
SLIP, STIR, RADIUS = 0.002, 0.003, 0.13  # a corner's error there and back; a step that counts; a thing's size
ALL_OVER = 0.5
STIRRED = 0.25  # of the corners around a thing

Point = tuple[float, float]  # from the picture's top left corner, from 0 to 1
Points = NDArray[np.float32]  # (n, 2), in widths of the picture


class _Step(NamedTuple):
    """From one keyframe to the next."""

    corners: Points
    own: Points  # how far each went, less the camera's part
    camera: NDArray[np.float64]  # affine (2, 3)
    aspect: float  # height to width


class Drift(NamedTuple):
    points: dict[Keyframe, Point]  # where it would have been seen, had the camera stood still; oldest first
    panned: float  # the furthest that the camera's own movement took it


def drift(keyframes: Sequence[Keyframe], start: Keyframe, point: Point) -> Steps[Drift]:
    """Of what is at `point` in `start`, for as long as the pictures can be matched."""
    at, points, panned = keyframes.index(start), {start: point}, 0.0
    for onward in (keyframes[at::-1], keyframes[at:]):
        seen, gone = np.array(point), np.zeros(2)
        for after, greys in zip(onward[1:], itertools.pairwise(map(_grey, onward)), strict=True):
            if (step := _step(*greys)) is None:
                break
            scale = np.array([1, step.aspect])
            own = _own_step(step, seen * scale)
            seen, gone = (_mapped(step.camera, (seen * scale)[None])[0] + own) / scale, gone + own / scale
            points[after] = point[0] + float(gone[0]), point[1] + float(gone[1])
            panned = max(panned, math.dist(seen, points[after]))
            yield None
    return Drift({each: points[each] for each in keyframes if each in points}, panned)


def _own_step(step: _Step, place: NDArray[np.float64]) -> NDArray[np.float64]:
    near = step.own[np.linalg.norm(step.corners - place, axis=1) < RADIUS]
    stirred = near[np.linalg.norm(near, axis=1) > STIR]
    is_moving = len(stirred) >= max(STIRRED * len(near), LEAST_CORNERS / 2)
    return np.asarray(np.median(stirred, 0) if is_moving else (0, 0), np.float64)


def _step(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> _Step | None:
    corners = cv2.goodFeaturesToTrack(first, MAX_CORNERS, 0.01, CORNER_GAP)
    if corners is None or first.shape != second.shape:
        return None
    there, is_found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, corners.copy(), maxLevel=4)
    back, is_back, _ = cv2.calcOpticalFlowPyrLK(second, first, there, there.copy(), maxLevel=4)
    corners, there, back = (np.asarray(each, np.float32)[:, 0] / WIDTH for each in (corners, there, back))
    is_kept = np.logical_and(is_found, is_back)[:, 0] & (np.linalg.norm(back - corners, axis=1) < SLIP)
    if is_kept.sum() < LEAST_CORNERS:
        return None
    corners, there = corners[is_kept], there[is_kept]
    camera = _camera(corners, there)
    return _Step(corners, there - _mapped(camera, corners), camera, len(first) / WIDTH)


def _camera(corners: Points, there: Points) -> NDArray[np.float64]:
    """On a bare table most corners are the thing's own, so those that move as one must lie all over."""
    if (np.linalg.norm(there - corners, axis=1) < STIR / 2).mean() <= STIRRED / 2:
        fitted, is_fitting = cv2.estimateAffinePartial2D(corners, there, ransacReprojThreshold=STIR)
        if fitted is not None and np.ptp(corners[is_fitting[:, 0] > 0, 0]) >= ALL_OVER:
            return np.asarray(fitted, np.float64)
    return np.eye(2, 3)


def _mapped(affine: NDArray[np.float64], points: NDArray[np.floating]) -> Points:
    return np.asarray(points @ affine[:, :2].T + affine[:, 2], np.float32)


def _grey(keyframe: Keyframe) -> NDArray[np.uint8]:
    grey = cv2.cvtColor(decoded(keyframe.picture), cv2.COLOR_RGB2GRAY)
    size = WIDTH, math.ceil(WIDTH * grey.shape[0] / grey.shape[1])
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
