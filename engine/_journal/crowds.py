"""One person among many, who is too small to move the index's scores and too often hidden to be followed."""

from collections.abc import Sequence

from longwatch.engine._base import Steps
from longwatch.engine._journal.close_ups import enlarged, spot_of
from longwatch.engine._journal.detectable import ANYONE, kind_of
from longwatch.engine._journal.following import (
    FOLLOWED,
    MAX_HIDDEN,
    MAX_STEPS,
    MAX_TOGETHER,
    REACH,
    SAME_COLOURS,
    Place,
    places,
)
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.spotting import spots
from longwatch.engine._journal.traits import head_of

STANDING_OUT, CLEAR_LEAD = 0.7, 0.1  # the likeness of its nearest look-alike, and its own lead over that
MAX_PROBES, KEYFRAMES_PER_PROBE = 8, 6  # each takes a detection, and the index on everyone in it


def has_a_crowd(looker: Looker, keyframes: Sequence[Keyframe]) -> Steps[bool]:
    """In any that the detector has been run on."""
    for keyframe in (each for each in keyframes if each.detections is not None):
        if len((yield from spots(looker.journal.index, keyframe, ANYONE)) or ()) > MAX_TOGETHER:
            return True
    return False


def likeliest_in_a_crowd(looker: Looker, keyframes: Sequence[Keyframe], thing: str) -> Steps[Keyframe | None]:
    """Of a few that are spread over these, the one in which someone's close-up fits the words best."""
    assert looker.journal.index is not None
    stride = max(KEYFRAMES_PER_PROBE, -(-len(keyframes) // MAX_PROBES))
    sought, scores = (yield from looker.journal.index.sought(thing)), {}
    for keyframe in keyframes[stride // 2 :: stride]:
        if spot := (yield from spot_of(looker, keyframe, thing)):
            scores[keyframe] = float((yield from enlarged(looker, keyframe, spot)).vector @ sought)
    return max(scores, key=scores.__getitem__, default=None)


def course_in_a_crowd(
    looker: Looker, keyframes: Sequence[Keyframe], keyframe: Keyframe, thing: str
) -> Steps[list[Place] | None]:
    """By its likeness to this one sighting, since a chain of likenesses drifts. None unless it stands out."""
    index, kind = looker.journal.index, kind_of(head_of(thing))
    if (
        kind is None
        or keyframe not in keyframes
        or (spot := (yield from spot_of(looker, keyframe, thing))) is None
    ):
        return None
    crowd = yield from places(index, keyframe, kind, FOLLOWED)
    first = next(each for each in crowd if each.spot == spot)
    rival = max((first.likeness(each) for each in crowd if not each.spot.is_part_of(spot)), default=0)
    if rival > STANDING_OUT:
        return None
    at, found = keyframes.index(keyframe), [first]
    for onwards in (keyframes[:at][::-1], keyframes[at + 1 :]):
        last, steps = first, 1
        for each in onwards[:MAX_STEPS]:
            seen = yield from places(index, each, kind, FOLLOWED)
            near = (place for place in seen if last.distance(place) <= steps * REACH)
            match = max(near, key=first.likeness, default=None)
            if match and first.likeness(match) > max(rival + CLEAR_LEAD, SAME_COLOURS):
                found.append(match)
                last, steps = match, 1
            elif (steps := steps + 1 + int(each.end - each.start)) > MAX_HIDDEN + 1:
                break
    return sorted(found, key=lambda place: place.keyframe.start)
