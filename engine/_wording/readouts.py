"""What a question asks of a number in view, such as a thermometer's. Whether there is one is found later."""

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import longwatch.engine._wording.words as w
from longwatch.engine._base import Exchange
from longwatch.engine._wording.clock import Clock, NoWallClockError, When
from longwatch.engine._wording.query import Bounds
from longwatch.engine._wording.sentence import OPENER, asking_sentence

Asks = Literal[
    "what", "whether", "when", "how long", "how often", "how many", "after", "before", "order", "all"
]
Pick = Literal["", "value", "blank", "code", "highest", "lowest", "longest", "change", "rise", "fall"]

MAX_TURNS = 4
TOLD = "I read "  # in an answer, before the value that a later "it" means

# By their words, with the unit that tells each from other numbers in view.
_QUANTITIES = {
    r"temp(?:erature)?s?|thermo(?:meter|stat)|degrees?": "°",
    r"how (?:hot|warm|cold)|(?:hott|warm|cold|cool)e(?:r|st)": "°",
    r"humid\w*|percent\w*": "%",
    r"volt(?:age|s|meter)": r"\d ?v\b",
    r"weigh\w*|scales?|grams|kilos|heaviest|lightest": r"\d ?(?:k?g|lb|oz)\b",
    r"(?<!up to )speed\w*|pressure|score(?:board)?(?! \w+ goal)|\w*meter|gauge|timer|countdown|odometer": "",
    r"numbers?(?! of)|digits?|(?:the|\w+est|last|first|previous|current) readings?|readings|values?": "",
    r"display|readout|blank|error(?: code)?s?|fault code|max(?:imum)?|peak": "",
}
_UNIT = r"(?:°?[cf]|°|%|k?g|v|w|mph|km/?h|psi|bar|min(?:ute)?s?|degrees?|grams?|volts?|percent)"
_NUMERAL = re.compile(
    rf"(?<![\w:.])((?:[ef]|-)?\d+(?:[.,]\d+| ?- ?\d+)?|zero)(?: ?{_UNIT})?(?![\w:]|\.\d)", re.ASCII
)
_NOT_A_TIME = re.compile(  # as the clock would have it in "after 150"
    r"(?<![\w:.])\d+(?![\d:]|(?:\.\d+)?[ -]?(?:s\b|sec|m\b|min|h|[ap]\.?m\b|o'?clock|and \d+ (?:sec|min)))"
)
_AT_AN_HOUR = re.compile(r"^what .*\b(?:at|around|since) \d\d?\W*$")
_LIMITS = {
    "above": r"(?:above|over|past|exceed\w*|(?:more|higher|greater|hotter|warmer|faster|heavier) than)",
    "below": r"(?:below|under|(?:less|lower|colder|cooler|slower|lighter) than)",
    "up to": r"(?:hit|hits|reach\w*|up to|at least|as high as|g[eo]t to)",
    "down to": r"(?:down to|(?:drop\w*|f[ae]ll\w*) to|at most|as low as)",
}
_PICKS: dict[Pick, str] = {  # the first that matches
    "longest": r"longest",
    "highest": r"(?:high|hott|warm|heavi|fast|bigg|larg)est|max(?:imum)?|peak\w*|top|how high|the high",
    "lowest": r"(?:low|cold|cool|light|slow|small)est|minimum|min (?!left)\w+|how low|the low",
    "blank": r"blank|(?:go|goes|went|gone|turn\w*|switch\w*|was it) (?:off|dark|out)",
    "code": r"errors?|fault|code",
    "rise": r"(?:go\w*|went) up|ris(?:e|en|ing)|rose|increas\w+|climb\w*",
    "fall": r"(?:go\w*|went) down|drop\w*|f[ae]ll\w*|decreas\w+|dip\w*",
    "change": r"chang\w+|updat\w+",
}
_ASKS: dict[Asks, str] = {  # the first that matches
    "how often": r"how (?:often|many (?:\w+ )?times)",
    "how long": r"how (?:long|much time|many seconds)(?! ago)|for how many minutes",
    "when": r"^(?:and |so )?(?:since )?when|(?:what|which) (?:time|point)|how long ago",
    "how many": r"how many (?:\w+ ){0,2}(?:numbers|readings|values|scores|temperatures|weights|speeds)",
    "all": (
        r"summar\w+|recap|rundown|overview|sum up|list|walk me|history|trend|range|in order|over time"
        r"|how (?:did|has)|^wh(?:at|ich) (?:\w+ )?(?:numbers|readings|values|temperatures|weights|speeds)"
        r"|high\w* and (?:the )?low\w*|low\w* and (?:the )?high\w*|min and max|difference|than (?!.?\d)"
    ),
    "after": r"after|next|follow\w+",
    "before": r"before|previous\w*",
    "whether": r"^(?:is|are|was|were|did|does|do|has|have|had|any)",
}
_ENDING = r"\b(?:disappear\w*|vanish\w*|(?:go\w*|went) away|clear\w*|stop\w*|end|ended)\b"
_GRAMMAR = w.AUXILIARIES | w.QUESTION_WORDS | w.PREPOSITIONS | w.LINKS | w.DEFINITE | w.INDEFINITE | w.FILLERS
_OF_SHOWING = w.word_set("""
    it they one ones there then than exactly altogether ever yet first last next now go goes went gone get got
    hit reach exceed say says said read reads show shows shown stay sit sat come came turn change appear
    disappear vanish pop start begin drop fall fell rise rose tick long many much times time often high low
    screen sign board number code error value reading score ticket up down off away back again there anymore
    separate different total all least most as before after later earlier since between right just still point
""")
_OF_LOOKS = w.word_set("he she his her him who why colour color look looks wearing holding")
_OF_SOMEONE = (w.PEOPLE | w.ANYONE | w.CLOTHES | set(w.PLAIN_NOUNS) | _OF_LOOKS) - w.word_set(
    "i me we us top"
)
_AFTER_A_LINK = re.compile(r"\b(?:at|by|since|after|before|until|from|around|between|than|are there) \d")
_REWRITES = (
    (r"\bhow (?:long|much time|many min\w*) (?:(?:is|are|was|were) )?(?:left|remain\w*)\b", "what timer"),
    (r"\b(?:c[oa]me|go|went|turn\w*|switch\w*) back on\b", "stop being blank"),
    (r"\b(?:another|a new|a different) (?:one|number)\b", "the number changed"),
)


