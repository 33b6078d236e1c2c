"""The one check of whether a thing is in a keyframe. Searches, questions and watches all use it."""

from longwatch.engine._base import Steps
from longwatch.engine._journal.common_things import rivals_of
from longwatch.engine._journal.index import Index, surroundings_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.pictures import cropped, decoded
from longwatch.engine._journal.traits import (
    DIGITS,
    Answers,
    Trait,
    alternatives_of,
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
MAX_VERDICTS = 32  # for each keyframe


def check(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """The log-odds that `thing`, such as "a dog" or "a man in a red coat", is in the keyframe."""
    if (verdict := keyframe.verdicts.get(thing)) is None:
        verdict = yield from _by_parts(looker, keyframe, thing)
        _remember(keyframe, thing, verdict)
    return verdict


def number_of(looker: Looker, keyframe: Keyframe, plural: str) -> Steps[int]:
    """Up to nine."""
    question, beginning = amount_question(plural)
    if question not in keyframe.verdicts:
        logits = yield from looker.next_token(keyframe, question, beginning)
        _remember(
            keyframe, question, int(logits[[looker.backbone.text.plain(each)[0] for each in DIGITS]].argmax())
        )
    return int(keyframe.verdicts[question])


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
    if HOPELESS < verdict < SURE and (index := looker.journal.index) and not _is_of_the_whole(thing):
        verdict = yield from _look_closer(looker, index, keyframe, thing, verdict)
    if verdict > 0 and (belonging := belonging_of(thing)):
        return min(verdict, (yield from check(looker, keyframe, belonging)) + BELONGING_SLACK)
    return verdict


def _look_closer(
    looker: Looker, index: Index, keyframe: Keyframe, thing: str, verdict: float
) -> Steps[float]:
    """Most doubts are about something small. Enlarged, it scores higher, and then the model decides."""
    score, best = (keyframe.unpacked_regions()[1:] @ (yield from index.sought(thing))).max(0)
    part = cropped(decoded(keyframe.picture), surroundings_of(int(best)))
    closer = Keyframe.of(-1, part, keyframe.start, (yield from index.picture(part)))
    gain = (yield from looker.scores([closer], thing))[0] - float(score)
    if verdict <= 0 and gain <= LEAST_GAIN:
        return verdict
    return verdict + CLOSER_WEIGHT * ((yield from _judge(looker, closer, thing)) - verdict)


def _is_of_the_whole(thing: str) -> bool:
    """A part of the picture can't settle it."""
    return any(trait.decides for trait in traits_of(thing))


def _judge(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    head, traits = head_of(thing), traits_of(thing)
    if _is_of_the_whole(thing) and head != thing:
        bound = (yield from _judge(looker, keyframe, head)) + HEAD_SLACK
        return bound if bound <= HOPELESS else min(bound, (yield from _odds_of(looker, keyframe, traits[0])))
    logits = yield from looker.next_token(keyframe, f"Is there {thing} in this image?")
    verdict = looker.backbone.odds_of_yes(logits)
    if (index := looker.journal.index) is None:
        verdict -= DOUBT_WITHOUT_INDEX
    else:
        verdict += (yield from _evidence(index, keyframe, thing)) - DOUBT
    for trait in traits:
        if verdict > HOPELESS:
            odds = yield from _odds_of(looker, keyframe, trait)
            credit = min(max(odds, 0), COLOUR_CREDIT / len(traits))
            verdict = min(verdict + credit, COLOUR_WEIGHT * odds + COLOUR_CREDIT)
    if head != thing and verdict > HOPELESS:
        verdict = min(verdict, (yield from _judge(looker, keyframe, head)) + HEAD_SLACK)
    return verdict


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
