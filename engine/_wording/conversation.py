"""A question in its conversation: its time, and the things that have been spoken of."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import Exchange, plural
from longwatch.engine._wording.choices import with_options
from longwatch.engine._wording.clock import LENGTH, Clock, NoWallClockError, When
from longwatch.engine._wording.comparisons import compared
from longwatch.engine._wording.directions import without_its_side
from longwatch.engine._wording.ellipses import completed, is_read_as_typed, with_objects_named
from longwatch.engine._wording.fragments import as_a_repeat, going_on_from, repeated
from longwatch.engine._wording.lead_ins import introduced
from longwatch.engine._wording.parts import parts_of
from longwatch.engine._wording.pronouns import with_subjects_explained
from longwatch.engine._wording.queries import OVER_TIME, query_of
from longwatch.engine._wording.query import OPEN, Query
from longwatch.engine._wording.sentence import MAX_CHARACTERS, Sentence, asking_sentence, words_of
from longwatch.engine._wording.subjects import PERSON, Subject, read_subject
from longwatch.engine._wording.tagger import Parse, parse

MAX_TURNS = 8
_NEEDS_NO_CLOCK = w.word_set(
    "i we whole entire all then that now moment point video clip recording session far for started began"
)
_LINKING = w.PREPOSITIONS | w.LINKS | {"within"}
_THEN = re.compile(
    r"^(.*\b(?:was|were|had|did)\b.*?) (?:at (?:that|the) (?:point|moment|time)|(?:back )?then)\W*$"
)
_SINCE_THEN = re.compile(r"^(.*) (?:from (?:then|there)(?: on)?|since(?: then)?)\W*$")
_NOW = re.compile(r"^(?!.*\b(until|till|up to|by)\b).*\b(now|at the moment|currently)\W*$")
_SEVERAL = re.compile(r"\b(I counted|At least) \d|\d people")  # who may have come at one time
_COLOURED = re.compile(rf"\b({'|'.join(sorted(w.COLOURS))})( and)? (?=\w)")
_A_PLACE = re.compile(rf"\b({w.PARKING}|\w*room|street|aisle|hall\w*)$")
_OF_ANYONE = re.compile(r"\w+ (?:(?:any|some)(?:one|body)|a person)\b")
_DENIAL = re.compile(r"(No(ne)?[.,] )?I (see|saw) (no|fewer)")


def understand(message: str, history: Sequence[Exchange], clock: Clock) -> Query:
    """Raises `NoWallClockError` for a time of day on a recording."""
    previous, before = OPEN, ""
    spoken_of: list[Subject] = []
    turns = [turn for exchange in history[-MAX_TURNS:] for turn in _turns_in(*exchange)]
    for asked, answered in turns[-MAX_TURNS:]:
        with contextlib.suppress(NoWallClockError):
            query, before = _made_whole(asked, before, clock, previous, spoken_of)
            near = clock.now if query.kind == "now" else clock.only_time(answered)
            near = None if _SEVERAL.search(answered) else near
            near = query.when.since if near is None and query.when.is_point else near
            previous, spoken_of = query, [*_spoken_of(query, answered, near), *spoken_of]
    return _made_whole(message, before, clock, previous, spoken_of)[0]


def _turns_in(message: str, answer: str) -> list[Exchange]:
    """Each of a message's questions has a line of the answer, unless one took a list."""
    parts, lines = parts_of(message), answer.splitlines()
    return list(zip(parts, lines if len(lines) == len(parts) else [answer] * len(parts), strict=True))


def _made_whole(
    message: str, before: str, clock: Clock, previous: Query, spoken_of: list[Subject]
) -> tuple[Query, str]:
    """With the whole sentence, which is `before` for the next."""
    if (sentence := asking_sentence(message)) is None:
        return OPEN, ""
    spoken_of = introduced(message, sentence) + spoken_of

    def read(text: str) -> Query:
        return _on_its_side(sentence._replace(text=text), clock, previous, spoken_of)

    if not sentence.options and (comparison := compared(sentence.text, read)):
        return comparison, sentence.text
    whole = None if sentence.options else completed(sentence.text, before, previous.is_past)
    if previous.kind != "open" and (going_on := going_on_from(previous, sentence.text)):
        return going_on, whole or before
    readings = [whole] if whole and not is_read_as_typed(sentence.text, not (before or spoken_of)) else []
    for text in (with_objects_named(each, spoken_of) for each in (*readings, sentence.text)):
        if (query := read(text)).kind != "open":
            break
    return replace(query, is_reworded=query.is_reworded or text != sentence.text), whole or sentence.text


def _on_its_side(sentence: Sentence, clock: Clock, previous: Query, spoken_of: list[Subject]) -> Query:
    """The model mixes up left and right, so "the man on the left" is cut out for it."""
    if not sentence.options and (picked := without_its_side(sentence.text)):
        query = _in_context(sentence._replace(text=picked[0]), clock, previous, spoken_of)
        if query.kind in ("now", "at", "detail") and query.subjects and not query.is_count:
            subject = query.subjects[0]
            owner = subject.owner and replace(subject.owner, side=picked[1])
            return replace(query, subjects=(replace(subject, side=picked[1], owner=owner),), is_reworded=True)
    return _in_context(sentence, clock, previous, spoken_of)