@dataclass(frozen=True)
class Readout:
    asks: Asks
    pick: Pick = ""  # which of the display's spells
    values: tuple[str, ...] = ()  # as they were typed; two are for an order
    bounds: Bounds | None = None  # in place of the one value itself
    when: When = field(default_factory=When)
    place: int | None = None  # among the picked spells: 0 is the first, and -1 the last
    is_ending: bool = False
    is_yes_no: bool = False
    is_later: bool = False
    unit: str = ""  # a pattern
    words: tuple[str, ...] = ()

    @property
    def is_of_one_frame(self) -> bool:
        return self.when.is_point and self.asks in ("what", "whether")


def read_readout(message: str, history: Sequence[Exchange], clock: Clock) -> Readout | None:
    """None if it is about something else."""
    previous = None
    for asked, answered in history[-MAX_TURNS:]:
        previous = (own := _in_context(asked, previous, clock)) and _as_answered(own, answered)
    return _in_context(message, previous, clock)


def amount_in(value: str) -> float:
    """NaN for a code, a score or a time, which are in no bounds."""
    with contextlib.suppress(ValueError):
        return float(re.sub(r",(?=\d{3}$)", "", value).replace(",", "."))
    return math.nan


def _as_answered(readout: Readout, answer: str) -> Readout:
    told = re.search(rf"{TOLD}(\S*\d)", answer)
    if not told or readout.asks not in ("what", "after", "before"):
        return readout
    place = -1 if " now" in answer else None
    return Readout("what", "value", (told[1],), place=place, unit=readout.unit)


def _in_context(message: str, previous: Readout | None, clock: Clock) -> Readout | None:
    if (sentence := asking_sentence(message)) is None or sentence.options:
        return None
    try:
        text, when = _timed(w.rewritten(OPENER.sub("", sentence.text), _REWRITES), clock)
    except NoWallClockError:
        return None
    words = re.findall(r"[a-z]+", _NUMERAL.sub("", text))
    units = [unit for names, unit in _QUANTITIES.items() if re.search(rf"\b(?:{names})\b", text)]
    numerals = list(_NUMERAL.finditer(text))
    if _OF_SOMEONE.intersection(words) or "number of" in text or not all(map(_is_a_value, numerals)):
        return None
    is_plain = all(map(_is_of_showing, words))
    is_valued = numerals and (is_plain or not _AFTER_A_LINK.search(text))
    if not (units or is_valued or (previous and is_plain)):
        return None
    readout = replace(_read(text, numerals), when=when or When(), unit="".join(units[:1]), words=tuple(words))
    readout = _going_on(readout, previous, text) if previous else readout
    return _settled(readout, text, clock)


