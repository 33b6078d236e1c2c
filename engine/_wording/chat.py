"""What the turns so far give the next question: the things, the visits and the time spoken of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import plural
from longwatch.engine._wording.clock import Clock, When
from longwatch.engine._wording.query import OPEN, Query
from longwatch.engine._wording.sentence import MAX_CHARACTERS, words_of
from longwatch.engine._wording.subjects import PERSON, TWO_PEOPLE, Subject, read_subject

_SEVERAL = re.compile(r"\b(I counted|At least) \d|\d people")  # who may have come at one time
_COLOURED = re.compile(rf"\b({'|'.join(sorted(w.COLOURS))})( and)? (?=\w)")
_A_PICTURE_OF = re.compile(r"\ban? (photo|photograph|picture|image|close-up) of ")
_A_PLACE = re.compile(rf"\b({w.PARKING}|\w*room|street|aisle|hall\w*)$")
_OF_ANYONE = re.compile(r"\w+ (?:(?:any|some)(?:one|body)|a person)\b")
_DENIAL = re.compile(r"(No(ne)?[.,] )?I ((see|saw) (no|fewer)|didn't see)")


@dataclass(frozen=True)
class Chat:
    clock: Clock
    previous: Query = OPEN
    before: str = ""  # the last question, as a whole sentence
    spoken_of: list[Subject] = field(default_factory=list)  # the latest first
    period: When | None = None  # of the last answer

    def after(self, query: Query, whole: str, answer: str) -> "Chat":
        near = self.clock.now if query.kind == "now" else self.clock.only_time(answer)
        near = None if _SEVERAL.search(answer) else near
        near = query.when.since if near is None and query.when.is_point else near
        spoken_of = [*_spoken_of(query, answer, near), *self.spoken_of]
        return Chat(self.clock, query, whole, spoken_of, self.clock.period_in(answer))


def _spoken_of(query: Query, answer: str, near: float | None) -> Iterator[Subject]:
    """What was only asked about, and not seen, is an "it" for the next question but nobody's "he"."""
    sexes = set(re.findall(r"\b[Aa] (man|woman)\b", answer))
    told_sex = f"a {sexes.pop()}" if len(sexes) == 1 else ""
    if query.kind == "neighbour" and not query.is_meanwhile:
        thing = None if query.is_about_people else _thing_in(answer)
        yield Subject(thing, near=near) if thing else replace(PERSON, near=near, sex=told_sex)
        return
    if query.anchor and query.subjects == (TWO_PEOPLE,):
        yield query.anchor
    is_denied = bool(_DENIAL.match(answer)) and not (query.asks_if_empty or query.is_leaving)
    for each in (*_answered(query, answer), *query.subjects):
        is_known = query.is_about_a_known_thing and not _OF_ANYONE.match(query.text)
        is_unseen = is_denied and not (is_known or each.ordinal is not None)
        is_unseen |= query.asks_if_empty and each.thing == PERSON.thing and not (is_known or each.sex)
        is_same_visit = is_denied and near is None  # a no names no other
        yield replace(
            each,
            near=each.near if is_same_visit else near,
            turn="",
            sex=each.sex or told_sex * w.is_someone(each.noun),
            is_only_an_it=each.is_only_an_it or is_unseen or each.owner is not None,
            is_several=each.is_several or any(plural(noun) in query.words for noun in each.noun.split()[-1:]),
        )
        if each.owner:
            yield each.owner if near is None or is_denied else replace(each.owner, near=near, turn="")
    if query.anchor and query.is_meanwhile:
        yield replace(query.anchor, is_leaving=False)


def _answered(query: Query, answer: str) -> list[Subject]:
    """The thing that "What am I holding?" was answered with. Its colour is left for the next look."""
    if query.kind not in ("now", "at", "detail") or not re.match(
        r"what (is|am|are|was|were|did|do|animal|creature|object|item|kind of)\b(?!.* doing\W*$)", query.text
    ):
        return []
    return [Subject(thing, is_only_an_it=True)] if (thing := _thing_in(answer)) else []


def _thing_in(answer: str) -> str | None:
    """The first that it names, unless that is someone."""
    said = re.sub(r"\b(an?) \w+, \w+(?= \w)", r"\1", answer[:MAX_CHARACTERS].lower())  # "a small, shiny coin"
    said = re.sub(r"^there are (?:some |several |many )?(?=\w+s\b)", "a ", said)
    words = words_of(_COLOURED.sub("", _A_PICTURE_OF.sub("", said)))
    named = (read_subject(words[at:])[0] for at, word in enumerate(words) if word in ("a", "an"))
    subject = next((each for each in named if not (each and _A_PLACE.search(each.noun))), None)
    is_thing = subject and subject.noun and subject.noun.split()[-1] not in w.PEOPLE | {"group", "crowd"}
    return subject.noun if subject and is_thing else None
