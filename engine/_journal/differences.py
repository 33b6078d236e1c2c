"""What one keyframe has that another lacks. The pixels say where, and the model says what."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from longwatch.engine._base import Steps, Zone
from longwatch.engine._journal.captions import briefly
from longwatch.engine._journal.checking import check
from longwatch.engine._journal.detectable import ANYONE
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.pictures import CELLS, Cells
from longwatch.engine._journal.same_scene import reshaped_cells
from longwatch.engine._journal.spotting import UNSEEN, spots
from longwatch.engine._journal.ticking import could_be_a_tick

LEAST_CELLS, MAX_PATCHES = 2, 3
AS_BEFORE, SHARED = 0.2, 0.3  # of a patch's cells: that may still differ, and lie in people's boxes
MARGIN, LEAST_EDGE = 1.5, 0.2  # times a patch's size, and of the picture, for its close-up
PLAINLY_MORE = 2.0  # log-odds, of a thing in one close-up over the other
MAX_TRACED = 2000  # keyframes
_AFTER_A_NAME = re.compile(r" (?:with|on|in|is|are|that|and|\w+(?:ing|ed) (?:on|in|at|against))\b.*")


class Difference(NamedTuple):
    cells: Cells
    gone: str  # such as "a cup", or empty
    new: str

    @property
    def across(self) -> float:
        """From 0 at the picture's left edge to 1 at its right."""
        return float(self.cells.nonzero()[1].mean() + 0.5) / CELLS


def differences(looker: Looker, before: Keyframe, after: Keyframe) -> Steps[list[Difference]]:
    """The largest few that aren't of people."""
    changed, people = reshaped_cells(before, after), (yield from _cells_of_people(looker, before, after))
    number, labels = cv2.connectedComponents(cv2.dilate(changed.astype(np.uint8), np.ones((2, 2), np.uint8)))
    patches = [
        cells
        for cells in (changed & (labels == label) for label in range(1, number))
        if cells.sum() >= LEAST_CELLS and not could_be_a_tick(cells) and people[cells].mean() < SHARED
    ]
    found = []
    for cells in sorted(patches, key=lambda each: -each.sum())[:MAX_PATCHES]:
        first = yield from looker.part(before, zone := _around(cells))
        second = yield from looker.part(after, zone)
        gone, new = (yield from _only_in(looker, first, second)), (yield from _only_in(looker, second, first))
        found.append(Difference(cells, gone, new))
    return found


def last_unchanged(keyframes: Sequence[Keyframe], difference: Difference) -> Steps[Keyframe | None]:
    """The last in which that part looks as it does in the first. None if there are too many to trace."""
    for keyframe in reversed([each for each in keyframes[-MAX_TRACED:] if not each.light.is_blank]):
        if reshaped_cells(keyframes[0], keyframe)[difference.cells].mean() < AS_BEFORE:
            return keyframe
        yield None
    return None


def _cells_of_people(looker: Looker, *keyframes: Keyframe) -> Steps[Cells]:
    cells = np.zeros((CELLS, CELLS), np.bool_)
    for keyframe in keyframes:
        for spot in (yield from spots(looker.journal.index, keyframe, ANYONE, UNSEEN)) or ():
            left, top, right, bottom = (max(0, int(each * CELLS)) for each in spot.zone)
            cells[top : bottom + 1, left : right + 1] = True
    return cells


def _only_in(looker: Looker, close_up: Keyframe, other: Keyframe) -> Steps[str]:
    """What is behind a thing is in both, so it isn't named."""
    told = yield from briefly(looker, close_up)
    odds = yield from check(looker, close_up, name := _AFTER_A_NAME.sub("", told))
    return name if odds > 0 and odds - (yield from check(looker, other, name)) >= PLAINLY_MORE else ""


def _around(cells: Cells) -> Zone:
    left, top, width, height = (each / CELLS for each in cv2.boundingRect(cells.astype(np.uint8)))
    x, y = left + width / 2, top + height / 2
    across, down = (max(MARGIN * size, LEAST_EDGE) / 2 for size in (width, height))
    return max(0, x - across), max(0, y - down), min(1, x + across), min(1, y + down)
