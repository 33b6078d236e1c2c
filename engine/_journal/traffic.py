"""Vehicles that pass where others are parked. To the check, there is then a car all the time."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from longwatch.engine._base import Steps, Zone
from longwatch.engine._journal.checking import check
from longwatch.engine._journal.close_ups import alone, enlarged
from longwatch.engine._journal.detectable import Kind, kind_of
from longwatch.engine._journal.following import REACH, SAME_COLOURS, Place, places
from longwatch.engine._journal.individuals import SAME_AGAIN
from longwatch.engine._journal.journal import Journal
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.pictures import Sketch, changed_share, decoded, sketch_of
from longwatch.engine._journal.search import BLINK_SECONDS, Visit
from longwatch.engine._journal.spotting import LIKELY, PLAIN, UNSEEN, Spot, spots

SAMPLES = 5  # moments, in most of which a parked vehicle is in its place
USUAL_SECONDS = 120.0  # for which a picture of the usual view holds, as the light changes
MAX_DETECTIONS = 64
LEAST_CHANGE = 0.004  # of the picture, against its usual self, for a frame to get a detection
OWN_CHANGE = 0.4  # of a box, or what it holds has been there all along
SAME_PLACE = 0.2  # of a box's length


class Traffic(NamedTuple):
    passings: list[Visit]  # oldest first, each with a close-up as its best frame
    is_sampled: bool  # there was too much to look at, so some may be missing


def traffic_in(looker: Looker, visit: Visit, thing: str, since: float, until: float) -> Steps[Traffic | None]:
    """In the part of the visit that lies in this period. None unless something is parked there."""
    journal, kind = looker.journal, kind_of(thing)
    if kind is None or not (yield from _has_parked(looker, _samples(journal, visit.start, visit.end), kind)):
        return None
    change, busy = _change_meter(journal, visit), []
    for keyframe in journal.between(max(visit.start, since), min(visit.end, until)):
        busy += [keyframe] * (change(keyframe, (0, 0, 1, 1)) >= LEAST_CHANGE)
        yield None
    stride, courses = max(1, math.ceil(len(busy) / MAX_DETECTIONS)), list[list[Place]]()
    for keyframe in busy[::stride]:
        seen = yield from places(journal.index, keyframe, kind, LIKELY)
        _extend(
            courses,
            [each for each in seen if change(keyframe, each.spot.zone) >= OWN_CHANGE],
            stride * BLINK_SECONDS,
        )
    passings = []
    for own in courses:
        if own[1:] and own[0].distance(own[-1]) < SAME_PLACE:
            continue  # it waits, or has been parked for a shorter while
        keyframe, spot, _ = max(own, key=lambda place: place.spot.clarity)
        if spot.probability < PLAIN:
            continue
        if (
            kind.is_exact
            or (yield from check(looker, (yield from enlarged(looker, keyframe, spot)), thing)) > 0
        ):
            close_up = yield from alone(looker, keyframe, spot)
            passings.append(Visit(own[0].keyframe.start, own[-1].keyframe.end, close_up, visit.odds, (*own,)))
    return Traffic(passings, stride > 1)


def _change_meter(journal: Journal, visit: Visit) -> Callable[[Keyframe, Zone], float]:
    """For the share of a zone that differs from the usual view."""

    @functools.lru_cache(maxsize=1)
    def usual(period: int) -> Sketch:
        start = max(visit.start, min(visit.start + period * USUAL_SECONDS, visit.end - USUAL_SECONDS))
        samples = _samples(journal, start, min(start + USUAL_SECONDS, visit.end))
        return np.asarray(np.median([sketch(each) for each in samples], 0), np.float32)

    @functools.lru_cache(maxsize=1)
    def sketch(keyframe: Keyframe) -> Sketch:
        return sketch_of(decoded(keyframe.picture))

    def change(keyframe: Keyframe, zone: Zone) -> float:
        period = int((keyframe.start - visit.start) // USUAL_SECONDS)
        return changed_share(sketch(keyframe), usual(period), zone)

    return change


def _samples(journal: Journal, start: float, end: float) -> list[Keyframe]:
    return [journal.nearest(start + (end - start) * (at + 0.5) / SAMPLES) for at in range(SAMPLES)]


def _has_parked(looker: Looker, moments: Sequence[Keyframe], kind: Kind) -> Steps[bool]:
    seen: list[list[Spot]] = []
    for keyframe in moments:
        seen.append((yield from spots(looker.journal.index, keyframe, kind, UNSEEN)) or [])

    def stays(spot: Spot) -> bool:
        near = (
            any(math.dist(spot.centre, each.centre) < SAME_PLACE * spot.length for each in own)
            for own in seen
        )
        return sum(near) >= SAMPLES - 1

    return any(stays(spot) for own in seen for spot in own)


def _extend(courses: list[list[Place]], seen: list[Place], pause: float) -> None:
    """By one keyframe's vehicles. One that crosses the picture in two frames is known by its colours."""
    pairs = [
        (own[-1].fit(place), at, which)
        for at, own in enumerate(courses)
        for which, place in enumerate(seen)
        if place.keyframe.start - own[-1].keyframe.end <= pause
        and own[-1].likeness(place) >= (SAME_COLOURS if own[-1].distance(place) <= REACH else SAME_AGAIN)
    ]
    extended, taken = set(), set()
    for _, at, which in sorted(pairs, reverse=True):
        if at not in extended and which not in taken:
            courses[at].append(seen[which])
            extended.add(at)
            taken.add(which)
    courses += [[place] for which, place in enumerate(seen) if which not in taken]
