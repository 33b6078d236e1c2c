"""The one check of whether a thing is in a keyframe. Searches, questions and watches all use it."""

import torch

from longwatch.engine._base import Steps
from longwatch.engine._journal.close_ups import MAX_CANDIDATES, close_up_of, enlarged
from longwatch.engine._journal.common_things import rivals_of
from longwatch.engine._journal.detectable import ROLES, SPECIES, Kind, kind_of, singular_of
from longwatch.engine._journal.index import Index, surroundings_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.spotting import CERTAIN, PLAIN, UNSEEN, spots
from longwatch.engine._journal.traits import (
    DIGITS,
    Answers,
    Trait,
    alternatives_of,
    amount_of,
    amount_question,
    belonging_of,
    head_of,
    traits_of,
)

# The model says yes to related things, and the index misses what is small; together they err least.
# A logistic fit with SmolVLM2-500M gave these, in log-odds. docs/journal.md has its method.
SCORE_WEIGHT, LEAST_SCORE = 40.0, 0.02
RIVAL_WEIGHT, LEAST_RIVAL = 23.0, 0.04
DOUBT, DOUBT_WITHOUT_INDEX = 3.05, 0.7
HOPELESS, SURE = -1.5, 0.6  # a verdict between these gets a closer look
LEAST_GAIN, CLOSER_WEIGHT = 0.002, 2 / 3
COLOUR_CREDIT, COLOUR_WEIGHT = 0.8, 1.5  # the right colour adds a little, and a wrong one decides
HEAD_SLACK = 1.0  # "a man in black" is at most this much likelier than "a man"
BELONGING_SLACK = 0.3
# The model agrees to a description of which half is true. So in a close-up, what it and the index make of
# the whole description is set against what they make of its head. A second logistic fit gave these.
WHOLE_WEIGHT, CLOSE_WEIGHT, HEAD_WEIGHT, LEAD_WEIGHT, CLOSE_DOUBT = 0.7, 1.7, 1.0, 65.0, 0.3
BEYOND_DOUBT, HALF_TRUTH_DOUBT = 3.0, 0.8  # the second is for a description that gets no close-up
HOPELESS_IN_A_CROWD = -2.3  # where the model overlooks one person among several
CERTAIN_CREDIT, UNSEEN_DOUBT, OTHER_SPECIES_DOUBT = 1.6, 1.2, 3.5  # log-odds
MAX_VERDICTS = 32  # for each keyframe


