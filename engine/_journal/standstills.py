"""When something stood still. No single picture shows that, but its followed box does."""

import math
from collections.abc import Sequence

from longwatch.engine._base import Steps
from longwatch.engine._journal.detectable import kind_of
from longwatch.engine._journal.following import FOLLOWED, Place, places
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.movement import course_during, movements
from longwatch.engine._journal.search import BLINK_SECONDS, Visit
from longwatch.engine._journal.traits import head_of

SWAY = 0.035  # of its length: how far the foot and the middle of its box may wander
LEAST_SECONDS = 5.0


def standstills(looker: Looker, visit: Visit, thing: str) -> Steps[list[Visit]]:
    """Within one visit."""
    if not (own := (yield from course_during(looker, visit, thing))):
        return _between(visit, (yield from movements(looker, [visit], thing)))
    keyframes, found = looker.journal.between(visit.start, visit.end), list[Visit]()
    runs = _runs(own)
    for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
        first = yield from _furthest(looker, keyframes, thing, run[0], (before or run[:1])[-1])
        last = yield from _furthest(looker, keyframes, thing, run[-1], (after or run[-1:])[0])
        start, end = first.keyframe.start, last.keyframe.end
        if end - start < LEAST_SECONDS or not _is_in_place(first, last):  # or it has crept past
            continue
        if found and start - found[-1].end <= BLINK_SECONDS:  # a shuffle of the feet
            found[-1] = found[-1]._replace(end=end)
        else:
            found.append(Visit(start, end, run[len(run) // 2].keyframe, visit.odds))
    return found


def _between(visit: Visit, moves: list[Visit]) -> list[Visit]:
    times = [visit.start, *(time for each in moves for time in (each.start, each.end)), visit.end]
    rests = (visit.within(start, end) for start, end in zip(times[::2], times[1::2], strict=True))
    return [each for each in rests if each.seconds >= LEAST_SECONDS or not moves]


def _runs(own: list[Place]) -> list[list[Place]]:
    runs = [[own[0]]]
    for place in own[1:]:
        if _is_in_place(runs[-1][0], place):
            runs[-1].append(place)
        else:
            runs.append([place])
    return runs


def _furthest(
    looker: Looker, keyframes: Sequence[Keyframe], thing: str, still: Place, moved: Place
) -> Steps[Place]:
    """By halving, since a course passes over keyframes."""
    inside, outside = still, keyframes.index(moved.keyframe)
    while abs(outside - (at := keyframes.index(inside.keyframe))) > 1:
        middle = (at + outside) // 2
        seen = yield from places(looker.journal.index, keyframes[middle], kind_of(head_of(thing)), FOLLOWED)
        there = next((each for each in seen if _is_in_place(still, each)), None)
        inside, outside = (there, outside) if there else (inside, middle)
    return inside


def _is_in_place(first: Place, second: Place) -> bool:
    one, other = first.spot, second.spot
    return max(math.dist(one.foot, other.foot), math.dist(one.centre, other.centre)) <= SWAY * one.length
