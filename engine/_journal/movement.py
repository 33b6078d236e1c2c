"""Where in the picture a thing was, which way it went, and when it moved."""

import itertools
import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch

from longwatch.engine._base import Steps
from longwatch.engine._journal.close_ups import spot_of
from longwatch.engine._journal.flow import drift
from longwatch.engine._journal.following import Place, course_of
from longwatch.engine._journal.index import REGION_EDGE, REGIONS_ALONG_EDGE
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import KEYFRAMES_PER_STEP, Looker
from longwatch.engine._journal.search import Visit

Direction = Literal["left", "right", "nearer", "farther"]

# Shares of the picture that a thing must go, or it may only have swayed. The index places it roughly.
FAR_BY_DETECTOR, FAR_BY_INDEX = 0.15, 0.25
LAST_LEG, SET_OFF = 0.5, 0.25  # of those
PAUSE_SECONDS = 3.0  # a movement goes on through a shorter one, and a slow one through a longer
UNDER_WAY = 0.5  # of its length
LEAST_FOLLOWED, MAX_FOLLOWED = 3, 600  # keyframes, by their pixels; each takes some milliseconds
AGREED = 0.15  # of the way that a thing's corners went, that the index must see it go
SOFTNESS = 0.01  # a region whose score is this much lower weighs e times less
GROWN = 1.25  # times its size, for a thing to have come nearer
SIDEWAYS = 0.6  # a way across the picture counts from this share of the way up or down it


class Stop(NamedTuple):
    keyframe: Keyframe
    point: tuple[float, float]  # from the picture's top left corner, from 0 to 1


def path(looker: Looker, visit: Visit, thing: str) -> Steps[list[Stop]]:
    """Where it began, and each place that is far from the one before."""
    return _far_apart(*(yield from _stops(looker, visit, thing)))


def _stops(looker: Looker, visit: Visit, thing: str) -> Steps[tuple[list[Stop], float]]:
    """With the distance that counts as far."""
    if own := (yield from course_during(looker, visit, thing)):
        return [Stop(each.keyframe, each.spot.centre) for each in own], FAR_BY_DETECTOR
    keyframes = looker.journal.between(visit.start, visit.end)
    rough = yield from _by_the_index(looker, keyframes, thing)
    if not LEAST_FOLLOWED <= len(rough) <= MAX_FOLLOWED:
        return rough, FAR_BY_INDEX
    points, panned = yield from drift(keyframes, *_steadiest(rough))
    fine = [Stop(*each) for each in points.items()]
    sees_more = len(_far_apart(fine, FAR_BY_DETECTOR)) >= max(2, len(_far_apart(rough, FAR_BY_INDEX)))
    if len(fine) == len(rough) and sees_more and _agree(fine, rough):
        return fine, FAR_BY_DETECTOR
    is_only_panned = panned >= FAR_BY_DETECTOR / 2 and len(fine) > len(rough) / 2
    return rough[: 1 if is_only_panned else None], FAR_BY_INDEX


def _steadiest(stops: list[Stop]) -> Stop:
    """The one nearest to the middle of them all, since the index's places scatter."""
    middle = [statistics.median(stop.point[axis] for stop in stops) for axis in (0, 1)]
    return min(stops, key=lambda stop: math.dist(stop.point, middle))


def _agree(fine: list[Stop], rough: list[Stop]) -> bool:
    """The corners may be those of a hand that passes, which the index doesn't follow."""
    own, other = (torch.tensor([stop.point for stop in stops]) for stops in (fine, rough))
    own, other = own - own.mean(0), other - other.mean(0)
    return float((own * other).sum() / own.square().sum()) >= AGREED


def _far_apart(stops: list[Stop], far: float) -> list[Stop]:
    kept = stops[:1]
    for stop in stops:
        kept += [stop] * (math.dist(stop.point, kept[-1].point) >= far)
    if kept[1:] and math.dist(stops[-1].point, kept[-1].point) >= LAST_LEG * far:  # a turn at the end
        kept.append(stops[-1])
    return kept


def heading(first: Stop, second: Stop) -> Direction:
    right, down = second.point[0] - first.point[0], second.point[1] - first.point[1]
    if abs(right) >= SIDEWAYS * abs(down):
        return "right" if right > 0 else "left"
    return "nearer" if down > 0 else "farther"


