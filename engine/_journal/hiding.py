"""A thing that stays in its place hasn't gone while someone stands before it, or the lights are off."""

from longwatch.engine._base import Steps
from longwatch.engine._journal.checking import check
from longwatch.engine._journal.detectable import is_a_vehicle
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.search import Visit

MAX_VISITS = 24  # each absence takes a few looks
MAX_SAMPLES = 24  # keyframes of the later visit
SAME_PLACE = 0.9  # cosine of its region, before and after


def rejoined(looker: Looker, visits: list[Visit], thing: str) -> Steps[list[Visit]]:
    """Of a lifeless thing. One that is held up to the camera twice is never seen alone, so it stays two."""
    if not 1 < len(visits) <= MAX_VISITS:
        return visits
    joined = visits[:1]
    for visit in visits[1:]:
        before = joined[-1]
        is_hidden = yield from _could_be_hidden(looker, before.end, visit.start, thing)
        if is_hidden and (yield from _is_back_in_its_place(looker, before, visit, thing)):
            joined[-1] = before._replace(end=visit.end, odds=max(before.odds, visit.odds))
        else:
            joined.append(visit)
    return joined


def _is_back_in_its_place(looker: Looker, before: Visit, after: Visit, thing: str) -> Steps[bool]:
    journal = looker.journal
    assert journal.index is not None
    sought, later = (yield from journal.index.sought(thing)), journal.between(after.start, after.end)
    samples = later[:: 1 + len(later) // MAX_SAMPLES]
    for keyframe in dict.fromkeys((_longest(journal.between(before.start, before.end)), before.best)):
        regions = keyframe.unpacked_regions()
        place = int((regions @ sought).argmax())
        if (
            any(each.unpacked_regions()[place] @ regions[place] >= SAME_PLACE for each in samples)
            and (yield from check(looker, keyframe, "a person")) <= 0
        ):
            return True
    return False


def _could_be_hidden(looker: Looker, since: float, until: float, thing: str) -> Steps[bool]:
    """Nobody hides a vehicle."""
    if not (between := [each for each in looker.journal.between(since, until) if since < each.start < until]):
        return False
    for each in (_longest(between), *(between[len(between) * quarter // 4] for quarter in (1, 2, 3))):
        if not each.light.is_black and (
            is_a_vehicle(thing) or (yield from check(looker, each, "a person")) <= 0
        ):
            return False
    return True


def _longest(keyframes: list[Keyframe]) -> Keyframe:
    return max(keyframes, key=lambda each: each.end - each.start)
