"""A sentence as the thing that it is about, and what it says of that thing."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.acts import (
    before_a_preposition,
    read_act,
    read_handling,
    read_pose,
    read_state,
)
from longwatch.engine._wording.subjects import PERSON, Subject, read_subject

_MOVING = w.COMING | w.LEAVING
_PLAIN = (
    w.AUXILIARIES
    | w.FILLERS
    | _MOVING
    | w.STAYING
    | w.STATES
    | w.word_set(", so to or than seen spotted")
    | set(w.ORDINALS)
)
_OPENING = (
    w.AUXILIARIES | w.QUESTION_WORDS | w.SEEING | w.FILLERS | w.word_set("you if whether so , of")
) - {
    "first",
    "last",
}
_PASSING = w.word_set(
    "by past through in into inside to towards across along over on onto near under behind up down round"
)
_HAVING = w.word_set("wear wore carry carried bring brought hold held")
_SORT_OF = re.compile(r"(?:what|which) (?:kind|type|sort|breed|species|make|model) of (.*)")


@dataclass(frozen=True)
class Clause:
    subject: Subject | None
    is_presence: bool  # it says no more than that the thing came, stayed or went
    is_leaving: bool = False
    is_coming: bool = False
    is_negated: bool = False  # "was nobody there"
    act: Subject | None = None  # if it says more: the subject in the act, "a cat eating"


def read_clause(words: Sequence[str]) -> Clause:
    opening = list(itertools.takewhile(_OPENING.__contains__, words))
    body = list(words[len(opening) :])
    subject, rest = _split(opening, body[3:] if body[1:3] == ["sign", "of"] else body)
    if subject is None:
        return Clause(None, is_presence=set(body) <= _PLAIN | w.PREPOSITIONS)
    if subject == PERSON and rest and rest[0] in _HAVING:
        return read_clause(["anyone", "with", *(rest[2:] if rest[1:2] == ["up"] else rest[1:])])
    link = next((at for at, word in enumerate(rest) if word in ("with", "without", "wearing", "carrying")), 0)
    if link and (
        rest[link].startswith("with") or _MOVING.intersection(rest[:link])
    ):  # "did anyone come in with a dog"
        owner, after = read_subject(["anyone", *rest[link:]])
        subject, rest = subject.having(owner.extra if owner else ""), rest[:link] + after
    if (rest[:1] == ["or"] and body[0] in w.INDEFINITE) or (rest[:1] == ["and"] and subject.extra):
        other, after = read_subject(rest[1:])  # "a van or a lorry", "with glasses and a beard"
        if other and other.noun:
            subject, rest = subject.having(f"{rest[0]} {other.thing}"), after
    places = (w.ORDINALS[word] for word in (*rest[:3], *rest[-2:]) if word in w.ORDINALS)
    subject = replace(subject, ordinal=next(places, subject.ordinal))
    is_negated = body[0] in ("nobody", "no", "no-one")
    # What a known thing had or was doing is better read from its best frame than searched for.
    is_of_one_sight = (w.SHOWING | {"have"}).intersection(rest) or (
        w.BE & set(opening) and "ever" not in words
    )
    is_read = (body[0] in w.DEFINITE or subject.is_pronoun) and is_of_one_sight
    if not is_read and (handled := read_handling(subject, rest)):
        return Clause(handled, is_presence=True, is_negated=is_negated)
    if (state := read_state(subject, rest)) and "empty" not in rest:
        return Clause(subject.having(state), is_presence=True, is_negated=is_negated)
    said = before_a_preposition(rest)
    particle = rest[len(said)] if len(rest) > len(said) else ""
    is_moving = bool(_MOVING.intersection(said))
    is_leaving = (bool(w.LEAVING.intersection(said)) and particle not in _PASSING) or (
        is_moving and particle in ("away", "off", "out")
    )
    is_unread = "did" in opening and not rest and not w.SEEING.intersection(opening)
    if "empty" in rest or not _says_only_presence(said, rest) or is_unread:
        act = None if is_read else read_act(subject, rest)
        return Clause(subject, False, is_leaving, is_moving and not is_leaving, is_negated, act)
    is_leaving &= not (said[-1:] == ["left"] and (w.BE.intersection(said) or opening[-1:] == ["was"]))
    subject = subject if is_leaving else subject.having(read_pose(rest))
    is_presence = body[0] not in ("everyone", "everybody")  # the check finds one, not all
    return Clause(subject, is_presence, is_leaving, is_moving and not is_leaving, is_negated)


def _split(opening: list[str], body: list[str]) -> tuple[Subject | None, list[str]]:
    """A verb or an adjective that we don't know is first read as the end of the subject's name."""
    subject, rest = read_subject(body)
    end = len(body) - len(rest) - 1
    if subject and body[end].endswith("'s") and read_subject(rest)[0]:  # "the neighbour's cat"
        return _split(opening, ["the", *rest])
    if subject and _lacks_a_predicate(opening, body, rest):
        *name, last = subject.noun.split() or [""]
        if subject.extra and len(name) > 1 and last not in w.PEOPLE | w.THINGS and last in body:
            end = body.index(last)  # "did the cat jump on a chair"
        shorter, left = read_subject(body[:end])
        if shorter and shorter.noun and not left and body[end - 1] not in w.COLOURS | w.ORDINALS.keys():
            return shorter, body[end:]
    return subject, rest


def _lacks_a_predicate(opening: list[str], body: list[str], rest: list[str]) -> bool:
    """Something must follow the subject in "did the dog ..." and "is the car ..."."""
    if (w.SEEING | {"there"}).intersection(opening):
        return False
    if {"did", "does", "do", "has", "have"}.intersection(opening):
        said = [word for word in rest if word not in w.FILLERS]
        return not said or (said[0] != "back" and said[0] in w.PREPOSITIONS | w.DEFINITE | w.INDEFINITE)
    return bool(opening) and opening[0] in w.BE and body[0] in w.DEFINITE and set(rest) <= {"now", "still"}


def _says_only_presence(said: list[str], rest: list[str]) -> bool:
    """`said` runs from the subject to the first preposition, and `rest` to the end."""
    is_whole, said = said == rest, [word for word in said if word not in w.FILLERS | {"so"}]
    if is_whole and len(said) > 2 and said[-3] in _MOVING and said[-2] in w.DEFINITE:
        said = said[:-2]  # "enter the room", but not "leave the cooker on"
    says_more = any(word in w.SHOWING or word.endswith("ly") for word in rest if word not in _PLAIN)
    says_more |= next((word for word in rest if word in w.PREPOSITIONS), "") in (
        "away",
        "out",
    ) and not _MOVING.intersection(said)
    says_more |= rest[1:2] in (["a"], ["an"]) and rest[0] in ("on", "in", "with")  # "was it on a lead"
    return set(said) <= _PLAIN and not says_more


def is_past(words: Sequence[str]) -> bool:
    known = set(words)
    if "now" in known and not known & {"was", "were", "did"}:
        return False
    verbs = known & w.VERBS | set(words[1:2] if words[0] in ("who", "anyone", "anybody", "someone") else ())
    done = any(verb.endswith("ed") for verb in verbs) or known & w.IRREGULAR_PAST.keys() - {
        "left",
        "broken",
        "got",
    }
    comes = words[0].startswith(("any", "does")) and any(not verb.endswith("ing") for verb in verbs & _MOVING)
    is_done = (done or comes or words[1:2] in (["left"], ["got"])) and not known & (w.BE - w.PAST)
    is_appearing = known & {"appear", "appears"} and "to" not in known
    marks = w.word_set("was were did had been ever yet far earlier")
    is_perfect = words[0] in ("has", "have") or re.search(
        r"\bha(s|ve) (just )?(come|left|run)\b", " ".join(words)
    )
    return bool(is_done or is_appearing or known & marks or is_perfect)


def first_thing(words: Sequence[str]) -> Subject | None:
    """What to find before a detail can be read: the first thing named that is known already."""
    if (sort_of := _SORT_OF.match(" ".join(words))) and "did" not in words:
        return read_subject(sort_of[1].split())[0]
    found = []
    for at, word in enumerate(words):
        if word in w.DEFINITE or word in w.PRONOUNS or word in ("i", "someone", "somebody"):
            subject, _ = read_subject(words[at:])
            # "The colour of the van" and "the logo on the van" are read from the van.
            is_marking = w.MARKINGS.intersection(words[at : at + 3]) and "on" in words[at:]
            if subject and not subject.extra.startswith("of ") and not is_marking:
                found.append(
                    (word == "i", -at if "did" in words[1:2] and words[0] == "where" else at, subject)
                )
    return min(found)[2] if found else None
