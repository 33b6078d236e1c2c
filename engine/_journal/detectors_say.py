"""What the detector adds to the check, in log-odds.

It misses what fills the picture, and takes several looks' time, so it only tips a doubt.
"""

from longwatch.engine._base import Steps
from longwatch.engine._journal.agreement import odds_of_trait
from longwatch.engine._journal.close_ups import PLAIN_AREA
from longwatch.engine._journal.detectable import ANYONE, SPECIES, Kind, kind_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import referees_odds
from longwatch.engine._journal.spotting import CERTAIN, LIKELY, PLAIN, UNSEEN, Spot, spots
from longwatch.engine._journal.traits import head_of, species_among

HOPELESS, SURE = -1.5, 0.6  # a verdict between these is a doubt
CERTAIN_CREDIT, MOST_PERSON_CREDIT, UNSEEN_DOUBT, OTHER_SPECIES_DOUBT = 1.6, 4.2, 1.2, 3.5
NAMED_OTHERWISE = ("bird", "elephant")  # after "It is a", the model says "parrot", or needs "an"


def detectors_say(looker: Looker, keyframe: Keyframe, thing: str, verdict: float) -> Steps[float]:
    index, kind = looker.journal.index, kind_of(head_of(thing))
    if 0 < verdict < OTHER_SPECIES_DOUBT and (yield from _is_another_animal(looker, keyframe, kind)):
        return -OTHER_SPECIES_DOUBT
    is_anyone = kind == ANYONE
    hopeless = SURE - MOST_PERSON_CREDIT if is_anyone else HOPELESS
    if kind is None or head_of(thing) != thing or not hopeless < verdict < UNSEEN_DOUBT + SURE:
        return 0
    if not (found := (yield from spots(index, keyframe, kind, UNSEEN))):
        return 0 if found is None else -UNSEEN_DOUBT
    if is_anyone and verdict < HOPELESS and (yield from _is_a_likeness(looker, keyframe, found[0])):
        return 0
    if is_anyone:  # whom it knows best, in noise and dim light too
        return min(max(found[0].odds + 1, 0), MOST_PERSON_CREDIT)
    return CERTAIN_CREDIT * (kind.is_exact and found[0].probability >= CERTAIN)


def _is_a_likeness(looker: Looker, keyframe: Keyframe, spot: Spot) -> Steps[bool]:
    """Such as a large toy. Neither model would overlook a person who was in such plain view."""
    if looker.referee is None or spot.area < PLAIN_AREA or spot.is_at_an_edge:
        return False
    return (yield from referees_odds(looker, keyframe, "a person")) < 0


def _is_another_animal(looker: Looker, keyframe: Keyframe, kind: Kind | None) -> Steps[bool]:
    """To the model, any fur or feathers may be a dog."""
    index = looker.journal.index
    if kind is None or kind.number not in SPECIES:
        return False
    if (own := (yield from spots(index, keyframe, kind, UNSEEN))) is None:
        return False
    name, others = SPECIES[kind.number], list[Spot]()
    for number in SPECIES.keys() - {kind.number}:
        others += (yield from spots(index, keyframe, Kind(number, is_exact=True), UNSEEN)) or ()
    if any(
        all(each.probability < spot.probability for each in others if each.is_part_of(spot)) for spot in own
    ):
        return False
    least = PLAIN if name == "bird" else LIKELY  # birds differ so much that it takes some for beasts
    if any(each.probability >= least for each in others):
        return True
    if name in NAMED_OTHERWISE:
        return False
    return (yield from odds_of_trait(looker, keyframe, species_among(name, SPECIES.values()))) < 0
