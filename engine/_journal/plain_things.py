"""A doubt about a plain thing, such as "a ladder" or "a red bag". The model alone misses much that is small.

The weights are logistic fits. docs/journal.md has their method.
"""

from longwatch.engine._base import Steps
from longwatch.engine._journal.agreement import agreement, odds_of_trait
from longwatch.engine._journal.close_ups import best_region
from longwatch.engine._journal.detectable import ANYONE, kind_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import referees_odds
from longwatch.engine._journal.spotting import spots
from longwatch.engine._journal.traits import colour_of, head_of, takes_reading

# All in log-odds, but for the index's score.
PLAINLY_ABSENT, MISSED, PLAINLY_PRESENT = -2.8, -1.0, 2.5
AGREEMENT_WEIGHT, SCORE_WEIGHT, DOUBT = 0.43, 43.0, 2.6
COLOUR_WEIGHT, USUAL_COLOUR, CLEAR_COLOUR = 0.7, 1.5, 3.0
REFEREED_FROM, REFEREED_TO = -2.4, 1.2
OWN_WEIGHT, REFEREE_WEIGHT, REFEREE_DOUBT = 0.63, 0.83, 0.25


def odds_of_plain(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float | None]:
    """None unless it is in doubt. What the detector knows is so only if it sees one and the model doesn't."""
    index, kind = looker.journal.index, kind_of(thing)
    is_plain = head_of(thing) == thing and not takes_reading(thing)
    if index is None or not is_plain or (kind and (kind == ANYONE or not kind.is_exact)):
        return None
    agreed = yield from agreement(looker, keyframe, thing)
    is_in_doubt = PLAINLY_ABSENT < agreed < (MISSED if kind else PLAINLY_PRESENT)
    if not is_in_doubt or (kind and not (yield from spots(index, keyframe, kind))):
        return None
    return (yield from _looked_at_again(looker, keyframe, thing, agreed))


def _looked_at_again(looker: Looker, keyframe: Keyframe, thing: str, agreed: float) -> Steps[float]:
    """The index scores its best region anew, which is quick. The referee settles what doubt is left."""
    closer, _ = yield from best_region(looker, keyframe, thing)
    odds = AGREEMENT_WEIGHT * agreed + SCORE_WEIGHT * (yield from looker.scores([closer], thing))[0] - DOUBT
    if colour := colour_of(thing):
        named = yield from odds_of_trait(looker, keyframe, colour)
        odds += COLOUR_WEIGHT * (min(max(named, -CLEAR_COLOUR), CLEAR_COLOUR) - USUAL_COLOUR)
    if looker.referee is None or not REFEREED_FROM < odds < REFEREED_TO:
        return odds
    return (
        OWN_WEIGHT * odds
        + REFEREE_WEIGHT * (yield from referees_odds(looker, keyframe, thing))
        - REFEREE_DOUBT
    )