def _timed(text: str, clock: Clock) -> tuple[str, When | None]:
    marked = text if _AT_AN_HOUR.match(text) else _NOT_A_TIME.sub(r"#\g<0>", text)
    rest, when = clock.extract(marked)
    return rest.replace("#", ""), when


def _is_of_showing(word: str) -> bool:
    return word in _GRAMMAR or word in _OF_SHOWING or word.endswith(("ing", "ed"))


def _is_a_value(numeral: re.Match[str]) -> bool:
    """It neither counts nor names something, as in "2 cats" and "room 5"."""
    before = re.findall(r"\b([a-z]+) $", numeral.string[: numeral.start()])
    after = re.findall(r"^ ([a-z]+)", numeral.string[numeral.end() :])
    is_a_quantity = before and any(re.fullmatch(names, before[0]) for names in _QUANTITIES)
    return all(map(_is_of_showing, after if is_a_quantity else before + after))


def _read(text: str, numerals: list[re.Match[str]]) -> Readout:
    values = tuple(each[1].replace("zero", "0").replace(" ", "").upper() for each in numerals)
    asks: Asks = next((name for name, each in _ASKS.items() if re.search(rf"\b(?:{each})\b", text)), "what")
    is_yes_no = bool(re.match(rf"{_ASKS['whether']}\b", text)) and " or " not in text
    if len(values) == 2 and re.search(r"\b(?:first|before|after|earlier|later|last)\b", text):
        is_later = bool(re.search(r"(?<!before or )\b(?:after|later|last)\b", text))
        return Readout("order", "value", values, is_yes_no=is_yes_no, is_later=is_later)
    pick: Pick = next((name for name, each in _PICKS.items() if re.search(rf"\b(?:{each})\b", text)), "")
    place = (
        0
        if re.search(r"\b(?:first|start\w* (?:\w+ )?(?:at|on|with)|(?:you|we) started|initial\w*)\b", text)
        else None
    )
    return Readout(
        asks,
        "value" if values else pick,
        values,
        _bounds(text, numerals, values),
        place=-1
        if re.search(
            r"\b(?:last|latest|back (?:to|on|up|down)|again|since when)\b(?<!long did it last)", text
        )
        else place,
        is_ending=bool(re.search(_ENDING, text)),
        is_yes_no=is_yes_no,
    )


def _bounds(text: str, numerals: list[re.Match[str]], values: tuple[str, ...]) -> Bounds | None:
    amounts = [*map(amount_in, values)]
    if not amounts or any(map(math.isnan, amounts)):
        return None
    if len(amounts) == 2 and "between" in text:
        return Bounds(*sorted(amounts))
    lead = text[: numerals[0].start()]
    limit = next((name for name, each in _LIMITS.items() if re.search(rf"\b{each} $", lead)), None)
    return {
        "above": Bounds(least=math.nextafter(amounts[0], math.inf)),
        "below": Bounds(most=math.nextafter(amounts[0], -math.inf)),
        "up to": Bounds(least=amounts[0]),
        "down to": Bounds(most=amounts[0]),
        None: None,
    }[limit]


def _going_on(readout: Readout, previous: Readout, text: str) -> Readout:
    """With what a follow-up leaves unsaid."""
    readout = replace(readout, unit=readout.unit or previous.unit)
    if readout.values and not w.QUESTION_WORDS.intersection(readout.words) and readout.asks == "what":
        bounds = readout.bounds  # "And 44?"
        return replace(readout, asks=previous.asks, is_yes_no=previous.is_yes_no, bounds=bounds)
    if readout.pick or readout.asks in ("what", "whether", "all", "how many"):
        return readout
    place = previous.place if readout.place is None else readout.place
    return replace(readout, pick=previous.pick, values=previous.values, bounds=previous.bounds, place=place)


def _settled(readout: Readout, text: str, clock: Clock) -> Readout | None:
    """None if a display can't answer it, such as "Is the display on?"."""
    asks, pick = readout.asks, readout.pick
    is_past = w.PAST.intersection(readout.words) or re.search(r"\b(?:ever|yet|so far)\b", text)
    is_present = readout.when == When() and not is_past and readout.place is None
    if asks == "what" and (
        pick in ("change", "rise", "fall") or not (pick or is_present or readout.place is not None)
    ):
        return readout if readout.when.is_point else replace(readout, asks="all")
    if is_present and (
        (asks == "what" and not pick) or (asks == "whether" and pick in ("value", "blank", "code"))
    ):
        return replace(readout, when=When(clock.now, clock.now))
    is_whole = pick != "value" if asks == "what" else pick or asks in ("all", "how many")
    return readout if is_whole or (asks == "before" and not readout.is_yes_no) else None
