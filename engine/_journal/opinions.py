"""The referee's second opinions, for a looker that has one. docs/journal.md has the weights' method."""

from longwatch.engine._base import Steps
from longwatch.engine._journal.detectable import kind_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.spotting import odds_of_at_least
from longwatch.engine._journal.traits import DIGITS, Trait, act_question, head_of, question_about

# In log-odds.
OWN_WEIGHT, REFEREE_WEIGHT, DOUBT = 0.5, 0.8, 1.1  # for a thing
ANSWER_WEIGHT, ANSWER_DOUBT = 0.9, 0.65  # of both, for a question as it was asked
ACT_AGREEMENT_WEIGHT, ACT_WEIGHT, ACT_DOUBT = 0.32, 0.77, 1.8
HEAD_SLACK = 1.0  # "a man in black" is at most this much likelier than "a man"
BORNE_OUT = 0.6
DOUBTED_BOX, SURE_BOX = -3.0, 1.0  # the detector's, between which the referee counts too

MAX_COUNTED = 3  # of more, the referee guesses
LEAST_PROBABILITY, MAX_ANSWER_TOKENS = 0.35, 6  # of the referee's own answer
BE_BRIEF = "\nGive a very brief answer."  # or the model may say that it can't tell


def refereed(
    looker: Looker, keyframe: Keyframe, close_up: Keyframe, thing: str, agreed: float
) -> Steps[float]:
    """The log-odds of `thing`, given the `agreement`. `close_up` may be the keyframe itself."""
    odds = yield from referees_odds(looker, close_up, thing)
    if (question := act_question(thing)) is None:
        return OWN_WEIGHT * agreed + REFEREE_WEIGHT * odds - DOUBT
    own = yield from _own_odds(looker, keyframe, question.capitalize())
    return ACT_AGREEMENT_WEIGHT * agreed + ACT_WEIGHT * (own + odds) - ACT_DOUBT


def referees_odds(looker: Looker, close_up: Keyframe, thing: str) -> Steps[float]:
    odds = yield from _odds_of_yes(looker, close_up, question_about(thing))
    if (head := head_of(thing)) != thing and odds > 0:
        return min(odds, (yield from _odds_of_yes(looker, close_up, f"is there {head}?")) + HEAD_SLACK)
    return odds


def odds_of_amount(looker: Looker, keyframe: Keyframe, plural: str, least: int) -> Steps[float | None]:
    """Of at least so many, or None if the detector can't tell. It doubts whoever is half hidden."""
    odds = yield from odds_of_at_least(looker.journal.index, keyframe, kind_of(plural), least)
    if odds is None or looker.referee is None or not DOUBTED_BOX < odds < SURE_BOX or least > MAX_COUNTED:
        return odds
    if (own := keyframe.verdicts.get(asked := f"referee: {least} {plural}")) is None:
        logits = yield from looker.referees_next_token(keyframe, f"how many {plural} are there?")
        numbers = logits[[looker.referee.token_of(digit) for digit in DIGITS]]
        own = float(numbers[least:].logsumexp(0) - numbers[:least].logsumexp(0))
        keyframe.remember(asked, own)
    return odds + own


def odds_of_state(looker: Looker, keyframe: Keyframe, state: Trait) -> Steps[float]:
    """Against its opposite."""
    return _odds_between(looker, keyframe, state.question.lower(), state.wanted[0][0], state.others[0][0])


def is_so(looker: Looker, keyframe: Keyframe, question: str) -> Steps[bool]:
    """Alone, the model says yes to most of what fits the scene."""
    own = yield from _own_odds(looker, keyframe, question)
    return ANSWER_WEIGHT * (own + (yield from _odds_of_yes(looker, keyframe, question))) > ANSWER_DOUBT


def is_borne_out(looker: Looker, keyframe: Keyframe, statement: str) -> Steps[bool]:
    return (yield from odds_of_claim(looker, keyframe, statement)) >= BORNE_OUT


def odds_of_claim(looker: Looker, keyframe: Keyframe, statement: str) -> Steps[float]:
    return _odds_of_yes(looker, keyframe, f"{statement.rstrip('.')}?")


def referees_answer(looker: Looker, keyframe: Keyframe, question: str) -> Steps[str | None]:
    """None if it is only a guess."""
    assert looker.referee is not None
    token_ids: list[int] = []
    while len(token_ids) < MAX_ANSWER_TOKENS:
        logits = yield from looker.referees_next_token(keyframe, question, token_ids)
        if not token_ids and logits.softmax(0).max() < LEAST_PROBABILITY:
            return None
        if (token_id := int(logits.argmax())) == looker.referee.end:
            return looker.referee.text_of(token_ids)
        token_ids.append(token_id)
    return None


def _own_odds(looker: Looker, keyframe: Keyframe, question: str) -> Steps[float]:
    return looker.backbone.odds_of_yes((yield from looker.next_token(keyframe, question + BE_BRIEF)))


def _odds_of_yes(looker: Looker, keyframe: Keyframe, question: str) -> Steps[float]:
    return _odds_between(looker, keyframe, question, "yes", "no")


def _odds_between(looker: Looker, keyframe: Keyframe, question: str, word: str, other: str) -> Steps[float]:
    assert looker.referee is not None
    if (odds := keyframe.verdicts.get(asked := f"referee: {question} {word}")) is None:
        logits = yield from looker.referees_next_token(keyframe, question)
        odds = float(logits[looker.referee.token_of(word)] - logits[looker.referee.token_of(other)])
        keyframe.remember(asked, odds)
    return odds
