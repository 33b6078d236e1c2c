"""A question in its conversation, as a query."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import Exchange
from longwatch.engine._wording.chat import Chat
from longwatch.engine._wording.choices import with_options
from longwatch.engine._wording.claims import with_claims
from longwatch.engine._wording.clock import LENGTH, Clock, NoWallClockError
from longwatch.engine._wording.company import in_company
from longwatch.engine._wording.comparisons import compared
from longwatch.engine._wording.directions import without_its_side
from longwatch.engine._wording.ellipses import completed, is_read_as_typed, with_objects_named
from longwatch.engine._wording.everyone import of_everyone
from longwatch.engine._wording.figures import as_a_statistic
from longwatch.engine._wording.fragments import as_a_repeat, going_on_from, repeated
from longwatch.engine._wording.lead_ins import introduced
from longwatch.engine._wording.lighting import LIGHTING
from longwatch.engine._wording.parts import parts_of
from longwatch.engine._wording.periods import timed
from longwatch.engine._wording.pronouns import with_subjects_explained
from longwatch.engine._wording.queries import OVER_TIME, query_of
from longwatch.engine._wording.query import OPEN, Query
from longwatch.engine._wording.sentence import Sentence, asking_sentence
from longwatch.engine._wording.tagger import Parse, parse
from longwatch.engine._wording.topics import REQUESTS, on_a_topic, topic_of

MAX_TURNS = 8
_COMPOSED = (as_a_statistic, in_company, of_everyone, compared)  # each has the tagger read a plainer question
_NEEDS_NO_CLOCK = w.word_set(
    "i we whole entire all then that now moment point video clip recording session far for started began "
    "beginning"
)
_HOW_MANY = re.compile(r"(and )?how many\W*")
_COLOUR_OF = re.compile(r"(?:and )?(?:the )?(?=colou?r of (?:his|her|their) )")
_A_NAME_IS_ASKED = re.compile(
    r"^what (?:is|was) (?:(?:his|her|th(?:e|at) \w+ ?'s) name\W*$"
    r"|the name of th(?:e|at|is) (?:wo)?man\b(?! on ))"
)
_NOW = re.compile(r"^(?!.*\b(until|till|up to|by)\b).*\b(now|at the moment|currently)\W*$")


def understand(message: str, history: Sequence[Exchange], clock: Clock) -> Query:
    """Raises `NoWallClockError` for a time of day on a recording."""
    chat = Chat(clock)
    turns = [turn for exchange in history[-MAX_TURNS:] for turn in _turns_in(*exchange)]
    for asked, answered in turns[-MAX_TURNS:]:
        with contextlib.suppress(NoWallClockError):
            query, whole = _made_whole(asked, chat)
            is_an_aside = query.kind == "talk" or query.topic == "doubt"
            chat = chat if is_an_aside else chat.after(query, whole, answered)
    query, sentence = _made_whole(message, chat)[0], asking_sentence(message)
    return with_claims(query) if sentence and not sentence.options else query


def _turns_in(message: str, answer: str) -> list[Exchange]:
    """Each of a message's questions has a line of the answer, unless one took a list."""
    parts, lines = parts_of(message), answer.splitlines()
    return list(zip(parts, lines if len(lines) == len(parts) else [answer] * len(parts), strict=True))


def _made_whole(message: str, chat: Chat) -> tuple[Query, str]:
    """With the whole sentence."""
    if (sentence := asking_sentence(message)) is None:
        return OPEN, ""
    chat = replace(chat, spoken_of=introduced(message, sentence) + chat.spoken_of)
    typed = sentence.text if sentence.options else w.rewritten(sentence.text, LIGHTING)

    def read(text: str) -> Query:
        return _on_its_side(sentence._replace(text=text), chat)

    topic = topic_of(message if typed == sentence.text else typed)
    for reading in () if sentence.options or topic.kind in REQUESTS else _COMPOSED:
        if composed := reading(typed, read):
            return composed, typed
    typed = _of_the_answer(typed, chat.previous)
    whole = None if sentence.options else completed(typed, chat.before, chat.previous.is_past)
    if chat.previous.kind != "open" and (going_on := going_on_from(chat, typed)):
        return going_on, whole or chat.before
    if on_topic := on_a_topic(topic_of(whole) if whole else topic, whole or typed, chat, read):
        return on_topic, whole or typed
    readings = [whole] if whole and not is_read_as_typed(typed, chat) else []
    for text in (with_objects_named(each, chat.spoken_of) for each in (*readings, typed)):
        if (query := read(text)).kind != "open":
            break
    return replace(query, is_reworded=query.is_reworded or text != typed), whole or typed


def _of_the_answer(typed: str, previous: Query) -> str:
    """Made whole, if it rests on the last answer, which the completer doesn't see."""
    if _HOW_MANY.fullmatch(typed) and previous.kind == "now" and previous.text.startswith("what"):
        return "how many of them are there"
    if colour_of := _COLOUR_OF.match(typed):
        return f"what {'was' if previous.is_past else 'is'} the {typed[colour_of.end() :]}"
    return typed


def _on_its_side(sentence: Sentence, chat: Chat) -> Query:
    """The model mixes up left and right, so "the man on the left" is cut out for it."""
    if not sentence.options and (picked := without_its_side(sentence.text)):
        query = _in_context(sentence._replace(text=picked[0]), chat)
        if query.kind in ("now", "at", "detail") and query.subjects and not query.is_count:
            subject = query.subjects[0]
            owner = subject.owner and replace(subject.owner, side=picked[1])
            return replace(query, subjects=(replace(subject, side=picked[1], owner=owner),), is_reworded=True)
    return _in_context(sentence, chat)


def _in_context(sentence: Sentence, chat: Chat) -> Query:
    read, previous = parse(sentence.text), chat.previous
    try:
        text, when = timed(sentence, read, chat)
    except NoWallClockError:  # unless the question is not ours anyway
        if read.kind != "open":
            raise
        return OPEN
    if previous.kind not in ("open", "which"):
        repeat = as_a_repeat(text, read) if when is None else read
        if repeat.kind == "same" and (again := repeated(previous, repeat, when, chat.spoken_of)):
            return again
    query = query_of(read, text, when) if when else _untimed(previous, read, text)
    if sentence.options:
        query = with_options(query, read, sentence)
    if _names_someone(query, sentence):
        return OPEN if sentence.options else Query("unsure")
    return with_subjects_explained(query, previous, chat.spoken_of, is_timed=when is not None)


def _names_someone(query: Query, sentence: Sentence) -> bool:
    """No picture says who "Sam" is, so a search would end in a false no."""
    if _A_NAME_IS_ASKED.search(sentence.text) and not sentence.options:
        return any(w.is_someone(each.noun) for each in query.subjects) or not query.subjects
    name = re.search(r"\b(?:[Dd]id|[Ii]s|[Ww]as|[Hh]as|see|seen) ([A-Z][a-z]+)\b", sentence.original)
    is_sought = query.is_presence or query.kind not in ("now", "at")
    nouns = {each.noun.partition(" ")[2] for each in query.subjects}
    return bool(name and is_sought and nouns & {name[1].lower(), name[1].lower().removesuffix("s")})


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
