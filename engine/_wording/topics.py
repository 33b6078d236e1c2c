"""Messages that are no search for a thing: small talk, requests, and questions about the whole picture."""

import re
from dataclasses import replace

from longwatch.engine._wording.chat import Chat
from longwatch.engine._wording.clock import When
from longwatch.engine._wording.comparisons import Reader
from longwatch.engine._wording.fragments import doubted
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.sentence import asking_sentence
from longwatch.engine._wording.spelling import respelt
from longwatch.engine._wording.subjects import PERSON, Subject
from longwatch.engine._wording.tagger import TOPICS, Parse, parse
from longwatch.engine._wording.words import AUXILIARIES

LEAST_CERTAINTY, LEAST_KNOWN = 0.8, 0.7  # the second is a share of its words: other languages have few
TRAFFIC = Subject("a vehicle")
REQUESTS = ("do", "alert")
_ASIDES = ("hello", "thanks", "remark", "help", "setup", "do", "doubt")
_TALK = (*_ASIDES, "alert", "sound", "span", "working")
_NO_TOPIC = Parse("other", frozenset(), (), ())
# The tagger is too ready to give these, so they must also have such words.
_NEEDED = {
    "bumped": re.compile(r"\b(?:\w*cam|view|picture|image|you|angle|lens|shot|fram|feed|footage|video)"),
    "setup": re.compile(r"\b(?:i|me|my|our|your?|it|this|app|stored?|saved?|kept)\b"),
    "twice": re.compile(r"^(?!.* than\b)"),
    "alert": re.compile(r"^(?!.*\b(?:if|whether) .*\b(?:was|were|did|came|saw|went|had)\b)"),  # of no past
}
_BOUNDED_BY_A_THING = re.compile(r"\w (?:while|when|after|before) (?:the|an?|s?he|they|no ?(?:one|body))\b")
_OF_TRAFFIC = re.compile(r"\b(?<!foot )(?:traffic|road|junction|cars|vehicles)\b")
_STEADY = re.compile(r"\b(?:stay|same|still|steady|fixed|stationary|static)")


def topic_of(message: str) -> Parse:
    """An aside counts only if the rest of the message asks nothing."""
    sentence = asking_sentence(message)
    if sentence is None or sentence.options:
        return _NO_TOPIC
    topic, clause = _read(sentence.original), sentence.original.rpartition(",")[0]
    others = (message.replace(sentence.original, ""), clause if len(clause.split()) > 2 else "")
    asks_more = topic.kind in _ASIDES and any(
        re.search(r"\w", each) and _read(each) is _NO_TOPIC for each in others
    )
    is_of_another = topic.kind in _NEEDED and not _NEEDED[topic.kind].search(sentence.text)
    return _NO_TOPIC if asks_more or is_of_another else topic


def _read(text: str) -> Parse:
    read = parse(respelt(text.lower()), TOPICS)
    return read if read.certainty >= LEAST_CERTAINTY and read.known_share >= LEAST_KNOWN else _NO_TOPIC


def on_a_topic(topic: Parse, text: str, chat: Chat, read: Reader) -> Query | None:
    """None for any other message."""
    if topic.kind == "other" or (topic.kind == "remark" and read(text).kind != "open"):
        return None
    if topic.kind == "doubt" and (again := doubted(chat.previous)):
        return again
    return (
        Query("talk", topic=topic.kind) if topic.kind in _TALK else _of_the_picture(topic, text, chat, read)
    )


def _of_the_picture(topic: Parse, text: str, chat: Chat, read: Reader) -> Query | None:
    rest, when = chat.clock.extract(text)
    if _BOUNDED_BY_A_THING.search(rest):
        return None
    visitor = TRAFFIC if _OF_TRAFFIC.search(rest) else PERSON
    is_yes_no = text.partition(" ")[0] in AUXILIARIES or text.startswith("any")
    query = Query("recap", when=when or When(), text=rest, topic=topic.flag("now", "still", "new", "gone"))
    match topic.kind:
        case "motion":
            return replace(query, kind="motion", is_yes_no=is_yes_no)
        case "bumped":
            return replace(
                query, kind="bump", topic="still" * bool(_STEADY.search(text)), is_yes_no=is_yes_no
            )
        case "change":
            flag, when = topic.flag("new", "gone"), _compared(text, when, chat)
            return replace(query, kind="change", when=when, topic=flag, is_yes_no=is_yes_no)
        case "lull":
            return replace(query, kind="lull", subjects=(visitor,))
        case "rush":
            subjects = (
                own.subjects if (own := read(text)).kind == "most" and visitor == PERSON else (visitor,)
            )
            return replace(query, kind="most", subjects=subjects, topic="rush")
        case "twice":
            return replace(query, kind="recognise", subjects=(PERSON,), is_about_people=True)
    if query.when.is_point or (query.topic == "now" and when is None):
        query = Query(
            "at" if when else "now",
            when=query.when,
            text="what do you see",
            is_reworded=True,
            asks_for_the_view=True,
        )
    return replace(query, topic="safe")


def _compared(text: str, when: When | None, chat: Chat) -> When:
    """One time alone is compared with the present."""
    times = chat.clock.times_in(text)
    if len(set(times)) > 1:
        return When(min(times), max(times))
    if when is None or when.is_point:
        return When(since=times[0]) if times and times[0] < chat.clock.now else When()
    return when
