"""When something was close to the camera. Both models agree to that of almost any picture."""

import itertools
import math

from longwatch.engine._base import Steps
from longwatch.engine._journal.close_ups import FILLING_AREA
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.movement import GROWN, course_during
from longwatch.engine._journal.search import Visit

NEAR, FAR = "a blurry extreme close-up", "a wide shot"
LEAST_CHANGE = 0.04  # of the index's score
CLOSE = 0.7  # of the way from its farthest to its nearest


def close_spells(looker: Looker, visit: Visit, thing: str) -> Steps[list[Visit] | None]:
    """Within one visit, each with its nearest frame as its best. None if it kept its distance."""
    if not (nearness := (yield from _by_its_box(looker, visit, thing))):
        nearness = yield from _by_the_index(looker, visit)
    if not nearness:
        return None
    low, high = min(nearness.values()), max(nearness.values())
    runs = itertools.groupby(nearness, lambda each: nearness[each] >= low + CLOSE * (high - low))
    spells = [list(run) for is_close, run in runs if is_close]
    return [
        Visit(run[0].start, run[-1].end, max(run, key=nearness.__getitem__), visit.odds) for run in spells
    ]


def _by_its_box(looker: Looker, visit: Visit, thing: str) -> Steps[dict[Keyframe, float]]:
    """A box that fills the picture can't grow."""
    own = (yield from course_during(looker, visit, thing)) or []
    if len(own) < 3 or max(each.spot.area for each in own) > FILLING_AREA:
        return {}
    sizes = {each.keyframe: math.sqrt(each.spot.area) for each in own}
    return sizes if max(sizes.values()) >= GROWN * min(sizes.values()) else {}


def _by_the_index(looker: Looker, visit: Visit) -> Steps[dict[Keyframe, float]]:
    assert looker.journal.index is not None
    axis = (yield from looker.journal.index.text(NEAR)) - (yield from looker.journal.index.text(FAR))
    scores = {each: float(each.vector @ axis) for each in looker.journal.between(visit.start, visit.end)}
    return scores if max(scores.values()) - min(scores.values()) >= LEAST_CHANGE else {}
