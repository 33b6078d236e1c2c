"""What a question asks of a number in view, such as a thermometer's. Whether there is one is found later."""

import contextlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import longwatch.engine._wording.readout_words as v
import longwatch.engine._wording.words as w
from longwatch.engine._base import Exchange
from longwatch.engine._wording.clock import Clock, NoWallClockError, When
from longwatch.engine._wording.query import Bounds
from longwatch.engine._wording.sentence import OPENER, asking_sentence

MAX_TURNS = 4
TOLD = "I read "  # in an answer, before the value that a later "it" means

_OF_ONE_FRAME = ("value", "any", "blank", "code")
_OF_NO_ONE_VALUE = ("", "any", "change", "rise", "fall")

Name = TypeVar("Name")


@dataclass(frozen=True)
class Readout:
    asks: v.Asks
    pick: v.Pick = ""  # which of the display's spells
    values: tuple[str, ...] = ()  # as they were typed; two are for an order
    bounds: Bounds | None = None  # in place of the one value itself
    when: When = field(default_factory=When)
    place: int | None = None  # among the picked spells: 0 is the first, and -1 the last
    is_ending: bool = False
    is_yes_no: bool = False
    is_later: bool = False
    is_cued: bool = True  # or else only a number that changes, and is like its values, can be meant
    is_plain: bool = True  # it names nothing but its values
    unit: str = ""  # a pattern
    words: tuple[str, ...] = ()  # but for its values


def read_readout(message: str, history: Sequence[Exchange], clock: Clock) -> Readout | None:
    """None if it is about something else."""
    previous = None
    for asked, answered in history[-MAX_TURNS:]:
        own = _in_context(asked, previous, clock)
        previous = own and _as_answered(own, answered)
    return _in_context(message, previous, clock)


def amount_in(value: str) -> float:
    """Seconds for a timer's "1:25". NaN for a code or a score, which are in no bounds."""
    minutes, _, rest = value.rpartition(":")
    with contextlib.suppress(ValueError):
        return 60 * float(minutes or 0) + float(re.sub(r",(?=\d{3}\b)", "", rest).replace(",", "."))
    return math.nan


def _as_answered(readout: Readout, answer: str) -> Readout | None:
    told = re.search(rf"{TOLD}(\S*\d)", answer)
    if not (told or readout.is_cued or readout.values):
        return None  # it turned out to be about something else
    if not told or readout.asks not in ("what", "after", "before"):
        return readout
    return Readout("what", "value", (told[1],), place=-1 if " now" in answer else None, unit=readout.unit)


def _in_context(message: str, previous: Readout | None, clock: Clock) -> Readout | None:
    if (sentence := asking_sentence(message)) is None or sentence.options:
        return None
    try:
        text, when = _timed(w.rewritten(OPENER.sub("", sentence.text), v.REWRITES), clock)
    except NoWallClockError:
        return None
    words, numerals = re.findall(r"[a-z]+", v.NUMERAL.sub("", text)), list(v.NUMERAL.finditer(text))
    units = [unit for names, unit in v.QUANTITIES.items() if _says(text, names)]
    is_cued = bool(units) or any(each["unit"] for each in numerals)
    someone = v.OF_SOMEONE.intersection(words) - (v.WHOEVER if _says(text, v.OF_SPEED) else set())
    if someone or v.OF_SOMETHING_ELSE.search(text):
        return None
    is_plain = all(map(_is_of_showing, words))
    is_cued |= bool(is_plain and previous and previous.is_cued)
    readout = _read(text, numerals)
    is_of_an_amount = readout.pick in ("highest", "lowest") or v.MAY_ASK_FOR_A_VALUE.match(text)
    may_be_meant = numerals or (previous if is_plain else is_of_an_amount)
    if not (is_cued or may_be_meant) or any(map(_is_a_count, numerals)):
        return None
    readout = replace(
        readout,
        when=when or When(),
        is_cued=is_cued,
        is_plain=is_plain,
        unit="".join(units[:1]),
        words=tuple(words),
    )
    return _settled(_going_on(readout, previous) if previous else readout, text, clock)


def _timed(text: str, clock: Clock) -> tuple[str, When | None]:
    rest, when = clock.extract(text if v.AT_AN_HOUR.match(text) else v.NO_TIME.sub(r"#\g<0>", text))
    return rest.replace("#", ""), when


