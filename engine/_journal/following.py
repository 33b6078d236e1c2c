"""One detected person or thing, followed from keyframe to keyframe by its place and its colours."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.engine._base import Pixels, Steps
from longwatch.engine._journal.close_ups import spot_of
from longwatch.engine._journal.detectable import ANIMALS, Kind, kind_of
from longwatch.engine._journal.index import Index
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.pictures import cropped, decoded
from longwatch.engine._journal.spotting import CERTAIN, PLAIN, UNSEEN, Spot, spots
from longwatch.engine._journal.traits import head_of

MAX_TOGETHER = 4  # more cross each other too often to be followed
FOLLOWED = 0.6  # the detector's probability; what has been found already needs less than a new thing
REACH, STEADY = 1.5, 0.25  # in lengths of the thing: how far it may get in a step, and how far is not far
SAME_COLOURS = 0.55
LIGHTNESS_EDGES, HUE_EDGES = (0, 52, 104, 156, 208, 256), (0, 112, 123, 133, 144, 256)  # of 8-bit Lab
MAX_HIDDEN, MAX_STEPS = 2, 32  # keyframes; each step may take a detection


class Place(NamedTuple):
    keyframe: Keyframe
    spot: Spot
    colours: NDArray[np.float64]  # the root of each colour's share, so that a product is a likeness

    def distance(self, other: "Place") -> float:
        return math.dist(self.spot.centre, other.spot.centre) / max(self.spot.length, other.spot.length)

    def likeness(self, other: "Place") -> float:
        return float(self.colours @ other.colours)

    def fit(self, other: "Place") -> float:
        return self.likeness(other) - self.distance(other) / (2 * REACH)


def places(index: Index | None, keyframe: Keyframe, kind: Kind | None, least: float) -> Steps[list[Place]]:
    if not (found := (yield from spots(index, keyframe, kind, least))):
        return []
    lab = np.asarray(cv2.cvtColor(decoded(keyframe.picture), cv2.COLOR_RGB2LAB), np.uint8)
    return [Place(keyframe, spot, _colours(cropped(lab, spot.zone))) for spot in found]


def course(
    index: Index | None, keyframes: Sequence[Keyframe], kind: Kind, place: Place
) -> Steps[list[Place] | None]:
    """Its places among these keyframes, oldest first. None if it moves about for too long to be followed."""
    at = keyframes.index(place.keyframe)
    before = yield from _onwards(index, keyframes[at::-1], kind, place)
    after = before and (yield from _onwards(index, keyframes[at:], kind, place))
    return before and after and [*before[:0:-1], *after]


def course_of(
    looker: Looker, keyframes: Sequence[Keyframe], keyframe: Keyframe, thing: str
) -> Steps[list[Place] | None]:
    """Of whatever fits the words best in `keyframe`. None too if the detector sees nothing of the kind."""
    index, kind = looker.journal.index, kind_of(head_of(thing))
    if kind is None or (spot := (yield from spot_of(looker, keyframe, thing))) is None:
        return None
    place = next(each for each in (yield from places(index, keyframe, kind, FOLLOWED)) if each.spot == spot)
    return (yield from course(index, keyframes, kind, place)) if keyframe in keyframes else None


def _onwards(
    index: Index | None, keyframes: Sequence[Keyframe], kind: Kind, first: Place
) -> Steps[list[Place] | None]:
    """Where it hardly moves, more and more keyframes are passed over."""
    found, at, stride, hidden = [first], 0, 1, 0
    for _ in range(MAX_STEPS):
        if (to := min(at + stride + hidden, len(keyframes) - 1)) <= at + hidden or hidden > MAX_HIDDEN:
            return found
        last, seen = found[-1], (yield from places(index, keyframes[to], kind, FOLLOWED))
        around = yield from places(index, last.keyframe, kind, FOLLOWED)
        match = _after_a_leap(kind, last, around, seen) or _match(
            last, seen, [each for each in around if not each.spot.is_part_of(last.spot)]
        )
        if match is None and to == at + 1:
            match = yield from _half_out_of_view(index, keyframes[to], kind, last)
        is_steady = match is not None and last.distance(match) < STEADY
        if match is None and to == at + 1 and _is_on_its_way_out(found):
            return found  # or it would pass to whoever comes in there next
        if match is None or not (is_steady or to == at + hidden + 1):  # then it set off somewhere between
            stride, hidden = max(1, (to - at - hidden) // 2), hidden + (to == at + hidden + 1)
        else:
            stride = 2 * stride if is_steady else 1
            at, hidden = to, 0
            found.append(match)
    return None


def _after_a_leap(kind: Kind, last: Place, around: list[Place], seen: list[Place]) -> Place | None:
    """The only animal in view can be anywhere a second later. The only car may be the next one."""
    if kind.number not in ANIMALS or last.spot.is_at_an_edge:
        return None
    plain = [each for each in seen if each.spot.probability >= CERTAIN]
    has_company = any(each.spot.probability >= PLAIN and each.spot != last.spot for each in around)
    is_alone = len(plain) == 1 and not has_company and last.likeness(plain[0]) >= SAME_COLOURS
    return plain[0] if is_alone else None


def _half_out_of_view(
    index: Index | None, keyframe: Keyframe, kind: Kind, last: Place
) -> Steps[Place | None]:
    """What is left of it at the picture's edge, such as a head, has other colours and a weak box."""
    found = (yield from places(index, keyframe, kind, UNSEEN)) if last.spot.is_at_an_edge else []
    parts = [
        each
        for each in found
        if each.spot.is_at_an_edge and each.spot.area < last.spot.area and each.spot.is_part_of(last.spot)
    ]
    return max(parts, key=lambda each: each.spot.area, default=None)


def _is_on_its_way_out(found: list[Place]) -> bool:
    """One more step like its last would take its middle out of the picture."""
    return len(found) > 1 and not all(
        0 < 2 * last - before < 1
        for before, last in zip(found[-2].spot.centre, found[-1].spot.centre, strict=True)
    )


def _match(last: Place, seen: list[Place], rivals: list[Place]) -> Place | None:
    """None of those that fit one of its neighbours better, or it would pass to whoever hides it."""
    own = [
        each
        for each in seen
        if last.distance(each) <= REACH
        and last.likeness(each) >= SAME_COLOURS
        and all(rival.fit(each) <= last.fit(each) for rival in rivals)
    ]
    return max(own, key=last.fit, default=None)


def _colours(lab: Pixels) -> NDArray[np.float64]:
    rows, columns, _ = lab.shape
    middle = lab[rows // 8 : rows - rows // 8, columns // 5 : columns - columns // 5]  # less background
    counts, _ = np.histogramdd(middle.reshape(-1, 3), (LIGHTNESS_EDGES, HUE_EDGES, HUE_EDGES))
    return np.asarray(np.sqrt(counts.ravel() / counts.sum()))
