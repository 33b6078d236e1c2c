"""What someone stands on. Both models agree to "a dog on the lawn" if there is a dog, and a lawn."""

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
_ON_A_GROUND = re.compile(rf"(.+) on the (?:\w+ )?({'|'.join(_GROUNDS)})")
LEAD_WEIGHT = 150.0  # from a lead in the index's score to log-odds
DOUBTS = {"grass": 0.3, "roof": 0.3, "paving": -2.0}  # whoever is on a path's verge counts as on it
FOOT_SHARE, LEAST_REACH, WIDTH_SHARE = 0.25, 0.04, 0.8  # of a box's height, the picture's, a box's width


def on_a_ground(thing: str) -> tuple[str, str] | None:
    """Such as "a dog" and "grass", for "a dog on the lawn"."""
    return (found[1], _GROUNDS[found[2]]) if (found := _ON_A_GROUND.fullmatch(thing)) else None


def odds_of_ground(looker: Looker, keyframe: Keyframe, spot: Spot, ground: str) -> Steps[float]:
    """From the patch around the foot of its box."""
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