def approach(looker: Looker, visit: Visit, thing: str) -> Steps[Direction | None]:
    """By its size, since one who comes closer to a camera at head height hardly moves up or down."""
    if len(own := (yield from course_during(looker, visit, thing)) or []) < 3:
        return None
    # At the picture's edge only its width can grow.
    is_cut_off = any(each.spot.is_at_an_edge for each in own[len(own) // 2 : -1])
    first, last = own[0].keyframe.start, own[-1].keyframe.start

    def size_near(time: float) -> float:
        near = [each.spot for each in own if abs(each.keyframe.start - time) <= (last - first) / 3]
        return statistics.median(each.width if is_cut_off else math.sqrt(each.area) for each in near)

    growth = size_near(last) / size_near(first)
    return "nearer" if growth >= GROWN else "farther" if growth <= 1 / GROWN else None


def across(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """From 0 at the picture's left edge to 1 at its right."""
    if spot := (yield from spot_of(looker, keyframe, thing)):
        return spot.centre[0]
    return (yield from _by_the_index(looker, [keyframe], thing))[0].point[0]


def movements(looker: Looker, visits: Sequence[Visit], thing: str) -> Steps[list[Visit]]:
    """The times within its visits at which the thing was on its way somewhere else."""
    found: list[Visit] = []
    for visit in visits:
        stops, far = yield from _stops(looker, visit, thing)
        places = {stop.keyframe: at for at, stop in enumerate(stops)}
        for left, (reached, _) in itertools.pairwise(_far_apart(stops, far)):
            leg = range(places[left.keyframe], places[reached])
            last = max(at for at in leg if math.dist(stops[at].point, left.point) < SET_OFF * far)
            rested, start = stops[last].keyframe.end, stops[last + 1].keyframe.start
            if found and rested - found[-1].end <= max(PAUSE_SECONDS, reached.start - rested):
                found[-1] = found[-1]._replace(end=reached.start)
            else:
                found.append(Visit(start, reached.start, reached, visit.odds))
    return found


def is_ahead(looker: Looker, first: tuple[Visit, str], second: tuple[Visit, str]) -> Steps[bool | None]:
    """Of two things, each with its visit, whether the second heads for the first. None if neither leads."""
    ends = []
    for visit, thing in (first, second):
        own = yield from course_during(looker, visit, thing)
        if not own or own[0].distance(own[-1]) < UNDER_WAY:
            return None
        ends.append(torch.tensor([own[0].spot.centre, own[-1].spot.centre]))
    ways = [last - start for start, last in ends]
    apart = ends[0].mean(0) - ends[1].mean(0)
    is_followed, is_following = float(ways[1] @ apart) > 0, float(ways[0] @ apart) < 0
    return None if is_followed == is_following else is_followed


def course_during(looker: Looker, visit: Visit, thing: str) -> Steps[list[Place] | None]:
    if visit.course:
        return list(visit.course)
    keyframes = looker.journal.between(visit.start, visit.end)
    own = yield from course_of(looker, keyframes, visit.best, thing)
    for quarter in (1, 3):  # the detector loses a small thing now and then
        if keyframes and not own:
            own = yield from course_of(looker, keyframes, keyframes[len(keyframes) * quarter // 4], thing)
    return own


def _by_the_index(looker: Looker, keyframes: Sequence[Keyframe], thing: str) -> Steps[list[Stop]]:
    assert looker.journal.index is not None
    sought, stops = (yield from looker.journal.index.sought(thing)), []
    along = torch.linspace(REGION_EDGE / 2, 1 - REGION_EDGE / 2, REGIONS_ALONG_EDGE)
    centres = torch.cartesian_prod(along, along).flip(1)  # the regions run row by row
    for count, keyframe in enumerate(keyframes, 1):
        x, y = ((keyframe.unpacked_regions()[1:] @ sought / SOFTNESS).softmax(0) @ centres).tolist()
        stops.append(Stop(keyframe, (x, y)))
        if count % KEYFRAMES_PER_STEP == 0:
            yield None
    return stops
