"""One line about a keyframe."""

import re

from longwatch.engine._base import Steps
from longwatch.engine._journal.checking import check
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker

PEOPLE = ("a man", "a woman", "a child")
PEOPLE_MARGIN = 0.02  # of the index's score


def caption(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    if keyframe.caption is None:
        phrase = yield from looker.phrase(keyframe, "Describe this image briefly.", "A photo of")
        if re.match(r"an? (person|man|woman) (standing|walking)\b", phrase):  # which tells nobody apart
            keyframe.caption = yield from portrait(looker, keyframe)
        else:
            keyframe.caption = f"{phrase[:1].upper()}{phrase[1:]}."
    return keyframe.caption


def portrait(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    """Of the person whom the keyframe shows."""
    clothes = yield from looker.phrase(keyframe, "What is the person wearing?", "The person is wearing")
    noun = "a person" if looker.journal.index is None else (yield from _sort_of_person(looker, keyframe))
    return f"{noun.capitalize()} wearing {clothes}."


def _sort_of_person(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    scores = []
    for noun in PEOPLE:
        scores.append(((yield from looker.scores([keyframe], noun))[0], noun))
    (best, noun), (second, rival), _ = sorted(scores, reverse=True)
    is_unclear = best - second < PEOPLE_MARGIN and (yield from check(looker, keyframe, rival)) > 0
    return "a person" if is_unclear else noun