def _says(text: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", text))


def _first_said(text: str, patterns: Mapping[Name, str], otherwise: Name) -> Name:
    return next((name for name, pattern in patterns.items() if _says(text, pattern)), otherwise)


def _is_of_showing(word: str) -> bool:
    return word in v.OF_SHOWING or word.endswith(("ing", "ed"))


def _is_a_count(numeral: re.Match[str]) -> bool:
    """As in "2 cats" and "1 small dog". A short word may be a unit, and "the 8th floor" is a value."""
    after = re.match(r" ([a-z]{2,}s|[a-z]{4,}|[a-z]+(?= [a-z]{4,}s))\b", numeral.string[numeral.end() :])
    return bool(after and numeral[0] == numeral["value"] and not _is_of_showing(after[1]))


def _read(text: str, numerals: list[re.Match[str]]) -> Readout:
    values = tuple(each["value"].replace("zero", "0").upper() for each in numerals)
    is_yes_no = _says(text, v.YES_OR_NO) and " or " not in text
    if len(values) == 2 and _says(text, "first|before|after|earlier|later|last"):
        is_later = _says(text, "(?<!before or )(?:after|later|last)")
        return Readout("order", "value", values, is_yes_no=is_yes_no, is_later=is_later)
    pick: v.Pick = _first_said(text, v.PICKS, "")
    return Readout(
        _first_said(text, v.ASKS, "what"),
        "value" if values and pick != "blank" else pick,
        values,
        _bounds(text[: numerals[0].start()], values) if values else None,
        place=-1 if _says(text, v.LAST) else 0 if _says(text, v.FIRST) else None,
        is_ending=_says(text, v.ENDING),
        is_yes_no=is_yes_no,
    )


def _bounds(lead: str, values: tuple[str, ...]) -> Bounds | None:
    """`lead` is the words before the first value."""
    amounts = [*map(amount_in, values)]
    if any(map(math.isnan, amounts)):
        return None
    if len(amounts) == 2 and "between" in lead:
        return Bounds(*sorted(amounts))
    limit = next((name for name, each in v.LIMITS.items() if re.search(rf"\b(?:{each}) $", lead)), "")
    return {
        "above": Bounds(least=math.nextafter(amounts[0], math.inf)),
        "below": Bounds(most=math.nextafter(amounts[0], -math.inf)),
        "up to": Bounds(least=amounts[0]),
        "down to": Bounds(most=amounts[0]),
    }.get(limit)


def _going_on(readout: Readout, previous: Readout) -> Readout:
    """With what a follow-up leaves unsaid."""
    readout = replace(readout, unit=readout.unit or previous.unit)
    if readout.values and readout.asks == "what" and not w.QUESTION_WORDS.intersection(readout.words):
        asks = "when" if previous.asks in ("order", "what") else previous.asks  # "And 44?"
        return replace(readout, asks=asks, is_yes_no=previous.is_yes_no)
    is_whole = readout.asks in ("what", "whether", "all", "gain", "spread", "average")
    if is_whole or readout.pick not in ("", "any") or (readout.asks == "how many" and readout.words[2:]):
        return readout
    place = previous.place if readout.place is None else readout.place
    return replace(readout, pick=previous.pick, values=previous.values, bounds=previous.bounds, place=place)


def _settled(readout: Readout, text: str, clock: Clock) -> Readout | None:
    """None if a display can't answer it, such as "Is the display on?"."""
    asks, pick, when = readout.asks, readout.pick, readout.when
    if asks in ("gain", "spread", "average", "all"):  # whose one time is where the period begins
        return replace(readout, when=When(when.since) if when.is_point else when)
    if asks == "always":
        return readout if pick == "value" else None
    if asks == "how many":
        return replace(readout, asks="how often") if pick == "value" else readout
    is_past = w.PAST.intersection(readout.words) or _says(text, "ever|so far")
    is_present = when == When() and not is_past and readout.place is None
    if is_present and (
        pick in ("", "any") if asks == "what" else asks == "whether" and pick in _OF_ONE_FRAME
    ):
        return replace(readout, when=When(clock.now, clock.now))
    if asks == "what" and not when.is_point and readout.place is None and pick in _OF_NO_ONE_VALUE:
        return replace(readout, asks="all")
    is_whole = pick != "value" if asks == "what" else pick or asks == "before"
    return readout if is_whole else None
