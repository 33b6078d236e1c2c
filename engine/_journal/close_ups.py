"""One person or thing, cut out and enlarged, so that it isn't mixed up with its neighbours."""

from dataclasses import replace

import torch

from longwatch.engine._base import Steps
from longwatch.engine._journal.detectable import kind_of
from longwatch.engine._journal.index import surroundings_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.pictures import decoded
from longwatch.engine._journal.spotting import LIKELY, Spot, spots
from longwatch.engine._journal.traits import head_of, takes_company

MAX_CANDIDATES, MAX_DESCRIBED = 5, 10  # the largest; far off, a colour still shows, but not who is a woman
MARGIN, NARROWEST = 1.25, 0.75  # times a box's size; the shorter side against the longer
PLAIN_AREA = 0.08  # of the picture; a lone thing this large reads well enough as it is
FOREGROUND, HALF = 0.3, 0.55  # of the largest box's area; of the picture's width
MIXED_UP = 0.25  # of a box's area, in its neighbours'
FILLING_AREA = 0.4  # and one this large can't be enlarged


def close_up_of(
    looker: Looker, keyframe: Keyframe, thing: str, is_needed: bool = False
) -> Steps[Keyframe | None]:
    """Of whatever the detector sees that fits the words best. None if it sees nothing of the kind."""
    found = yield from spots(looker.journal.index, keyframe, kind_of(head_of(thing)), LIKELY)
    if found and len(found) == 1 and found[0].area >= (FILLING_AREA if is_needed else PLAIN_AREA):
        return keyframe
    spot = yield from spot_of(looker, keyframe, thing)
    return spot and (yield from enlarged(looker, keyframe, spot, thing))


def spot_of(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[Spot | None]:
    found = yield from spots(index := looker.journal.index, keyframe, kind_of(head_of(thing)), LIKELY)
    if index is None or not found or len(found) == 1:
        return found[0] if found else None
    sought, scored = (yield from index.sought(thing)), []
    for spot in largest(found, MAX_CANDIDATES if head_of(thing) == thing else MAX_DESCRIBED):
        scored.append((float((yield from enlarged(looker, keyframe, spot)).vector @ sought), spot))
    return max(scored)[1]


def is_half_hidden(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[bool]:
    """Whether some of its kind overlap so much that a close-up would mix them up."""
    found = yield from spots(looker.journal.index, keyframe, kind_of(head_of(thing)), LIKELY)
    return any(each.shared > MIXED_UP for each in found or ())


def on_one_side(looker: Looker, keyframe: Keyframe, noun: str, is_left: bool) -> Steps[list[Keyframe]]:
    """Close-ups of its kind, from that side on. If the detector sees none there, that half of the picture."""
    kind, half = kind_of(noun), (0, 0, HALF, 1) if is_left else (1 - HALF, 0, 1, 1)
    found = yield from spots(looker.journal.index, keyframe, kind, LIKELY)
    if not (kind and found) or (len(found) == 1 and not half[0] <= found[0].centre[0] <= half[2]):
        return [replace((yield from looker.part(keyframe, half)), id=keyframe.id)]
    near = [each for each in found if each.area >= FOREGROUND * max(spot.area for spot in found)]
    close_ups = []
    for spot in sorted(near, key=lambda each: each.centre[0], reverse=not is_left)[:2]:
        own = torch.tensor([[kind.number, spot.probability, 0, 0, 1, 1]])  # its neighbours aren't meant
        close_up = yield from enlarged(looker, keyframe, spot)
        close_ups.append(replace(close_up, id=keyframe.id, detections=own, verdicts={}))
    return close_ups


def alone(looker: Looker, keyframe: Keyframe, spot: Spot) -> Steps[Keyframe]:
    """A close-up that stands in for the keyframe, and in which the detector sees no neighbours."""
    return replace(
        (yield from enlarged(looker, keyframe, spot)), id=keyframe.id, detections=torch.empty(0, 6)
    )


def best_region(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[tuple[Keyframe, float]]:
    """The index's, enlarged, and with the score that it had before."""
    assert looker.journal.index is not None
    score, best = (keyframe.unpacked_regions()[1:] @ (yield from looker.journal.index.sought(thing))).max(0)
    return (yield from looker.part(keyframe, surroundings_of(int(best)))), float(score)


def largest(found: list[Spot], number: int) -> list[Spot]:
    return sorted(found, key=lambda spot: -spot.area)[:number]


def enlarged(looker: Looker, keyframe: Keyframe, spot: Spot, thing: str = "") -> Steps[Keyframe]:
    """With its neighbours covered, unless they may be a part of `thing`."""
    rows, columns, _ = decoded(keyframe.picture).shape
    aspect, (left, top, right, bottom) = columns / rows, spot.zone
    width, height = MARGIN * (right - left), MARGIN * (bottom - top)
    width, height = max(width, NARROWEST * height / aspect), max(height, NARROWEST * width * aspect)
    x, y = (left + right) / 2, (top + bottom) / 2
    zone = max(0, x - width / 2), max(0, y - height / 2), min(1, x + width / 2), min(1, y + height / 2)
    only = spot if spot.neighbours and not takes_company(thing) else None
    return (yield from looker.part(keyframe, zone, only))
