"""Telling apart the few people, or cars, whose stays overlap and so make one visit."""

import math

from longwatch.engine._base import Steps
from longwatch.engine._journal.close_ups import alone
from longwatch.engine._journal.detectable import kind_of
from longwatch.engine._journal.following import MAX_TOGETHER, Place, course, places
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.search import BLINK_SECONDS, Visit
from longwatch.engine._journal.spotting import PLAIN

SECONDS_PER_PROBE, MAX_PROBES = 12, 6
SAME_AGAIN = 0.85  # likeness of colours


def individuals(looker: Looker, visit: Visit, thing: str) -> Steps[list[Visit]]:
    """In their order of arrival, each with a close-up as its best frame. Or else the visit as it is."""
    index, kind = looker.journal.index, kind_of(thing)
    if kind is None or not kind.is_exact:
        return [visit]
    keyframes, probed = looker.journal.between(visit.start, visit.end), []
    # For whoever has just come.
    newest = [each for each in keyframes[-1:] if each is looker.journal.keyframes[-1]]
    for probe in dict.fromkeys(_probes(keyframes, visit) + newest):
        probed.append((yield from places(index, probe, kind, PLAIN)))
    if not 1 < max(map(len, probed), default=0) <= MAX_TOGETHER:
        return [visit]
    courses: list[list[Place]] = []
    for together in sorted(probed, key=len, reverse=True):
        for place in _newcomers(together, courses):
            if (own := (yield from course(index, keyframes, kind, place))) is None:
                return [visit]
            courses.append(own)
    stays = []
    for own in _mended(courses):
        start, end = own[0].keyframe.start, own[-1].keyframe.end
        if end - start > BLINK_SECONDS:
            clearest = max(own, key=lambda place: place.spot.clarity)
            stays.append(
                Visit(start, end, (yield from alone(looker, clearest.keyframe, clearest.spot)), visit.odds)
            )
    return sorted(stays, key=lambda each: each.start) if len(stays) > 1 else [visit]


def _probes(keyframes: list[Keyframe], visit: Visit) -> list[Keyframe]:
    number = min(math.ceil(visit.seconds / SECONDS_PER_PROBE), MAX_PROBES, len(keyframes))
    return [keyframes[len(keyframes) * (2 * at + 1) // (2 * number)] for at in range(number)]


def _newcomers(together: list[Place], courses: list[list[Place]]) -> list[Place]:
    """Those of one keyframe that are left when each course of that time has taken its own."""
    left = list(together)
    for own in courses:
        if left and own[0].keyframe.start <= (time := left[0].keyframe.start) <= own[-1].keyframe.end:
            nearest = min(own, key=lambda place: place.keyframe.distance(time))
            del left[max(range(len(left)), key=lambda at: nearest.fit(left[at]))]
    return left


def _mended(courses: list[list[Place]]) -> list[list[Place]]:
    """One who was hidden for a while is no newcomer."""
    mended: list[list[Place]] = []
    for own in sorted(courses, key=lambda each: each[0].keyframe.start):
        ended = (each for each in mended if each[-1].keyframe.start < own[0].keyframe.start)
        if same := next((each for each in ended if _middle(each).likeness(_middle(own)) >= SAME_AGAIN), None):
            same += own
        else:
            mended.append(own)
    return mended


def _middle(own: list[Place]) -> Place:
    return own[len(own) // 2]
