"""How many of a thing one keyframe shows."""

from longwatch.engine._base import Steps, singular, with_article
from longwatch.engine._journal.checking import check
from longwatch.engine._journal.close_ups import MAX_CANDIDATES, enlarged
from longwatch.engine._journal.detectable import ROLES, kind_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.spotting import spots
from longwatch.engine._journal.traits import DIGITS, amount_question


def number_of(looker: Looker, keyframe: Keyframe, plural: str) -> Steps[int]:
    """The model counts poorly, so it is asked only about what the detector can't tell."""
    found = yield from spots(looker.journal.index, keyframe, kind := kind_of(plural))
    if not (found and kind):
        return (yield from _by_the_model(looker, keyframe, plural))
    if kind.is_exact or singular(plural) in ROLES:
        return len(found)
    if len(found) > MAX_CANDIDATES:
        return min(len(found), (yield from _by_the_model(looker, keyframe, plural)))
    number = 0
    for spot in found:
        close_up = yield from enlarged(looker, keyframe, spot)
        number += (yield from check(looker, close_up, with_article(singular(plural)))) > 0
    return number


def _by_the_model(looker: Looker, keyframe: Keyframe, plural: str) -> Steps[int]:
    """Up to nine."""
    question, beginning = amount_question(plural)
    if (number := keyframe.verdicts.get(question)) is None:
        logits = yield from looker.next_token(keyframe, question, beginning)
        number = int(logits[[looker.backbone.text.plain(each)[0] for each in DIGITS]].argmax())
        keyframe.remember(question, number)
    return int(number)
