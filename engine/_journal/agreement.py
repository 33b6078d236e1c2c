"""What the model, the index and the referee make of some words and one picture, in log-odds.

The weights are logistic fits with SmolVLM2-500M. docs/journal.md has their method.
"""

from longwatch.engine._base import Steps
from longwatch.engine._journal.common_things import rivals_of
from longwatch.engine._journal.index import Index
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.traits import Answers, Trait, head_of

# The model says yes to related things, and the index misses what is small; together they err least.
SCORE_WEIGHT, LEAST_SCORE = 40.0, 0.02
RIVAL_WEIGHT, LEAST_RIVAL = 23.0, 0.04
DOUBT, DOUBT_WITHOUT_INDEX = 3.05, 0.7
OWN_WEIGHT, REFEREE_WEIGHT, REFEREED_DOUBT = 0.5, 0.8, 1.1
HEAD_SLACK = 1.0  # "a man in black" is at most this much likelier than "a man"
ANSWER_WEIGHT, ANSWER_DOUBT = 0.9, 0.65  # of both, for a question as it was asked
BE_BRIEF = "\nGive a very brief answer."  # or the model may say that it can't tell


def agreement(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    odds = yield from _odds_of_yes(looker, keyframe, thing)
    if (index := looker.journal.index) is None:
        return odds - DOUBT_WITHOUT_INDEX
    return odds + (yield from _evidence(index, keyframe, thing)) - DOUBT


def refereed(looker: Looker, keyframe: Keyframe, thing: str, agreed: float) -> Steps[float | None]:
    """`agreed` with the referee's opinion, or None if there is no referee. `keyframe` may be a close-up."""
    if (odds := (yield from looker.referees_odds(keyframe, f"is there {thing}?"))) is None:
        return None
    if (head := head_of(thing)) != thing and odds > 0:
        of_head = yield from looker.referees_odds(keyframe, f"is there {head}?")
        odds = min(odds, (of_head or 0) + HEAD_SLACK)
    return OWN_WEIGHT * agreed + REFEREE_WEIGHT * odds - REFEREED_DOUBT


def odds_of_answer(looker: Looker, keyframe: Keyframe, question: str) -> Steps[float | None]:
    """Of a yes to any question about the picture, or None if there is no referee."""
    if (odds := (yield from looker.referees_odds(keyframe, question))) is None:
        return None
    own = looker.backbone.odds_of_yes((yield from looker.next_token(keyframe, question + BE_BRIEF)))
    return ANSWER_WEIGHT * (odds + own) - ANSWER_DOUBT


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
