"""What goes on over some keyframes. The model tells each another way, so they are held against each other."""

import re
import statistics
from collections.abc import Sequence

from longwatch.engine._base import Steps, capitalised
from longwatch.engine._journal.captions import (
    OF_THE_PHOTO,
    doing_in,
    invents_anything,
    names_the_unseen,
    said_of,
    sentence_about,
)
from longwatch.engine._journal.detectable import movers_in
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import BORNE_OUT, odds_of_claim

# In log-odds.
THING_CREDIT = 1.0  # for each kind of thing that a sentence rightly names
PLAINLY_DONE = 2.0  # an act that is told of only one frame
# At each verb that begins a clause. A bare verb shares the next one's object: "sorting and packing boxes".
_AN_ACT = re.compile(
    r"(?:^| and | while )(?=((\w{2,}ing)\b(?: and \w+ing)?.*?)(?: (?:and|while) \w+ing\b|$))"
)
_SAYS_NOTHING = frozenset(("standing", "wearing", "facing", "posing"))
_SAYS_LITTLE = _SAYS_NOTHING | {"sitting", "looking"}


def account(looker: Looker, keyframes: Sequence[Keyframe]) -> Steps[str | None]:
    """Of a sentence about each, the one that the referee finds truest of all. None if it disputes them."""
    sentences: dict[Keyframe, str] = {}
    for keyframe in keyframes if looker.referee else ():
        sentences[keyframe] = yield from sentence_about(looker, keyframe)
    odds: dict[str, list[float]] = {}
    for keyframe, said in sentences.items():
        others = " ".join(other for each, other in sentences.items() if each is not keyframe)
        if not said or OF_THE_PHOTO.search(said):  # a caption says as much
            continue
        if _verbs_in(said) - _SAYS_LITTLE - _verbs_in(others):  # an invention seldom recurs
            continue
        if not (yield from invents_anything(looker, keyframe, said)):
            odds[said] = []
    for keyframe in keyframes:
        for said, own in odds.items():
            own.append((yield from odds_of_claim(looker, keyframe, said)))
    means = {said: mean for said, own in odds.items() if (mean := statistics.mean(own)) >= BORNE_OUT}
    best = max(means, key=lambda said: means[said] + THING_CREDIT * len({*movers_in(said)}), default=None)
    return best and f"{capitalised(best)}."


def further_act(looker: Looker, keyframes: Sequence[Keyframe], name: str, told: str) -> Steps[str | None]:
    """Such as "speaking into a microphone", if `told` has left that out."""
    done, heard = _verbs_in(told) - _SAYS_NOTHING, set[str]()
    known = done | (_SAYS_LITTLE if done else _SAYS_NOTHING)
    for keyframe in keyframes if looker.referee else ():
        doing = yield from doing_in(looker, keyframe, name)
        act = next((each[1] for each in _AN_ACT.finditer(doing) if each[2] not in known), None)
        if act is None or (yield from names_the_unseen(looker, keyframe, act)):
            continue
        verb = act.partition(" ")[0]
        odds = yield from odds_of_claim(looker, keyframe, said_of(name, act))
        if odds >= (BORNE_OUT if verb in heard else PLAINLY_DONE):
            return act
        heard.add(verb)
    return None


def _verbs_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b\w{2,}ing\b", text))
