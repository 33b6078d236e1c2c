"""A question in its conversation: what "he", "it" and "and at 0:30?" stand for."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import Exchange, plural
from longwatch.engine._wording.clock import LENGTH, Clock, NoWallClockError, When, seconds_in
from longwatch.engine._wording.kinds import classify
from longwatch.engine._wording.plain import plain
from longwatch.engine._wording.query import Kind, Query
from longwatch.engine._wording.sentence import MAX_CHARACTERS, Sentence, asking_sentence, words_of
from longwatch.engine._wording.subjects import EARLIER_THING, PERSON, Subject, read_subject

MAX_TURNS = 8
OPEN = Query("open")
_WORN = re.compile(r"\b(wearing|holding|carrying) \w.*")
_THEN = re.compile(r"^(.*\b(?:was|were|had)\b.*) at that (?:point|moment|time)\W*$")
_SINCE_THEN = re.compile(r"^(.*) (?:from (?:then|there)(?: on)?|since(?: then)?)\W*$")
_LEAD_IN = re.compile(r"\W*(?:(?:i|im|we|there)\b[^,.?]*? )?((?:an?|my|our|the) [^,.?!]+)(?:[,.;!]| -) ")


def understand(message: str, history: Sequence[Exchange], clock: Clock) -> Query:
    """Raises `NoWallClockError` for a time of day on a recording."""
    previous = OPEN
    spoken_of: list[Subject] = []
    for asked, answered in history[-MAX_TURNS:]:
        with contextlib.suppress(NoWallClockError):
            query = _in_context(asking_sentence(asked), clock, previous, _introduced(asked) + spoken_of)
            near = clock.now if query.kind == "now" else clock.only_time(answered)
            near = query.when.since if near is None and query.when.is_point else near
            subjects = (
                [PERSON]
                if query.kind == "neighbour" and not query.is_meanwhile
                else [*_answered(query, answered), *query.subjects]
            )
            previous = query
            spoken_of = [*(replace(each, near=near) for each in subjects), *spoken_of]
    return _in_context(asking_sentence(message), clock, previous, _introduced(message) + spoken_of)


def _answered(query: Query, answer: str) -> list[Subject]:
    """The thing that "What am I holding?" was answered with. Its colour is left for the next look."""
    if query.kind not in ("now", "at", "detail") or not re.match(
        r"what (is|am|are|was|were|did|do)\b", query.text
    ):
        return []
    words = [word for word in words_of(answer[:MAX_CHARACTERS].lower()) if word not in w.COLOURS]
    subject, _ = read_subject(list(itertools.dropwhile(lambda word: word not in ("a", "an"), words)))
    is_thing = subject and subject.noun and subject.noun.split()[-1] not in w.PEOPLE
    return [Subject(subject.noun, is_only_an_it=True)] if subject and is_thing else []


def _introduced(message: str) -> list[Subject]:
    """The thing named on the way to the question: "I've lost my wallet, have you seen it?"."""
    lead_in = _LEAD_IN.match(message[:MAX_CHARACTERS].lower())
    subject, _ = read_subject(words_of(plain(lead_in[1])) if lead_in else [])
    return [subject] if subject and subject.noun else []


def _in_context(sentence: Sentence | None, clock: Clock, previous: Query, spoken_of: list[Subject]) -> Query:
    """`spoken_of` holds the things of earlier questions, the latest first."""
    if sentence is None:
        return OPEN
    try:
        text, when = _timed(sentence, clock)
    except NoWallClockError:  # unless the question is not ours anyway
        if classify(sentence, *replace(clock, started_at=0).extract(sentence.text)).kind != "open":
            raise
        return OPEN
    if when is None and spoken_of and (time := spoken_of[0].near) is not None and time < clock.now:
        text, when = _timed_by_the_answer(text, time)
    words = [word for word in words_of(text) if word not in (",", "then")]
    if previous.kind != "open" and (going_on := _going_on_from(previous, sentence)):
        return going_on
    # A word alone may be "great" or "thanks".
    is_linked = re.match(
        r"\W*(and|or|any|an?|the|my|(what|how) about|(no,? )?i meant?)\b", sentence.original.lower()
    )
    if (
        previous.kind != "open"
        and (is_linked or words in ([], ["now"], ["how", "many"]))
        and (repeated := _repeated(previous, words, when))
    ):
        return repeated
    query = _in_the_tense_of(previous, classify(sentence, text, when), words)
    if _names_someone(query, sentence):
        return OPEN if sentence.options else Query("unsure")
    return _with_subjects_explained(query, previous, spoken_of, is_timed=when is not None)


def _going_on_from(previous: Query, sentence: Sentence) -> Query | None:
    """Questions that mean nothing without the one before."""
    text, (since, until) = " ".join(words_of(sentence.text)), previous.when
    if previous.subjects and re.fullmatch(
        r"(with|wearing|carrying|holding)( [\w'-]+){1,4}|alone|(an? )?\w+ or (an? )?\w+", text
    ):
        subject = previous.subjects[0]
        kind: Kind = previous.kind if previous.kind in ("now", "at") else "detail"
        text = f"{'was' if kind == 'detail' else 'is'} {subject.definite} {text}"
        return Query(kind, (subject,), previous.when, text, is_reworded=True, is_yes_no=" or " not in text)
    if re.fullmatch(r"(are )?you (sure|certain)|really|(look|try)? ?again", text):
        return previous
    if text == "who" and previous.kind in ("at", "recap"):
        return Query("at" if previous.kind == "at" else "describe", (PERSON,), previous.when, "who")
    if re.fullmatch(r"who( was (it|that))?", text) and previous.kind in ("ever", "when", "count"):
        is_of_people = previous.subjects[0].noun == PERSON.noun and not previous.asks_if_empty
        return Query("describe", previous.subjects, previous.when, "who") if is_of_people else None
    if (
        step := re.fullmatch(rf"({LENGTH}) (?:(later|after)|earlier|before)( that)?", text)
    ) and since == until:
        time = since + seconds_in(step[1]) * (1 if step[2] else -1)
        return replace(previous, when=When(time, time), is_reworded=True)
    if previous.kind in ("recap", "ever") and (
        side := re.fullmatch(r"(?:any\w+ |what happened )?(before|after) (?:that|then)", text)
    ):
        when = When(until=since) if side[1] == "before" else When(since=until)
        return replace(previous, when=when) if when.since < when.until else None
    return None


def _names_someone(query: Query, sentence: Sentence) -> bool:
    """No picture says who "Sam" is, so a search would end in a false no."""
    name = re.search(r"\b(?:[Dd]id|[Ii]s|[Ww]as|[Hh]as|see|seen) ([A-Z][a-z]+)\b", sentence.original)
    is_sought = query.is_presence or query.kind not in ("now", "at")
    nouns = {each.noun.partition(" ")[2] for each in query.subjects}
    return bool(name and is_sought and nouns & {name[1].lower(), name[1].lower().removesuffix("s")})


def _timed(sentence: Sentence, clock: Clock) -> tuple[str, When | None]:
    text, when = clock.extract(sentence.text)
    if when is None and re.match(
        r"(who |what )?(was|were|did you)\b", text
    ):  # "I woke at 3:00, was anyone there?"
        _, when = clock.extract(sentence.original.lower().rpartition(",")[0])
    return text, when


def _timed_by_the_answer(text: str, time: float) -> tuple[str, When | None]:
    for pattern, when in ((_THEN, When(time, time)), (_SINCE_THEN, When(since=time))):
        if match := pattern.search(text):
            return match.expand(r"\1"), when
    return text, None


def _in_the_tense_of(previous: Query, query: Query, words: list[str]) -> Query:
    """After an answer about the past, so are "What is it?" and "Anyone in red?"."""
    if query.kind != "now" or previous.kind in ("now", "open"):
        return query
    is_bare = len(words) == 2 or words[-2:] in (["is", "it"], ["is", "that"])
    if previous.kind != "recap" and is_bare and words[0] in ("what", "which"):
        return replace(query, kind="detail", subjects=(EARLIER_THING,))
    if query.is_presence and not (w.AUXILIARIES | {"now", "still"}).intersection(words):
        kind: Kind = "at" if previous.when.is_point else "ever"
        return replace(query, kind=kind, is_presence=kind == "at", when=previous.when)
    return query


def _with_subjects_explained(
    query: Query, previous: Query, spoken_of: list[Subject], is_timed: bool
) -> Query:
    text = query.text
    if query.kind == "compare" and not query.subjects and not text.startswith("what"):
        things = {each.thing: replace(each, near=None, is_leaving=query.is_leaving) for each in spoken_of}
        latest_two = list(things.values())[:2]
        return replace(query, subjects=tuple(latest_two) if len(latest_two) == 2 else ())
    if query.kind == "count":  # all of his visits, where "he" was one person's
        spoken_of = [replace(each, near=None, ordinal=None) for each in spoken_of]
    subjects = tuple(
        _explained(each, [*query.subjects[:at], *spoken_of]) for at, each in enumerate(query.subjects)
    )
    if query.asks_only_who:  # "Who was it?" needs no earlier question
        subjects = tuple(each if each.noun else replace(PERSON, ordinal=each.ordinal) for each in subjects)
    anchor = query.anchor and _explained(query.anchor, spoken_of)
    if any(not each.noun for each in subjects) or (anchor and not anchor.noun):
        return replace(query, subjects=(), is_presence=False) if query.kind in ("now", "at") else OPEN
    is_follow_up = (
        any(each.is_pronoun for each in query.subjects) and not is_timed and not previous.when.is_point
    )
    is_follow_up &= not {"first", "last", "ever"}.intersection(query.words)
    if subjects and not query.subjects[0].noun:
        if query.kind in ("when", "duration", "count") and not (query.is_coming or query.is_leaving):
            query = _of_the_same_absence(query, previous)
        text = re.sub(r"\bit\b", subjects[0].called_it, text)
        query = replace(query, is_reworded=True)
    when = previous.when if is_follow_up else query.when
    return replace(query, subjects=subjects, anchor=anchor, text=text, when=when)


def _of_the_same_absence(query: Query, previous: Query) -> Query:
    """As "For how long?" is, after "Was the room empty?" or "Did he leave?"."""
    has_left = previous.kind == "ever" and previous.is_leaving
    if has_left and query.kind != "duration":
        return replace(query, is_leaving=True)
    return replace(query, asks_if_empty=query.asks_if_empty or previous.asks_if_empty or has_left)


def _repeated(previous: Query, words: list[str], when: When | None) -> Query | None:
    """The question before, for another time or thing."""
    if words == ["now"]:
        return replace(
            previous,
            kind="now",
            when=When(),
            is_reworded=True,
            is_presence=previous.is_presence or previous.kind == "ever",
        )
    if words == ["how", "many"] and len(previous.subjects) == 1:
        text = f"how many {plural(previous.subjects[0].noun)} are there"
        kind: Kind = previous.kind if previous.kind in ("now", "at") else "count"
        return Query(kind, previous.subjects, when or previous.when, text, is_reworded=True)
    subject, rest = read_subject(words)
    if subject and not (subject.noun or rest) and subject.ordinal is not None and previous.subjects:
        return replace(previous, subjects=(replace(previous.subjects[0], ordinal=subject.ordinal),))
    is_new_thing = (
        subject
        and subject.noun
        and not rest
        and words[0] not in ("anyone", "anybody")
        and (words[0] != "any" or previous.kind in ("now", "at", "ever", "count"))
        and len(previous.subjects) == 1
    )
    if words and not is_new_thing:
        return None
    subject = subject and _explained(subject, list(previous.subjects))
    query = replace(previous, is_reworded=True)
    if subject and (worn := _WORN.search(previous.text)) and subject.noun.split()[-1] not in w.ACTORS:
        # "Was she wearing glasses?", "What about a hat?"
        owner = previous.subjects[0]
        owner = replace(owner, extra=_WORN.sub(lambda _: f"{worn[1]} {subject.thing}", owner.extra))
        query = replace(query, subjects=(owner,), text=f"{previous.text[: worn.end(1)]} {subject.thing}")
    elif subject:
        old = previous.subjects[0].noun.split()[-1]
        text = re.sub(rf"\b{re.escape(old)}", subject.bare, previous.text)
        query = replace(previous, subjects=(subject,), text=text)
    if when is None:
        return query if subject else None
    is_presence = query.is_presence or query.kind == "ever"
    if when.is_point:
        return replace(query, kind="at", when=when, is_presence=is_presence)
    kind = query.kind if query.kind not in ("now", "at") else "ever" if is_presence else "recap"
    return replace(query, kind=kind, when=when)


def _explained(subject: Subject, spoken_of: list[Subject]) -> Subject:
    if (
        subject.noun.split()[-1:] == ["one"] and spoken_of and spoken_of[0].noun
    ):  # "the red car or the white one"
        return replace(subject, noun=subject.noun.removesuffix("one") + spoken_of[0].noun.split()[-1])
    if not subject.is_pronoun:
        return subject
    is_human = False  # once a person has been passed over, "she" is no cat
    for earlier in spoken_of:
        if not earlier.noun or (earlier.is_only_an_it and (subject.noun or subject.ordinal is not None)):
            continue
        noun = earlier.noun.split()[-1]
        if noun in w.PEOPLE and subject.extra.startswith("that is"):  # nobody is open, or switched on
            continue
        is_a_thing = noun in w.THINGS or earlier.extra.startswith("that is")
        is_other_sex = {subject.noun, f"a {noun}"} == {"a man", "a woman"}
        if subject.noun in ("a man", "a woman") and (
            is_other_sex or is_a_thing or (is_human and noun not in ("man", "woman", "person"))
        ):
            is_human |= is_other_sex
            continue
        is_vague = earlier.thing == "a person" and earlier.near is None and earlier.ordinal is None
        found = subject if is_vague and subject.noun else earlier
        if subject.extra or subject.act:  # "Did she sit down?" may be of any moment of her stay
            found = replace(found.having(subject.extra), near=None, act=subject.act)
        elif subject.noun:
            found = replace(found, act="")
        found = replace(found, is_leaving=subject.is_leaving)
        return found if subject.ordinal is None else replace(found, ordinal=subject.ordinal, near=None)
    return subject