def _spoken_of(query: Query, answer: str, near: float | None) -> Iterator[Subject]:
    """What was only asked about, and not seen, is an "it" for the next question but nobody's "he"."""
    if query.kind == "neighbour" and not query.is_meanwhile:
        yield replace(PERSON, near=near)
        return
    is_denied = bool(_DENIAL.match(answer)) and not (query.asks_if_empty or query.is_leaving)
    for each in (*_answered(query, answer), *query.subjects):
        is_known = query.is_about_a_known_thing and not _OF_ANYONE.match(query.text)
        is_unseen = is_denied and not (is_known or each.ordinal is not None)
        is_only_an_it = each.is_only_an_it or is_unseen or each.owner is not None
        is_same_visit = is_denied and near is None  # a no names no other
        is_several = each.is_several or any(plural(noun) in query.words for noun in each.noun.split()[-1:])
        own_near = each.near if is_same_visit else near
        yield replace(each, near=own_near, is_only_an_it=is_only_an_it, is_several=is_several)
        if each.owner:
            yield each.owner if near is None or is_denied else replace(each.owner, near=near)


def _answered(query: Query, answer: str) -> list[Subject]:
    """The thing that "What am I holding?" was answered with. Its colour is left for the next look."""
    if query.kind not in ("now", "at", "detail") or not re.match(
        r"what (is|am|are|was|were|did|do|animal|creature|kind of)\b(?!.* doing\W*$)", query.text
    ):
        return []
    said = re.sub(r"\b(an?) \w+, \w+(?= \w)", r"\1", answer[:MAX_CHARACTERS].lower())  # "a small, shiny coin"
    words = words_of(_COLOURED.sub("", said))
    named = (read_subject(words[at:])[0] for at, word in enumerate(words) if word in ("a", "an"))
    subject = next((each for each in named if not (each and _A_PLACE.search(each.noun))), None)
    is_thing = subject and subject.noun and subject.noun.split()[-1] not in w.PEOPLE | {"group", "crowd"}
    return [Subject(subject.noun, is_only_an_it=True)] if subject and is_thing else []


def _in_context(sentence: Sentence, clock: Clock, previous: Query, spoken_of: list[Subject]) -> Query:
    """`spoken_of` holds the things of earlier questions, the latest first."""
    read = parse(sentence.text)
    try:
        text, when = _timed(sentence, read, clock)
    except NoWallClockError:  # unless the question is not ours anyway
        if read.kind != "open":
            raise
        return OPEN
    if when is None and spoken_of and (time := spoken_of[0].near) is not None and time < clock.now:
        text, when = _timed_by_the_answer(text, time + previous.is_leaving, read)  # once it had gone
    if previous.kind not in ("open", "which"):
        repeat = as_a_repeat(text, read) if when is None else read
        if repeat.kind == "same" and (again := repeated(previous, repeat, when, spoken_of)):
            return again
    query = query_of(read, text, when) if when else _untimed(previous, read, text)
    if sentence.options:
        query = with_options(query, read, sentence)
    if _names_someone(query, sentence):
        return OPEN if sentence.options else Query("unsure")
    return with_subjects_explained(query, previous, spoken_of, is_timed=when is not None)


def _names_someone(query: Query, sentence: Sentence) -> bool:
    """No picture says who "Sam" is, so a search would end in a false no."""
    name = re.search(r"\b(?:[Dd]id|[Ii]s|[Ww]as|[Hh]as|see|seen) ([A-Z][a-z]+)\b", sentence.original)
    is_sought = query.is_presence or query.kind not in ("now", "at")
    nouns = {each.noun.partition(" ")[2] for each in query.subjects}
    return bool(name and is_sought and nouns & {name[1].lower(), name[1].lower().removesuffix("s")})


def _timed(sentence: Sentence, read: Parse, clock: Clock) -> tuple[str, When | None]:
    text, when = clock.extract(sentence.text)
    if when is None and re.match(r"(who |what )?(was|were|did you)\b", text):  # "I woke at 3:00, was ...?"
        _, when = clock.extract(sentence.original.lower().rpartition(",")[0])
    if when is None and "t" in read.tags:
        start = read.tags.index("t")
        if not _LINKING.intersection(read.tokens[max(0, start - 1) : start + 1]):  # "Check second 40"
            _, when = clock.extract(" ".join(["at", *read.span("t")]))
    return text, when


def _timed_by_the_answer(text: str, time: float, read: Parse) -> tuple[str, When | None]:
    if match := _SINCE_THEN.search(text):
        return match[1], When(since=time)
    if read.kind in (*OVER_TIME, *OVER_TIME.values()) and (match := _THEN.search(text)):
        return match[1], When(time, time)
    return text, None


def _untimed(previous: Query, read: Parse, text: str) -> Query:
    words, of_time = set(read.tokens), read.span("t")
    is_past = bool(words & {"was", "were", "did", "had"})
    if previous.is_past and read.kind != "view":
        # After an answer about the past, so are "What is it?" and "Anyone in red?".
        is_past |= not words & w.AUXILIARIES or read.tokens[-2:] in (("is", "it"), ("is", "that"))
    if read.kind in ("same", "look", "detail") and read.tokens[0].startswith("any"):  # "Anyone in red?"
        read = replace(read, kind="ever", certainty=1)
    has_a_tense = (w.AUXILIARIES | w.VERBS | w.FILLERS).intersection(read.span("")) or of_time or read.flags
    is_present = not words & w.PAST and _NOW.search(text)
    if is_present or (previous.kind == "now" and not has_a_tense):
        read = replace(read, kind={"ever": "is", "count": "number"}.get(read.kind, read.kind))
    if is_past and not is_present and "during" not in read.flags and not words & {"now", "still"}:
        read = replace(read, kind=OVER_TIME.get(read.kind, read.kind))
    is_no_time = _NEEDS_NO_CLOCK.intersection(of_time) or re.fullmatch(LENGTH, " ".join(of_time))
    unknown_time = "" if is_no_time else " ".join(of_time)
    return replace(query_of(read, text, None), unknown_time=unknown_time)
