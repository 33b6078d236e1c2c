"""Where the detector sees a thing in a keyframe."""

import math
from typing import NamedTuple

from longwatch.engine._base import Steps, Zone
from longwatch.engine._journal.detectable import Kind
from longwatch.engine._journal.index import Index
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.pictures import decoded

CERTAIN, PLAIN, LIKELY, UNSEEN = 0.97, 0.95, 0.75, 0.25  # probabilities; from the second, a thing is counted
SAME_THING = 0.7  # of the area that two boxes cover together
EDGE = 0.01  # of the picture
INSIDE = 0.9  # of the smaller one's area


class Spot(NamedTuple):
    probability: float
    zone: Zone
    neighbours: tuple[Zone, ...] = ()  # the others of its kind

    @property
    def area(self) -> float:
        return _area(self.zone)

    @property
    def shared(self) -> float:
        """With its neighbours, as a share of its area."""
        return min(1, sum(_shared(self.zone, each) for each in self.neighbours) / self.area)

    @property
    def clarity(self) -> float:
        """Highest for one that is large and stands apart."""
        return self.area * (1 - self.shared) ** 2 * (self.probability >= PLAIN)

    @property
    def centre(self) -> tuple[float, float]:
        left, top, right, bottom = self.zone
        return (left + right) / 2, (top + bottom) / 2

    @property
    def foot(self) -> tuple[float, float]:
        return self.centre[0], self.zone[3]

    @property
    def width(self) -> float:
        return self.zone[2] - self.zone[0]

    @property
    def length(self) -> float:
        return max(self.width, self.zone[3] - self.zone[1])

    @property
    def is_at_an_edge(self) -> bool:
        return not all(EDGE < each < 1 - EDGE for each in self.zone)

    def is_part_of(self, other: "Spot") -> bool:
        """Or the other of it. The detector may give a head a box of its own."""
        return _shared(self.zone, other.zone) >= INSIDE * min(self.area, other.area)

    @property
    def odds(self) -> float:
        return _odds(self.probability)


def spots(
    index: Index | None, keyframe: Keyframe, kind: Kind | None, least: float = PLAIN
) -> Steps[list[Spot] | None]:
    """Likeliest first. None if there is no detector, or it doesn't know the thing."""
    if kind is None or index is None or index.detector is None:
        return None
    if keyframe.detections is None:
        keyframe.detections = yield from index.detector.detect(decoded(keyframe.picture))
    found: list[Spot] = []
    for number, probability, left, top, right, bottom in keyframe.detections.tolist():
        zone = left, top, right, bottom
        is_wanted = number == kind.number and probability >= min(least, LIKELY) and _area(zone) > 0
        if is_wanted and all(_overlap(zone, each.zone) < SAME_THING for each in found):
            found.append(Spot(probability, zone))
    likely = [each for each in found if each.probability >= LIKELY]
    return [
        spot._replace(neighbours=tuple(each.zone for each in likely if each is not spot))
        for spot in found
        if spot.probability >= least
    ]


def odds_of_at_least(
    index: Index | None, keyframe: Keyframe, kind: Kind | None, number: int
) -> Steps[float | None]:
    """None if the detector can't tell."""
    found = yield from spots(index, keyframe, kind, UNSEEN)
    if not (found and kind) or (len(found) >= number and not kind.is_exact):
        return None
    return _odds(found[number - 1].probability if len(found) >= number else UNSEEN) - _odds(PLAIN)


def _odds(probability: float) -> float:
    return math.log(probability / max(1 - probability, 1e-3))


def _overlap(first: Zone, second: Zone) -> float:
    shared = _shared(first, second)
    return shared / (_area(first) + _area(second) - shared)


def _shared(first: Zone, second: Zone) -> float:
    left, top = max(first[0], second[0]), max(first[1], second[1])
    return _area((left, top, min(first[2], second[2]), min(first[3], second[3])))


def _area(zone: Zone) -> float:
    return max(0, zone[2] - zone[0]) * max(0, zone[3] - zone[1])
