"""Questions about a share of the time, the visits in each hour, or the wait for the first."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clock import LENGTH, seconds_in
from longwatch.engine._wording.comparisons import Reader
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.subjects import PERSON

_A_SHARE = re.compile(
    r"(?:(?:roughly|about|for|and) )*"
    r"(?:what (?:fraction|percent(?:age)?|proportion|share|portion)|how much) of "
    r"(?P<period>(?:(?:the|this|that) )?(?:(?:total|whole|last|past|first|\d+) )*(?P<of>\w+)) "
    r"(?P<rest>(?:is|was|were|are|did|does|do|has|have) .*?)\W*$"
)
_ALL_OF_IT = w.word_set("time video clip recording footage stream")
_A_PERIOD = re.compile(r"(?:second|minute|hour|day|morning|afternoon|evening|night|week)s?|today|yesterday")
_IN_EACH = re.compile(
    r" ?\b(?:hourly|(?:hour by|per|(?:in |for )?(?:each|every)|by(?: the)?(?= (?:hour|minute|day)\b)) "
    rf"(?P<length>{LENGTH}|hour|minute|day))\b"
)
_OF_ANY_VISITS = re.compile(
    r"\b(?:visit(?:s|ors?)|footfall)\b(?! (?:by|of|from))|\b(?:break|split) (?:it|th)"
)
_BUSIER = re.compile(r"\b(?:it|things|place|room|shop|store|aisle|hour|half)\b.* (?:busier|quieter)\b")
_A_WAIT = re.compile(
    r"how (?:long|much time|many \w+s) "
    r"(?:(?:did|does|was|is) (?:it|there|the (?:camera|video|clip))(?: \w+)? |\w+ed )?"
    r"(?:before|until) (?P<who>any(?:one|body)|some(?:one|body)|the first \w+) "
    r"(?:c[oa]mes?(?: in)?|(?:show|turn)\w* up|(?:arriv|appear|enter)\w*)\W*"
)
_OF_A_PART = re.compile(r"\b(?:side|left|right|where|after|before|while|when)\b")


def as_a_statistic(text: str, read: Reader) -> Query | None:
    """None for any other question."""
    return _as_a_share(text, read) or _in_each(text, read) or _as_a_trend(text) or _as_a_wait(text, read)


def _as_a_share(text: str, read: Reader) -> Query | None:
    found = _A_SHARE.match(text)
    if not (found and ((is_of_all := found["of"] in _ALL_OF_IT) or _A_PERIOD.fullmatch(found["of"]))):
        return None
    query = read(f"how long {found['rest']} {found['period'] * (not is_of_all)}".strip())
    if query.kind != "duration":
        return None
    (subject,) = query.subjects
    if subject.ordinal == -1 and "last" not in found["rest"]:  # "has been" is of all its stays here
        subject = replace(subject, ordinal=None)
    return replace(query, subjects=(subject,), asks_for_a_share=True)


def _in_each(text: str, read: Reader) -> Query | None:
    if not (found := _IN_EACH.search(text)):
        return None
    query = read(rest := text[: found.start()] + text[found.end() :])
    step = max(1, seconds_in(found["length"] or "hour"))
    if query.kind == "count" and len(query.subjects) == 1 and not query.is_yes_no:
        is_of_anyone = query.subjects[0].bare in ("visit", "footfall")
        return replace(query, kind="tally", subjects=(PERSON,) if is_of_anyone else query.subjects, step=step)
    return Query("tally", (PERSON,), query.when, text, step=step) if _OF_ANY_VISITS.search(rest) else None


def _as_a_wait(text: str, read: Reader) -> Query | None:
    """From the start of the video."""
    query = read(f"when did {found['who']} first come") if (found := _A_WAIT.fullmatch(text)) else None
    return replace(query, asks_for_the_wait=True) if query and query.kind == "when" else None


def _as_a_trend(text: str) -> Query | None:
    """It names two times to compare, or none, so all of them are told."""
    is_asked = (
        _BUSIER.search(text)
        and not _OF_A_PART.search(text)
        and text.partition(" ")[0] in w.AUXILIARIES | {"which"}
    )
    return Query("tally", (PERSON,), text=text) if is_asked else None
