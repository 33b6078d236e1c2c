"""When something stood still. No single picture shows that, but its followed box does."""

import math
from collections.abc import Sequence

from longwatch.engine._base import Steps
from longwatch.engine._journal.detectable import kind_of
from longwatch.engine._journal.following import FOLLOWED, Place, places
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.movement import course_during
from longwatch.engine._journal.search import Visit
from longwatch.engine._journal.traits import head_of

SWAY = 0.035  # of its length: how far the foot and the middle of its box may wander
LEAST_SECONDS = 3.0


def standstills(looker: Looker, visit: Visit, thing: str) -> Steps[list[Visit] | None]:
    """Within one visit. None if it can't be followed."""
    if not (own := (yield from course_during(looker, visit, thing))):
        return None
    keyframes, found = looker.journal.between(visit.start, visit.end), []
    runs = _runs(own)
    for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
        if run[-1].keyframe.end - run[0].keyframe.start >= LEAST_SECONDS:
            first = yield from _furthest(looker, keyframes, thing, run[0], before[-1] if before else None)
            last = yield from _furthest(looker, keyframes, thing, run[-1], after[0] if after else None)
            found.append(Visit(first.start, last.end, run[len(run) // 2].keyframe, visit.odds))
    return found


def _runs(own: list[Place]) -> list[list[Place]]:
    runs = [[own[0]]]
    for place in own[1:]:
        if _is_in_place(runs[-1][0], place):
            runs[-1].append(place)
        else:
            runs.append([place])
    return runs


def _furthest(
    looker: Looker, keyframes: Sequence[Keyframe], thing: str, still: Place, moved: Place | None
) -> Steps[Keyframe]:
    """By halving, since a course passes over keyframes."""
    inside, outside = keyframes.index(still.keyframe), keyframes.index((moved or still).keyframe)
    while abs(outside - inside) > 1:
        middle = (inside + outside) // 2
        seen = yield from places(looker.journal.index, keyframes[middle], kind_of(head_of(thing)), FOLLOWED)
        is_there = any(_is_in_place(still, each) for each in seen)
        inside, outside = (middle, outside) if is_there else (inside, middle)
    return keyframes[inside]


def _is_in_place(first: Place, second: Place) -> bool:
    one, other = first.spot, second.spot
    return max(math.dist(one.foot, other.foot), math.dist(one.centre, other.centre)) <= SWAY * one.length