def check(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """The log-odds that `thing`, such as "a dog" or "a man in a red coat", is in the keyframe."""
    if (verdict := keyframe.verdicts.get(thing)) is None:
        verdict = yield from _by_parts(looker, keyframe, thing)
        _remember(keyframe, thing, verdict)
    return verdict


def number_of(looker: Looker, keyframe: Keyframe, plural: str) -> Steps[int]:
    """The model counts up to nine, and poorly, so it is asked only about what the detector can't tell."""
    found = yield from spots(looker.journal.index, keyframe, kind := kind_of(plural))
    if found and kind and (kind.is_exact or plural.removesuffix("s") in ROLES):
        return len(found)
    if found and len(found) <= MAX_CANDIDATES:
        number = 0
        for spot in found:
            number += (
                yield from check(looker, (yield from enlarged(looker, keyframe, spot)), singular_of(plural))
            ) > 0
        return number
    question, beginning = amount_question(plural)
    if question not in keyframe.verdicts:
        logits = yield from looker.next_token(keyframe, question, beginning)
        _remember(
            keyframe, question, int(logits[[looker.backbone.text.plain(each)[0] for each in DIGITS]].argmax())
        )
    number = int(keyframe.verdicts[question])
    return min(number, len(found)) if found else number


def _remember(keyframe: Keyframe, asked: str, verdict: float) -> None:
    keyframe.verdicts[asked] = verdict
    if len(keyframe.verdicts) > MAX_VERDICTS:
        del keyframe.verdicts[next(iter(keyframe.verdicts))]


def _by_parts(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """Neither model follows "or" or "without", and both agree to a whole of which they see half."""
    owner, _, lacked = thing.partition(" without ")
    if lacked:
        verdict = yield from check(looker, keyframe, owner)
        return verdict if verdict <= 0 else min(verdict, -(yield from check(looker, keyframe, lacked)))
    if either := alternatives_of(thing):
        first = yield from check(looker, keyframe, either[0])
        return max(first, (yield from check(looker, keyframe, either[1])))
    verdict = yield from _judge(looker, keyframe, thing)
    if 0 < verdict < OTHER_SPECIES_DOUBT and (yield from _is_another_animal(looker, keyframe, thing)):
        return verdict - OTHER_SPECIES_DOUBT
    if HOPELESS < verdict < UNSEEN_DOUBT + SURE and head_of(thing) == thing:
        verdict += yield from _detectors_say(looker, keyframe, thing)
    if HOPELESS < verdict < SURE and (index := looker.journal.index) and head_of(thing) == thing:
        verdict = yield from _look_closer(looker, index, keyframe, thing, verdict)
    if verdict > 0 and (belonging := belonging_of(thing)):
        return min(verdict, (yield from check(looker, keyframe, belonging)) + BELONGING_SLACK)
    return verdict


def _detectors_say(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """It misses what fills the picture and knows few things, so it only tips a doubt."""
    found = yield from spots(looker.journal.index, keyframe, kind := kind_of(thing), UNSEEN)
    if found is None or kind is None:
        return 0
    return CERTAIN_CREDIT * (kind.is_exact and found[0].probability >= CERTAIN) if found else -UNSEEN_DOUBT


def _is_another_animal(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[bool]:
    index, kind = looker.journal.index, kind_of(head_of(thing))
    if kind is None or kind.number not in SPECIES or (yield from spots(index, keyframe, kind, UNSEEN)):
        return False
    for number in SPECIES:
        if (yield from spots(index, keyframe, Kind(number, is_exact=True))):
            return True
    return False


def _look_closer(
    looker: Looker, index: Index, keyframe: Keyframe, thing: str, verdict: float
) -> Steps[float]:
    """Most doubts are about something small. Enlarged, it scores higher, and then the model decides."""
    score, best = (keyframe.unpacked_regions()[1:] @ (yield from index.sought(thing))).max(0)
    closer = yield from looker.part(keyframe, surroundings_of(int(best)))
    gain = (yield from looker.scores([closer], thing))[0] - float(score)
    if verdict <= 0 and gain <= LEAST_GAIN:
        return verdict
    return verdict + CLOSER_WEIGHT * ((yield from _judge(looker, closer, thing)) - verdict)


def _judge(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    head, traits = head_of(thing), traits_of(thing)
    if head != thing and any(trait.decides for trait in traits):
        bound = (yield from check(looker, keyframe, head)) + HEAD_SLACK
        return bound if bound <= HOPELESS else min(bound, (yield from _decided(looker, keyframe, thing)))
    verdict, subject = (yield from _agreement(looker, keyframe, thing)), keyframe
    if verdict > HOPELESS_IN_A_CROWD and (traits or (head != thing and verdict < BEYOND_DOUBT)):
        close_up = yield from close_up_of(looker, keyframe, thing, is_needed=not traits)
        subject = close_up or keyframe
        if head != thing and close_up and (close_up is not keyframe or not traits):
            verdict = WHOLE_WEIGHT * verdict + (yield from _against_its_head(looker, close_up, thing))
        elif not traits:
            verdict -= HALF_TRUTH_DOUBT
    for trait in traits:
        if verdict > HOPELESS:
            odds = yield from _odds_of(looker, subject, trait)
            credit = min(max(odds, 0), COLOUR_CREDIT / len(traits))
            verdict = min(verdict + credit, COLOUR_WEIGHT * odds + COLOUR_CREDIT)
    if head != thing and verdict > HOPELESS:
        verdict = min(verdict, (yield from _judge(looker, subject, head)) + HEAD_SLACK)
    return verdict


def _decided(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """A state or an amount."""
    if amount := amount_of(thing):
        least, kind = amount[0], kind_of(amount[1])
        found = yield from spots(looker.journal.index, keyframe, kind, UNSEEN)
        if found and kind and (kind.is_exact or len(found) < least):
            last = found[least - 1].probability if len(found) >= least else 0
            return float(torch.logit(torch.tensor([last, PLAIN]), eps=1e-3).diff().neg())
    return (yield from _odds_of(looker, keyframe, traits_of(thing)[0]))


def _agreement(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    odds = yield from _odds_of_yes(looker, keyframe, thing)
    if (index := looker.journal.index) is None:
        return odds - DOUBT_WITHOUT_INDEX
    return odds + (yield from _evidence(index, keyframe, thing)) - DOUBT


def _against_its_head(looker: Looker, close_up: Keyframe, thing: str) -> Steps[float]:
    head = head_of(thing)
    lead = (yield from looker.scores([close_up], thing))[0] - (yield from looker.scores([close_up], head))[0]
    odds = CLOSE_WEIGHT * (yield from _odds_of_yes(looker, close_up, thing))
    odds -= HEAD_WEIGHT * (yield from _odds_of_yes(looker, close_up, head))
    return odds + LEAD_WEIGHT * lead - CLOSE_DOUBT


def _odds_of_yes(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    if (odds := keyframe.verdicts.get(question := f"Is there {thing} in this image?")) is None:
        odds = looker.backbone.odds_of_yes((yield from looker.next_token(keyframe, question)))
        _remember(keyframe, question, odds)
    return odds


def _evidence(index: Index, keyframe: Keyframe, thing: str) -> Steps[float]:
    """From the region that matches best, less what speaks for another thing being there instead."""
    regions = keyframe.unpacked_regions()
    score, best = (regions @ (yield from index.sought(thing))).max(0)
    rival = float((index.common[rivals_of(thing)] @ regions[best]).max())
    lead = max(0, rival - max(float(score), LEAST_RIVAL))
    return SCORE_WEIGHT * max(float(score), LEAST_SCORE) - RIVAL_WEIGHT * lead


def _odds_of(looker: Looker, keyframe: Keyframe, trait: Trait) -> Steps[float]:
    """Against the likeliest other answer."""
    logits = yield from looker.next_token(keyframe, trait.question, trait.beginning)

    def likeliest(choices: tuple[Answers, ...]) -> float:
        starts = (sorted({looker.backbone.text.plain(each)[0] for each in answers}) for answers in choices)
        return max(float(logits[token_ids].float().logsumexp(0)) for token_ids in starts)

    return likeliest(trait.wanted) - likeliest(trait.others)
