"""How many of a thing one keyframe shows."""

from longwatch.engine._base import Steps, singular, with_article
from longwatch.engine._journal.checking import check, odds_in_place
from longwatch.engine._journal.close_ups import MAX_CANDIDATES, enlarged
from longwatch.engine._journal.detectable import ROLES, kind_of
from longwatch.engine._journal.following import FOLLOWED
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import MAX_COUNTED, odds_of_amount
from longwatch.engine._journal.spotting import UNSEEN, Spot, spots
from longwatch.engine._journal.traits import DIGITS, amount_question, head_of

UNDOUBTED = 0.98  # the detector's probability; a box below it may be a coat on a chair


def number_of(looker: Looker, keyframe: Keyframe, plural: str) -> Steps[int]:
    """The model counts poorly, so it is asked only about what the detector can't tell."""
    found = yield from spots(looker.journal.index, keyframe, kind := kind_of(plural))
    if not (found and kind):
        number = yield from _by_the_model(looker, keyframe, plural)  # which counts a shadow too
        doubted = (yield from spots(looker.journal.index, keyframe, kind, UNSEEN)) or []
        return min(number, len(doubted)) if doubted and doubted[0].probability >= FOLLOWED else number
    noun = with_article(singular(plural))
    if kind.is_exact or singular(plural) in ROLES:
        number = len(found)
        while ((yield from odds_of_amount(looker, keyframe, plural, number + 1)) or 0) > 0:
            number += 1
        doubted = [each for each in found[MAX_COUNTED:] if each.probability < UNDOUBTED][-MAX_CANDIDATES:]
        return number - len(doubted) + (yield from _fitting(looker, keyframe, doubted, noun))
    if len(found) > MAX_CANDIDATES:
        return min(len(found), (yield from _by_the_model(looker, keyframe, plural)))
    return (yield from _fitting(looker, keyframe, found, noun))


def number_like(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[int | None]:
    """Of "a person sitting", say. None unless the detector sees a few to choose among."""
    if placed := (yield from odds_in_place(looker, keyframe, thing)):
        return sum(odds > 0 for odds in placed)
    found = yield from spots(looker.journal.index, keyframe, kind_of(head_of(thing)))
    if not found or len(found) > MAX_CANDIDATES:
        return None
    return (yield from _fitting(looker, keyframe, found, thing))


def _fitting(looker: Looker, keyframe: Keyframe, found: list[Spot], thing: str) -> Steps[int]:
    number = 0
    for spot in found:
        number += (yield from check(looker, (yield from enlarged(looker, keyframe, spot, thing)), thing)) > 0
    return number


def _by_the_model(looker: Looker, keyframe: Keyframe, plural: str) -> Steps[int]:
    """Up to nine."""
    question, beginning = amount_question(plural)
    if (number := keyframe.verdicts.get(question)) is None:
        logits = yield from looker.next_token(keyframe, question, beginning)
        number = int(logits[[looker.backbone.text.plain(each)[0] for each in DIGITS]].argmax())
        keyframe.remember(question, number)
    return int(number)
