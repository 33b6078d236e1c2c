"""The time that a question is about: in its own words, or by the answer before it."""

import re

import longwatch.engine._wording.words as w
from longwatch.engine._wording.chat import Chat
from longwatch.engine._wording.clock import NoWallClockError, When
from longwatch.engine._wording.queries import OVER_TIME
from longwatch.engine._wording.sentence import Sentence
from longwatch.engine._wording.tagger import Parse

ROUNDING_SECONDS = 1.0  # of the times in an answer
_LINKING = w.PREPOSITIONS | w.LINKS | {"within"}
_OF_THE_PAST = re.compile(r"(who |what )?(was|were|did you)\b|what (happened|did i miss)\b")
_OF_THAT_MOMENT = re.compile(r"(who|what) (was|were)\b|(was|were) (there )?(any|some)")
# Then the time of the sentence before is only where a period begins or ends.
_OF_A_PERIOD = re.compile(
    r"(?i)\b(while|earlier|later|ever|first|last|since|before|after|video|clip|my|(i|we) (?!heard|saw)\w+)\b"
)
_THEN = re.compile(
    r"^(.*\b(?:was|were|had|did)\b.*?) (?:at (?:that|the) (?:point|moment|time)|(?:back |by )?then"
    r"|by that (?:point|time))\W*$"
)
_BY_THE_ANSWER = re.compile(
    r"(.*?) (?:(?P<since>from (?:then|there)(?: on)?|(?:ever )?since(?: then| that)?)"
    r"|(?P<after>after that)|(?P<before>before th(?:at|en))"
    r"|(?:during|in|over) th(?:at|is) (?:time|period|stretch|gap)|during that|in the meantime|meanwhile"
    r"|(?P<away>while i was (?:gone|away|out)))\W*"
)
_OVER_A_PERIOD = ("ever", "count", "times", "recap", "list", "most")


def timed(sentence: Sentence, read: Parse, chat: Chat) -> tuple[str, When | None]:
    """The sentence without its words of time, and what they meant."""
    text, when = chat.clock.extract(sentence.text)
    if when is None and _OF_THE_PAST.match(text):  # "I woke at 3:00, was ...?"
        _, when = chat.clock.extract(sentence.original.lower().rpartition(",")[0])
    if when is None and _OF_THAT_MOMENT.match(text) and not _OF_A_PERIOD.search(f"{sentence.context} {text}"):
        when = _told_before(sentence, chat)
    if when is None and "t" in read.tags:
        start = read.tags.index("t")
        if not _LINKING.intersection(read.tokens[max(0, start - 1) : start + 1]):  # "Check second 40"
            _, when = chat.clock.extract(" ".join(["at", *read.span("t")]))
    return (text, when) if when else _beside_the_answer(text, read, chat) or _then(text, read, chat)


def _told_before(sentence: Sentence, chat: Chat) -> When | None:
    """As in "The alarm rang at 1:20. Who was there?"."""
    try:
        _, when = chat.clock.extract("" if sentence.options else sentence.context.lower())
    except NoWallClockError:
        return None
    return when if when and when.is_point else None


def _then(text: str, read: Parse, chat: Chat) -> tuple[str, When | None]:
    time = chat.spoken_of[0].near if chat.spoken_of else None
    found = _THEN.search(text) if read.kind in (*OVER_TIME, *OVER_TIME.values()) else None
    if not found or time is None or time >= chat.clock.now:
        return text, None
    time += ROUNDING_SECONDS * chat.previous.is_leaving  # once it had gone
    return found[1], When(time, time)


def _beside_the_answer(text: str, read: Parse, chat: Chat) -> tuple[str, When] | None:
    found, period = _BY_THE_ANSWER.fullmatch(text), chat.period
    if not (found and period) or "again" in read.flags or period.since >= chat.clock.now:
        return None
    if found["since"]:
        goes_on = period.until >= chat.clock.now or read.kind == "long"
        return found[1], When(since=period.since if goes_on else period.until + ROUNDING_SECONDS)
    if read.kind not in _OVER_A_PERIOD or "b" in read.tags:
        return None
    if found["after"]:
        return found[1], When(since=period.until + ROUNDING_SECONDS)
    if found["before"]:
        return found[1], When(until=period.since - ROUNDING_SECONDS)
    is_meant = not period.is_point and (chat.previous.asks_if_empty or not found["away"])
    return (found[1], period) if is_meant else None
