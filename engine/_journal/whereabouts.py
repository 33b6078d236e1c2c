"""Where someone stands. Both models agree to "a dog on the lawn" if there is a dog, and a lawn."""

import re

from longwatch.engine._base import Steps
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.pictures import decoded
from longwatch.engine._journal.spotting import Spot

# The grounds that the index tells apart by a small patch, each with the words that it may prefer for it.
_LOOKS = {
    "grass": ("grass", "a lawn"),
    "roof": ("a roof",),
    "paving": ("a pavement", "a path", "a road", "a floor"),
}
_GROUNDS = {
    **dict.fromkeys(("grass", "lawn"), "grass"),
    **dict.fromkeys(("roof", "rooftop"), "roof"),
    **dict.fromkeys(("path", "footpath", "pavement", "sidewalk"), "paving"),
}
_GROUNDS |= {part: part for part in ("left", "right", "middle", "foreground", "background")}  # of the picture
_ON_A_GROUND = re.compile(rf"(.+) [oi]n the (?:\w+ )?({'|'.join(_GROUNDS)})")
SIDE, MIDDLE = 0.1, 0.25  # of the picture's width, from its centre; a box between them is in both
CLEAR = 0.02  # of the same, from its centre to a box
FRONT_SHARE, FRONT_FOOT = 0.55, 0.6  # of the largest box's area; of the picture's height
PART_WEIGHT = 30.0  # from those to log-odds
LEAD_WEIGHT = 150.0  # from a lead in the index's score to log-odds
DOUBTS = {"grass": 0.3, "roof": 0.3, "paving": -2.0}  # whoever is on a path's verge counts as on it
FOOT_SHARE, LEAST_REACH, WIDTH_SHARE = 0.25, 0.04, 0.8  # of a box's height, the picture's, a box's width


def whereabouts_in(thing: str) -> tuple[str, list[str]] | None:
    """Such as "a dog", with "left" and "grass", for "a dog on the lawn on the left"."""
    grounds = []
    while found := _ON_A_GROUND.fullmatch(thing):
        thing = found[1]
        grounds.append(_GROUNDS[found[2]])
    return (thing, grounds) if grounds else None


def odds_of_whereabouts(looker: Looker, keyframe: Keyframe, spot: Spot, ground: str) -> Steps[float]:
    """From the patch around the foot of its box."""
    if ground not in _LOOKS:
        return PART_WEIGHT * _depth_in(spot, ground)
    assert looker.journal.index is not None
    (left, top, right, bottom), (rows, columns, _) = spot.zone, decoded(keyframe.picture).shape
    up = max(FOOT_SHARE * (bottom - top), LEAST_REACH)
    x, aside = spot.centre[0], max(WIDTH_SHARE * (right - left), up * rows / columns)
    zone = max(0, x - aside), max(0, bottom - up), min(1, x + aside), min(1, bottom + up)
    patch, scores = (yield from looker.part(keyframe, zone)), dict.fromkeys(_LOOKS, -1.0)
    for name, words in _LOOKS.items():
        for each in words:
            scores[name] = max(
                scores[name], float(patch.vector @ (yield from looker.journal.index.sought(each)))
            )
    return LEAD_WEIGHT * (scores.pop(ground) - max(scores.values())) - DOUBTS[ground]


def _depth_in(spot: Spot, part: str) -> float:
    """Below zero outside it."""
    offset = spot.centre[0] - 0.5
    largest = max(Spot(0, zone).area for zone in (spot.zone, *spot.neighbours))
    front = min(spot.area / largest - FRONT_SHARE, spot.foot[1] - FRONT_FOOT)
    side = min(SIDE, spot.width / 2 + CLEAR)  # a small thing may be wholly on one side
    across = {"left": -offset - side, "right": offset - side, "middle": MIDDLE - abs(offset)}
    return {**across, "foreground": front, "background": -front}[part]
