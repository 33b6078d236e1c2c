"""One stretch of a recap in words: what was there, what was done, and what moved."""

import itertools
import re
from collections.abc import Sequence

from longwatch.engine._answer.phrases import listed
from longwatch.engine._answer.reply import Reply
from longwatch.engine._answer.view import MOVERS
from longwatch.engine._answer.way import GOING
from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    Keyframe,
    account,
    caption,
    check,
    further_act,
    heading,
    is_an_animal,
    kind_of,
    movements,
    movers_in,
    path,
    said_of,
    spots,
)
from longwatch.engine._wording import PERSON, Subject

OF_CLOTHES = re.compile(r"^An? \w+ wearing [^.]*")
MAX_DOERS = 2
LOOKS = 3  # frames of a stretch that is told in full
_NO_NEWS = frozenset(("the", "with", "and", "are", "scene", "view", "background", "front"))
_ONE_DOING = re.compile(r"An? (?:wo)?(?:man|person)\b.*? is (?!standing|wearing)(.+)")


def spread(shown_by: Keyframe, keyframes: Sequence[Keyframe], number: int) -> list[Keyframe]:
    """`shown_by`, and others from early and late in the stretch."""
    others = [keyframes[len(keyframes) * sixth // 6] for sixth in (1, 5, 3)] if keyframes else []
    return list(dict.fromkeys([shown_by, *others]))[:number]


def opening(reply: Reply, keyframes: Sequence[Keyframe]) -> Steps[str]:
    """The first one's caption, or a fuller sentence. Clothes and writing tell most, so they stay."""
    told = yield from caption(reply.looker, keyframes[0])
    is_final = '"' in told or (" wearing " in told and not OF_CLOTHES.match(told))
    if is_final or not keyframes[1:] or not (fuller := (yield from account(reply.looker, keyframes))):
        return told
    if " wearing " not in told:
        return fuller
    doing = _ONE_DOING.fullmatch(fuller)
    return f"{told} The person is {doing[1]}" if doing else told


def is_much_the_same(told: str, before: str) -> bool:
    own, known = (set(re.findall(r"[a-z]{3,}", each.lower())) - _NO_NEWS for each in (told, before))
    return own <= known


def acts(reply: Reply, keyframes: Sequence[Keyframe], told: str) -> Steps[str]:
    """A sentence for each of those whom `told` names, if they do more than it says."""
    doers = [word for word in movers_in(told) if is_an_animal(word) and not word.endswith("s")]
    if someone := re.search(r"\b(?:(?:wo)?m[ae]n|person|people)\b", told):
        doers.insert(0, {"men": "man", "women": "woman"}.get(someone[0], someone[0]))
    if (
        doers[:1] != ["people"]
        and len((yield from spots(reply.journal.index, keyframes[0], kind_of(PERSON.noun))) or ()) > 1
    ):
        doers.insert(1, "people")
    said = ""
    for doer in list(dict.fromkeys(doers))[: MAX_DOERS * (not reply.draft.is_full)]:
        if act := (yield from further_act(reply.looker, keyframes, doer, told + said)):
            is_one_of_two = doer != "people" and not re.search(rf"\b{doer}\b", told)
            said += f" {said_of(doer, act).replace('The', 'One', is_one_of_two)}."
    return said


def tell_movers(reply: Reply, keyframes: Sequence[Keyframe]) -> Steps[None]:
    """A sentence for each thing that is the only one of its kind, and went somewhere."""
    for thing in () if reply.draft.is_full else MOVERS:
        for keyframe in keyframes:
            found = (yield from spots(reply.journal.index, keyframe, kind_of(thing))) or []
            if len(found) == 1 and (yield from check(reply.looker, keyframe, thing)) > 0:
                yield from tell_its_moves(reply, keyframe, Subject(thing))
            if found:
                break


def tell_its_moves(reply: Reply, keyframe: Keyframe, subject: Subject) -> Steps[None]:
    for whole in (yield from reply.finder.search(subject).around(keyframe.start)):
        visit = whole.within(*reply.query.when)
        if len(stops := (yield from path(reply.looker, visit, subject.thing))) < 2:
            continue
        noun = Subject(subject.noun).bare
        is_named = re.search(rf"\b{re.escape(noun)}\b" + r"|man\b" * (subject == PERSON), reply.said)
        name = f"{'The' if is_named else 'A'} {noun}"
        has_turned = len({heading(*pair) for pair in itertools.pairwise(stops)}) > 1
        if has_turned and (moves := (yield from movements(reply.looker, [visit], subject.thing)))[1:]:
            times = listed([reply.clock.say(each.start) for each in moves])
            reply.remark(f" {name} moves about, at {times}.")
        else:
            reply.remark(f" {name} moves {GOING[heading(stops[0], stops[-1])]}.")
