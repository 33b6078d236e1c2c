"""A sentence as the thing that it is about, and what it says of that thing."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import singular
from longwatch.engine._wording.acts import (
    before_a_preposition,
    posed,
    read_act,
    read_handling,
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
_ALL = w.word_set("everyone everybody all")  # the check finds one, not all
_HAVING = w.word_set("wear wore carry carried bring brought hold held")
_PHASES = {  # whether it is an act's end that is meant
    **dict.fromkeys(w.word_set("start starts started begin began keep kept"), False),
    **dict.fromkeys(w.word_set("stop stops stopped finish finished quit"), True),
}
_ABSENT = re.compile(r"(?:not|away|gone|absent|missing|out(?= of))\b(?: from .*| of\b)?")
_SORT_OF = re.compile(r"(?:what|which) (?:kind|type|sort|breed|species|make|model) of (.*)")


@dataclass(frozen=True)
class Clause:
    subject: Subject | None
    is_presence: bool  # it says no more than that the thing came, stayed or went
    is_leaving: bool = False
    is_coming: bool = False
    is_negated: bool = False  # it is of the thing's absence: "was nobody there", "was the car gone"
    act: Subject | None = None  # if it says more: the subject in the act, "a cat eating"
    is_of_one_sight: bool = False  # what a known thing had or was doing, which its best frame shows

    def of_visit(self, ordinal: int) -> "Clause":
        subject, act = (each and replace(each, ordinal=ordinal) for each in (self.subject, self.act))
        return replace(self, subject=subject, act=act)


def read_clause(words: Sequence[str]) -> Clause:
    opening = list(itertools.takewhile(_OPENING.__contains__, words))
    body = list(words[len(opening) :])
    subject, rest = _split(opening, body[3:] if body[1:3] in (["sign", "of"], ["signs", "of"]) else body)
    if subject is None:
        return Clause(None, is_presence=set(body) <= _PLAIN | w.PREPOSITIONS)
    if rest and rest[0] not in w.VERBS and singular(rest[0]) in w.VERBS | w.DOING:  # "... when he drops it"
        rest = [singular(rest[0]), *rest[1:]]
    has = rest[1:] and rest[0] in ("have", "had") and rest[1] not in _PLAIN and not w.is_participle(rest[1])
    if subject == PERSON and body[0] not in w.DEFINITE and rest and (rest[0] in _HAVING or has):
        return read_clause(["anyone", "with", *(rest[2:] if rest[1:2] == ["up"] else rest[1:])])
    rest = rest[1:] if rest[:1] == ["ever"] else rest
    if (
        rest[1:]
        and rest[0] in _PHASES
        and (rest[1].endswith("ing") or (rest[1] == "to" and not _PHASES[rest[0]]))
    ):
        act = read_act(subject if _PHASES[rest[0]] else replace(subject, ordinal=0), rest[1:])
        return Clause(subject, False, is_leaving=_PHASES[rest[0]], act=act)
    subject, rest = _with_belongings(subject, rest, is_any=body[0] in w.INDEFINITE)
    places = (w.ORDINALS[word] for word in (*rest[:3], *rest[-2:]) if word in w.ORDINALS)
    subject = replace(subject, ordinal=next(places, subject.ordinal))
    is_negated = body[0] in ("nobody", "no", "no-one")
    stated = " ".join(itertools.dropwhile((w.BE | w.FILLERS).__contains__, rest))
    if w.BE.intersection(words) and not is_negated and (absent := _ABSENT.match(stated)):
        is_negated, rest = True, ["in"] * stated.startswith("out") + stated[absent.end() :].split()
    is_read = bool(
        (body[0] in w.DEFINITE or subject.is_pronoun)
        and ((w.SHOWING | {"have"}).intersection(rest) or w.BE.intersection(opening))
        and not {"ever", "always"}.intersection(words)
    )
    if not is_read and (handled := read_handling(subject, rest)):
        return Clause(handled, is_presence=True, is_negated=is_negated)
    if state := read_state(subject, rest):
        return Clause(subject.having(state), is_presence=True, is_negated=is_negated)
    said = before_a_preposition(rest)
    particle = rest[len(said)] if len(rest) > len(said) else ""
    is_moving = bool(_MOVING.intersection(said))
    is_emerging = is_moving and said[-1].startswith(("com", "came")) and "of" not in rest
    is_leaving = (bool(w.LEAVING.intersection(said)) and particle not in _PASSING) or (
        is_moving
        and particle in ("away", "off", "out")
        and not said[-1].startswith("drop")
        and not is_emerging
    )
    is_unread = "did" in opening and not rest and not w.SEEING.intersection(opening)
    if not _says_only_presence(said, rest) or is_unread:
        # A picture shows "a man using a ladder", but not "a ladder using".
        is_passive = w.BE.intersection(opening) and rest[:1] and re.search(r"ed$|^(put|given|hit)$", rest[0])
        act = None if is_passive else read_act(subject, rest)
        is_coming = is_moving and not is_leaving
        return Clause(subject, False, is_leaving and not act, is_coming and not act, is_negated, act, is_read)
    is_leaving &= not (said[-1:] == ["left"] and (w.BE.intersection(said) or opening[-1:] == ["was"]))
    if is_leaving:  # who gets out of bed may well stay in view
        rest = ["in", "the", rest[-1]] if rest[len(said) :][:2] == ["out", "of"] else []
    subject = posed(subject, rest)
    is_presence = not _ALL.intersection([*opening, body[0]])
    return Clause(subject, is_presence, is_leaving, is_moving and not is_leaving, is_negated)


def _after_its_place(rest: list[str]) -> list[str]:
    """In "does the man at the desk have a beard", the desk only says which man."""
    start = len(list(itertools.takewhile(w.PREPOSITIONS.__contains__, rest)))
    if not (start and w.DEFINITE.intersection(rest[start : start + 1])):
        return rest
    place, more = read_subject(rest[start:])
    said = [word for word in more if word not in w.FILLERS]
    return more if place and said and said[0] not in w.PREPOSITIONS | w.LINKS | {","} else rest


def _with_belongings(subject: Subject, rest: list[str], is_any: bool) -> tuple[Subject, list[str]]:
    """They may be named after the verb: "did anyone come in with a dog", "... ride by on a bike"."""
    for at, (word, after) in enumerate(itertools.pairwise(rest)):
        is_worn = word in ("wearing", "carrying", "pushing", "riding") or (
            word in ("on", "in") and after in w.COLOURS | {"a", "an"}
        )
        if at and (word in ("with", "without") or (is_worn and _MOVING.intersection(rest[:at]))):
            owner, more = read_subject(["anyone", *rest[at:]])
            subject, rest = subject.having(owner.extra if owner else ""), rest[:at] + more
            break
    if (rest[:1] == ["or"] and is_any) or (rest[:1] == ["and"] and subject.extra):
        other, more = read_subject(rest[1:])  # "a van or a lorry", "with glasses and a beard"
        if other and other.noun:
            return subject.having(f"{rest[0]} {other.thing}"), more
    return subject, rest


def _split(opening: list[str], body: list[str]) -> tuple[Subject | None, list[str]]:
    """A verb or an adjective that we don't know is first read as the end of the subject's name."""
    subject, rest = read_subject(body)
    end = len(body) - len(rest) - 1
    if subject and body[end].endswith("'s") and read_subject(rest)[0]:  # "the neighbour's cat"
        return _split(opening, ["the", *rest])
    if subject and body[0] in w.DEFINITE and (said := _after_its_place(rest)) != rest:
        return subject, said
    if subject and _lacks_a_predicate(opening, body, rest) and not (subject.extra and w.BE & set(opening)):
        *name, last = subject.noun.split() or [""]
        if actor := next((word for word in body[1:end] if word in w.ACTORS and not subject.extra), None):
            end = end if w.BE & set(opening) else body.index(actor, 1) + 1  # "did the kids play football"
        elif subject.extra and len(name) > 1 and last not in w.PEOPLE | w.THINGS and last in body:
            end = body.index(last)  # "did the fox jump on a chair"
        shorter, left = read_subject(body[:end])
        if (
            shorter
            and shorter.noun
            and not left
            and (body[end - 2] == "in" or body[end - 1] not in w.COLOURS | w.ORDINALS.keys())
        ):
            return shorter, body[end:]
    return subject, rest


def _lacks_a_predicate(opening: list[str], body: list[str], rest: list[str]) -> bool:
    """Something must follow the subject in "did the dog ..." and "is the car ..."."""
    if (w.SEEING | {"there"}).intersection(opening):
        return False
    if {"did", "does", "do", "has", "have"}.intersection(opening):
        said = [word for word in rest if word not in w.FILLERS]
        no_verbs = (w.PREPOSITIONS | w.DEFINITE | w.INDEFINITE | w.STATES) - {"back", "open", "shut"}
        return not said or said[0] in no_verbs or bool(re.search(r"[aeiou].*ing$", said[0]))
    return bool(opening) and opening[0] in w.BE and body[0] in w.DEFINITE and set(rest) <= {"now", "still"}


def _says_only_presence(said: list[str], rest: list[str]) -> bool:
    """`said` runs from the subject to the first preposition, and `rest` to the end."""
    is_whole, said = said == rest, [word for word in said if word not in w.FILLERS | {"so"}]
    article = next((at for at, word in enumerate(said) if word in w.DEFINITE and at >= len(said) - 3), 0)
    if is_whole and 0 < article < len(said) - 1 and _is_gone_through(said[article - 1], said[article + 1 :]):
        said = said[:article]  # "enter the room", but not "leave the cooker on"
    says_more = any(word in w.SHOWING or word.endswith("ly") for word in rest if word not in _PLAIN)
    says_more |= next((word for word in rest if word in w.PREPOSITIONS), "") in (
        "away",
        "out",
    ) and not _MOVING.intersection(said)
    says_more |= rest[1:2] in (["a"], ["an"]) and rest[0] in ("on", "in", "with")  # "was it on a lead"
    says_more |= " ".join(word for word in rest if word not in w.FILLERS | w.BE) in (
        "on",
        "off",
        "up",
        "down",
    )
    says_more |= (
        bool({"or", "than"}.intersection(rest)) and "once" not in rest and not _MOVING.intersection(rest)
    )
    says_more |= said in (["turn"], ["turned"]) and "up" not in rest
    return set(said) <= _PLAIN and not says_more


def _is_gone_through(verb: str, name: list[str]) -> bool:
    """As in "cross the road", but not "cross his arms" or "drop the wallet"."""
    is_way = verb in w.LEAVING or verb.startswith(("enter", "cross", "pass", "visit", "approach"))
    is_a_place = len(name) == 1 or bool(re.fullmatch(rf"\w+ {w.PLACE}", " ".join(name)))
    return is_way and singular(name[-1]) not in w.BODY and (is_a_place or verb not in w.LEAVING)


def is_past(words: Sequence[str]) -> bool:
    known = set(words)
    if ("now" in known and not known & {"was", "were", "did"}) or (
        "still" in known and words[0] in ("is", "are")
    ):
        return False
    verbs = known & w.VERBS | set(words[1:2] if words[0] in ("who", "anyone", "anybody", "someone") else ())
    verbs |= set(words[2:] if words[0] in ("if", "whether") else ())
    verbs |= set(words[3:5] if words[:2] == ["how", "many"] and not known & {"do", "does", "can"} else ())
    irregular = known & w.IRREGULAR_PAST.keys() - {"left", "broken", "got"}
    done = irregular or any(re.search(r"\w\w[^e]ed$|^used$", verb) for verb in verbs)
    comes = words[0].startswith(("any", "does")) and any(not verb.endswith("ing") for verb in verbs & _MOVING)
    is_done = (
        done
        or comes
        or words[1:2] in (["left"], ["got"], ["put"], ["hit"])
        or bool({"left", "got"} & verbs & set(words[3:]))
    ) and not known & (w.BE - w.PAST)
    is_appearing = known & {"appear", "appears"} and "to" not in known
    marks = w.word_set("was were did had been ever yet far earlier always")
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
                    (
                        word == "i" or subject.bare in w.SURROUNDINGS,
                        -at if "did" in words[1:2] and words[0] == "where" else at,
                        subject,
                    )
                )
    return min(found)[2] if found else None
