"""Which way a thing went, and when it moved: what no single picture shows."""

import itertools
import math
from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from longwatch.engine._base import Steps, Zone
from longwatch.engine._journal.index import surroundings_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.pictures import Sketch, cropped, decoded, differs, sketch_of
from longwatch.engine._journal.search import BLINK_SECONDS, Visit

Direction = Literal["left", "right", "nearer", "farther"]
Point = tuple[float, float]  # from the picture's top left corner, from 0 to 1

MAX_COMPARED = 1000  # keyframes
SHAKE = 12.0  # pixels of a region's sketch, by which the camera may tremble
FAR = 0.15  # of the picture; a shorter way may be only swaying
SIDEWAYS = 0.6  # a way across the picture counts from this share of the way up or down it


def heading(points: Sequence[Point]) -> Direction | None:
    """From the first point to the first that is far from it."""
    far = next((each for each in points if math.dist(each, points[0]) >= FAR), None)
    if far is None:
        return None
    across, down = far[0] - points[0][0], far[1] - points[0][1]
    if abs(across) >= SIDEWAYS * abs(down):
        return "right" if across > 0 else "left"
    return "nearer" if down > 0 else "farther"


def movements(looker: Looker, visits: Sequence[Visit], thing: str) -> Steps[list[Visit]]:
    """The stretches of the thing's latest keyframes in which the picture changed just where it was."""
    assert looker.journal.index is not None
    sought, found = (yield from looker.journal.index.sought(thing)), list[Visit]()
    pairs = [
        (visit, *pair)
        for visit in visits
        for pair in itertools.pairwise(looker.journal.between(visit.start, visit.end))
    ]
    for visit, before, after in pairs[-MAX_COMPARED:]:
        zone = surroundings_of(int((before.unpacked_regions()[1:] @ sought).argmax()))
        if differs(_steadied(after, zone), _steadied(before, zone)):
            if found and after.start - found[-1].end <= BLINK_SECONDS:
                found[-1] = found[-1]._replace(end=after.start)
            else:
                found.append(Visit(after.start, after.start, after, visit.odds))
        yield None
    return found


def _steadied(keyframe: Keyframe, zone: Zone) -> Sketch:
    part = sketch_of(cropped(decoded(keyframe.picture), zone))
    return np.asarray(cv2.GaussianBlur(part, (0, 0), SHAKE), np.float32)
