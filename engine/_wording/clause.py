"""A sentence as the thing that it is about, and what it says of that thing."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.subjects import PERSON, Subject, read_place, read_subject

_MOVING = w.COMING | w.LEAVING
_PLAIN = (
    w.AUXILIARIES | w.FILLERS | _MOVING | w.STAYING | w.STATES | w.word_set(", so to or than seen spotted")
)
_OPENING = (
    w.AUXILIARIES | w.QUESTION_WORDS | w.SEEING | w.FILLERS | w.word_set("you if whether so , of")
) - {
    "first",
    "last",
}
_HAVING = w.word_set("wear wore carry carried bring brought hold held")
_IRREGULAR_PAST = w.word_set("came went left saw seen drove rode ran flew sat stood brought wore held")
_SORT_OF = re.compile(r"(?:what|which) (?:kind|type|sort|breed|species|make|model) of (.*)")


@dataclass(frozen=True)
class Clause:
    subject: Subject | None
    is_presence: bool  # it says no more than that the thing came, stayed or went
    is_leaving: bool = False
    is_coming: bool = False
    is_negated: bool = False  # "was nobody there"


def read_clause(words: Sequence[str]) -> Clause:
    opening = list(itertools.takewhile(_OPENING.__contains__, words))
    body = list(words[len(opening) :])
    subject, rest = read_subject(body[3:] if body[1:3] == ["sign", "of"] else body)
    if subject is None:
        return Clause(None, is_presence=set(body) <= _PLAIN | w.PREPOSITIONS)
    if subject == PERSON and rest and rest[0] in _HAVING:
        return read_clause(["anyone", "with", *rest[1:]])
    if "with" in rest and not subject.extra and not subject.is_pronoun:  # "did anyone come in with a dog"
        owner, after = read_subject(["anyone", *rest[rest.index("with") :]])
        subject, rest = (
            replace(subject, extra=owner.extra if owner else ""),
            rest[: rest.index("with")] + after,
        )
    said = list(itertools.takewhile(lambda word: word not in w.PREPOSITIONS, rest))
    particle = rest[len(said)] if len(rest) > len(said) else ""
    is_moving = bool(_MOVING.intersection(said))
    passes = particle in ("by", "past", "through", "in", "into", "to", "across")
    is_leaving = (bool(w.LEAVING.intersection(said)) and not passes) or (
        is_moving and particle in ("away", "off", "out")
    )
    *name, _ = subject.noun.split() or [""]
    has_spare_word = len(name) > 1 and name[-1] not in w.COLOURS
    has_swallowed = _lacks_a_predicate(opening, body, rest) and (has_spare_word or "did" in opening)
    if has_swallowed and has_spare_word:  # a verb or an adjective that we don't know
        subject = replace(subject, noun=" ".join(name))
    state = next((word for word in said if word in w.STATES), None)
    extra = f"that is {state}" if state else "" if is_moving else read_place(rest)
    places = (w.ORDINALS[word] for word in (*rest[:3], *rest[-2:]) if word in ("first", "last"))
    subject = replace(
        subject, extra=f"{subject.extra} {extra}".strip(), ordinal=next(places, subject.ordinal)
    )
    is_presence = state != "empty" and not has_swallowed and _says_only_presence(said, rest)
    return Clause(
        subject, is_presence, is_leaving, is_moving and not is_leaving, body[0] in ("nobody", "no", "no-one")
    )


def _lacks_a_predicate(opening: list[str], body: list[str], rest: list[str]) -> bool:
    """Something must follow the subject in "did the dog ..." and "is the car ..."."""
    if (w.SEEING | {"there"}).intersection(opening):
        return False
    if {"did", "does", "do", "has", "have"}.intersection(opening):
        return not (w.VERBS | w.BE).intersection(
            itertools.takewhile(lambda word: word not in w.PREPOSITIONS, rest)
        )
    return bool(opening) and opening[0] in w.BE and body[0] in w.DEFINITE and set(rest) <= {"now", "still"}


def _says_only_presence(said: list[str], rest: list[str]) -> bool:
    """`said` runs from the subject to the first preposition, and `rest` to the end."""
    is_whole, said = said == rest, [word for word in said if word not in w.FILLERS | {"so"}]
    if is_whole and len(said) > 2 and said[-3] in _MOVING and said[-2] in w.DEFINITE | w.INDEFINITE:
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
    verbs = known & w.VERBS
    done = {verb for verb in verbs if verb.endswith("ed") or verb in _IRREGULAR_PAST}
    is_done = (done or (words[0].startswith("any") and verbs & w.COMING)) and not known & (w.BE - w.PAST)
    is_appearing = known & {"appear", "appears"} and "to" not in known
    marks = w.word_set("was were did had been ever yet far earlier")
    return bool(is_done or is_appearing or known & marks or words[0] in ("has", "have"))


def first_thing(words: Sequence[str]) -> Subject | None:
    """What to find before a detail can be read: the first thing named that is known already."""
    if (sort_of := _SORT_OF.match(" ".join(words))) and "did" not in words:
        return read_subject(sort_of[1].split())[0]
    found = []
    for at, word in enumerate(words):
        if word in w.DEFINITE or word in w.PRONOUNS or word in ("i", "someone", "somebody"):
            subject, _ = read_subject(words[at:])
            if subject and not subject.extra.startswith("of "):  # "the colour of the van"
                found.append(
                    (word == "i", -at if "did" in words[1:2] and words[0] == "where" else at, subject)
                )
    return min(found)[2] if found else None
