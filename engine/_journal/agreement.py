"""What the model and the index make of some words and one picture, in log-odds.

The weights are logistic fits with SmolVLM2-500M. docs/journal.md has their method.
"""

from longwatch.engine._base import Steps
from longwatch.engine._journal.common_things import rivals_of
from longwatch.engine._journal.index import Index
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.traits import Answers, Trait

# The model says yes to related things, and the index misses what is small; together they err least.
SCORE_WEIGHT, LEAST_SCORE = 40.0, 0.02
RIVAL_WEIGHT, LEAST_RIVAL = 23.0, 0.04
DOUBT, DOUBT_WITHOUT_INDEX = 3.05, 0.7


def agreement(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    odds = yield from _odds_of_yes(looker, keyframe, thing)
    if (index := looker.journal.index) is None:
        return odds - DOUBT_WITHOUT_INDEX
    return odds + (yield from _evidence(index, keyframe, thing)) - DOUBT


def odds_of_trait(looker: Looker, keyframe: Keyframe, trait: Trait) -> Steps[float]:
    """Against the likeliest other answer."""
    logits = yield from looker.next_token(keyframe, trait.question, trait.beginning)

    def likeliest(choices: tuple[Answers, ...]) -> float:
        starts = (sorted({looker.backbone.text.plain(each)[0] for each in answers}) for answers in choices)
        return max(float(logits[token_ids].float().logsumexp(0)) for token_ids in starts)

    return likeliest(trait.wanted) - likeliest(trait.others)


def _odds_of_yes(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    if (odds := keyframe.verdicts.get(question := f"Is there {thing} in this image?")) is None:
        odds = looker.backbone.odds_of_yes((yield from looker.next_token(keyframe, question)))
        keyframe.remember(question, odds)
    return odds


def _evidence(index: Index, keyframe: Keyframe, thing: str) -> Steps[float]:
    """From the region that matches best, less what speaks for another thing being there instead."""
    regions = keyframe.unpacked_regions()
    score, best = (regions @ (yield from index.sought(thing))).max(0)
    rival = float((index.common[rivals_of(thing)] @ regions[best]).max())
    lead = max(0, rival - max(float(score), LEAST_RIVAL))
    return SCORE_WEIGHT * max(float(score), LEAST_SCORE) - RIVAL_WEIGHT * lead
