"""Times as people say them, to and from seconds of a stream."""

import datetime
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from longwatch.engine._wording.words import PLACES, Rewrite, rewritten

NUMBERS = {
    **{word: count for count, word in enumerate(("zero", "one", "two", "three", "four", "five"))},
    **{word: count for count, word in enumerate(("six", "seven", "eight", "nine", "ten"), 6)},
    **{"eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50},
    **{
        "sixty": 60,
        "ninety": 90,
        "a": 1,
        "an": 1,
        "a couple of": 2,
        "a couple": 2,
        "couple of": 2,
        "couple": 2,
        "a few": 3,
        "few": 3,
    },
    **{"half a": 0.5, "half an": 0.5, "half": 0.5, "a quarter of an": 0.25},
}
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
DAY_PARTS = {  # hours from today's midnight
    **{"today": (0, 24), "this morning": (0, 12), "this afternoon": (12, 18), "this evening": (17, 24)},
    **{"tonight": (18, 30), "last night": (-6, 7), "overnight": (-6, 7), "during the night": (-6, 7)},
    **{"yesterday morning": (-24, -12), "yesterday afternoon": (-12, -6), "yesterday evening": (-7, 0)},
    **{"yesterday": (-24, 0), "over lunch": (12, 14), "this day": (0, 24), "this night": (-6, 7)},
    "this week": (-7 * 24, 24),
}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NAMED_HOURS = {"noon": 12, "midday": 12, "lunch": 12, "lunchtime": 12, "midnight": 0}
JUST_NOW_SECONDS = 30


def _any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_NUMBER = rf"(?:\d{{1,6}}(?:\.\d+)?|(?:{_any_of(NUMBERS)})(?:[- ](?:{_any_of(list(NUMBERS)[1:10])}))?\s)"
_UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|(?<![a-z] )[smh])\b"
LENGTH = rf"{_NUMBER}[ -]?{_UNIT}(?:,? (?:and )?{_NUMBER} ?{_UNIT})?"
_HOUR = rf"(?:\d{{1,2}}|{_any_of(list(NUMBERS)[1:13])})"
_STAMP = r"\d{1,3}:\d\d(?::\d\d)?"
_CLOCK = rf"(?:{_HOUR}(?:[:.]\d\d){{0,2}} ?(?:[ap]\.?m\b\.?|o'?clock)|(?:{_any_of(NAMED_HOURS)})\b)"
_AGO = rf"{LENGTH} (?:ago|back|earlier)\b"
_INTO = r"(?: mark\b| point\b| in(?:to)? the \w+| in\b(?! \w))"
_EDGE = r"the (?:very )?(?:start|beginning|outset|end|halfway point|first frame|last frame)\b(?: of the \w+)?"
POINT = rf"(?:{_AGO}|{_CLOCK}|(?:the )?(?:{_STAMP}|{LENGTH}){_INTO}?|second \d+|{_EDGE})"
_LOOSE_POINT = rf"(?:{POINT}|\d{{1,4}}\b)"
_IN_BRACKETS = re.compile(r"\([^()]*\)")  # a time of day, after the time in the stream
_DAYS = _any_of([*DAY_PARTS, *WEEKDAYS])
_DAY_PART = re.compile(rf"\b(?:(?P<since>since )|from |of |for |on (?!to|yester)|last )?(?P<part>{_DAYS})\b")
_OVER = r"(?:(?:in|over|during|for|of|within|from) )?"
_IN_AN_EDGE = r"in(?= the (?:very )?(?:start|beginning|\w+ frame))"
_PHRASES = {
    "between": rf"(?:between|from) (?P<a>{_LOOSE_POINT}) ?(?:and|to|until|till|-) ?(?P<b>{_LOOSE_POINT})",
    "last": rf"{_OVER}(?:the |this |(?=\w+ \d))(?:last|past) (?P<a>{LENGTH}|{_UNIT})",
    "this": r"this (?P<a>hour)",
    "half": rf"{_OVER}the (?P<a>first|second|last) half\b(?! (?:an?|hour|min))",
    "first": rf"{_OVER}the (?:first|opening) (?P<a>{LENGTH}|{_UNIT})",
    "since": rf"(?:since|after|from) (?:about |around )?(?P<a>{_LOOSE_POINT})",
    "until": rf"(?:before|until|(?<!the )till|up to|by) (?:about |around )?(?P<a>{POINT}|\d{{1,2}}(?=\W*$))",
    "at": rf"(?:(?:at|around|about|near|as of|{_IN_AN_EDGE}) )+(?P<a>{POINT}|\d{{1,2}}(?=\W*$))",
    "bare": rf"(?P<a>{_AGO}|{_STAMP}(?: ?[ap]m)?|(?!lunch){_CLOCK}|{LENGTH}{_INTO})",
    "just": r"just now|a (?:moment|second|bit|little while) ago|moments ago",
}


def _in_digits(match: re.Match[str]) -> str:
    hour = int(NUMBERS.get(match[3]) or match[3])
    minutes = {"half": 30, "quarter": 15}.get(match[1]) or int(NUMBERS[match[1]])
    return (
        f"{hour}:{minutes:02} o'clock" if match[2] == "past" else f"{hour - 1 or 12}:{60 - minutes} o'clock"
    )


_SECONDS = rf"(?:[0-5]?\d|{_any_of(list(NUMBERS)[5:18])})"
_WHEN_IT = "when the (?:clip|video|recording)"
_WORDED_HOUR = _any_of(list(NUMBERS)[1:13])
_PLAINLY: tuple[Rewrite, ...] = (
    (rf"\b(?:a )?(half|quarter|(?:five|ten|twenty)(?= past)) (past|to) ({_HOUR})\b(?! ?[ap]m)", _in_digits),
    (r"^((?:\w+ )?(?:is|are)\b.*)\bjust now\b", r"\1now"),
    (r"(?<=[a-z])-(?=(?:minute|second) (?:mark|point))", " "),
    (r"\bhalf ?way (?:through|in)\b(?: the \w+| it)?", "at the halfway point"),
    (rf"({_UNIT}) (?:before|from) the end\b", r"\1 ago"),
    (rf"^(?!how)(.*{_UNIT}) (?:after|from) the (?:start|beginning)\b", r"\1 in"),
    (rf"\b(?:more than|over) (?={_AGO})", "before "),
    (rf"\b(?:less than|under) (?={_AGO})", "since "),
    (rf"^(?:(?:go|skip|rewind) back|rewind) ({LENGTH})", r"\1 ago"),
    (rf"(?<!from )(?<!between )(?<![\d:])({_STAMP} ?(?:to|-) ?{_STAMP})", r"from \1"),
    (rf"\b(?:an?|one) ({_UNIT}) and a half\b", r"1.5 \1"),
    (rf"\b({_HOUR}) and a half\b", lambda half: f"{NUMBERS.get(half[1], half[1])}.5"),
    (rf"(\b\w+ ?min(?:ute)?s? {_SECONDS})(?=\W*$|,| ago| in\b)", r"\1 seconds"),
    (rf"\b(at|since|after|before|until) ({_WORDED_HOUR})(?=\W*$|,| this | last | yester)", r"\1 \2 o'clock"),
    (rf"\bbetween ({_WORDED_HOUR}) and ({_WORDED_HOUR})(?=\W*$|,)", r"between \1 o'clock and \2 o'clock"),
    (rf"\b(?:{_WHEN_IT} end\w+|(?:in|at) the (?:final|closing) (?:frame|shot))", "at the end"),
    (rf"\b(?:{_WHEN_IT} (?:start|beg[ai]n)\w*|in the opening (?:frame|shot))", "at the start"),
    (r"\bthe minute mark\b", "the 1 minute mark"),
    (r"\bt ?= ?(?=\d)", ""),
    *((rf"\b(?:in |during )?the {place} minute\b", f"from {at}:00 to {at + 1}:00")
      for at, place in enumerate(PLACES[1:], 1)),
    (rf"\bthe final (?={LENGTH}|{_UNIT})", "the last "),
    (r"\b(?:all|(?:through|in) the) (day|night|morning|afternoon|evening)(?: long)?\b", r"this \1"),
)  # fmt: skip


class When(NamedTuple):
    """A period, or one time if both ends are the same."""

    since: float = -math.inf
    until: float = math.inf

    @property
    def is_point(self) -> bool:
        return self.since == self.until


class NoWallClockError(Exception):
    """A time of day was asked of a stream that doesn't know when it began."""


@dataclass(frozen=True)
class Clock:
    first: float  # the stream's first frame that is known
    now: float
    started_at: float | None = None  # Unix time of second 0, on a live stream

    def say(self, time: float, brief: bool = False) -> str:
        """0:07 in a recording. A live stream adds the time of day, which stands alone after an hour."""
        minutes, seconds = divmod(int(time), 60)
        own = (
            f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
        )
        if self.started_at is None or (brief and self.now < 3600):
            return own
        wall = self._wall(time)
        of_day = f"{wall.hour % 12 or 12}:{wall:%M:%S} {'am' if wall.hour < 12 else 'pm'}"
        if self.now < 3600:
            return f"{own} ({of_day})"
        return of_day if wall.date() == self._wall(self.now).date() else f"{of_day} on {wall.day} {wall:%b}"

    def extract(self, text: str) -> tuple[str, When | None]:
        """Lower-case `text` without its words of time, and what they meant."""
        text, day = rewritten(text, _PLAINLY), None
        if match := _DAY_PART.search(text):
            text, day = _without(text, match), self._day_part(match["part"])
            day = day._replace(until=math.inf) if match["since"] else day
        for name in ("just", "half", *_PHRASES):
            if match := re.search(rf"(?<![\w:])(?:{_PHRASES[name]})", text):
                return _without(text, match), self._meaning(name, match, day)
        return text, day

    def only_time(self, answer: str) -> float | None:
        """The time that an earlier answer was about, if it was about just one."""
        plain = _IN_BRACKETS.sub("", answer)
        times = re.findall(rf"(?<!to )(?<![\d:]){_STAMP}(?: [ap]m)?", plain)
        try:
            return self._point(times[0], None) if len(times) == 1 else None
        except NoWallClockError:
            return None

    def period_in(self, answer: str) -> When | None:
        """From the first time that an earlier answer named to the last."""
        plain = _IN_BRACKETS.sub("", answer)
        try:
            times = [self._point(each, None) for each in re.findall(rf"(?<![\d:]){_STAMP}(?: [ap]m)?", plain)]
        except NoWallClockError:
            return None
        goes_on = re.search(r"[\dm] +on\b", plain)
        return When(min(times), self.now if goes_on else max(times)) if times else None

    def times_in(self, text: str) -> list[float]:
        """Each that lower-case `text` names. A bare length, as in "the last 5 minutes", is none."""
        named = re.findall(rf"(?<![\w:]){POINT}", rewritten(text, _PLAINLY))
        return [self._point(each, None) for each in named if not re.fullmatch(f"(the )?{LENGTH}", each)]

    def time_in(self, option: str) -> float:
        """Infinite for an option that is not one time."""
        match = re.fullmatch(rf"(?:at |about |around )*({POINT})\.?", option.lower())
        try:
            return self._point(match[1], None) if match else math.inf
        except NoWallClockError:
            return math.inf

    @property
    def midnight(self) -> float:
        """Today's, on a live stream."""
        return self._hours_from_midnight(0)

    @property
    def _middle(self) -> float:
        return (self.first + self.now) / 2

    def _meaning(self, phrase: str, match: re.Match[str], day: When | None) -> When:
        if phrase == "just":
            return When(self.now - JUST_NOW_SECONDS, self.now)
        if phrase in ("last", "this"):
            return When(self.now - seconds_in(match["a"]), self.now)
        if phrase == "half":
            return When(until=self._middle) if match["a"] == "first" else When(since=self._middle)
        if phrase == "first":
            return When(self.first, self.first + seconds_in(match["a"]))
        if phrase == "between":
            return self._between(match["a"], match["b"], day)
        time = self._point(match["a"], day)
        return {"since": When(since=time), "until": When(until=time)}.get(phrase, When(time, time))

    def _between(self, first: str, second: str, day: When | None) -> When:
        if first.isdecimal() and (
            unit := re.search(rf"(?<![a-z.]){_UNIT}.*", second)
        ):  # "between 10 and 20 seconds"
            first = f"{first} {unit[0]}"
        since = self._point(first, day)
        until = self._point(second, When(since, since + 86_400), is_earliest=True)
        return When(*sorted((since, until)))

    def _point(self, words: str, within: When | None, is_earliest: bool = False) -> float:
        if "halfway" in words:
            return self._middle
        if re.fullmatch(_EDGE, words):
            return self.now if re.search(r"\b(end|last)\b", words) else self.first
        if re.fullmatch(_AGO, words):
            return self.now - seconds_in(words)
        if words.startswith("second "):
            return float(words.split()[1])
        if re.search(LENGTH, words) and not re.fullmatch(_CLOCK, words):
            return seconds_in(words)
        numbers = [int(each) for each in re.findall(r"\d+", words)]
        if not re.fullmatch(
            _CLOCK, words
        ):  # 3:15 is a place in a short stream, and a time of day in a long one
            own = float(sum(each * 60**place for place, each in enumerate(reversed(numbers))))
            is_of_day = numbers[0] < 24 and (self.now >= 3600 or own > self.now + 60 or len(numbers) == 1)
            if self.started_at is None or not is_of_day:
                return own
        return self._time_of_day(words, numbers, within, is_earliest)

    def _time_of_day(self, words: str, numbers: list[int], within: When | None, is_earliest: bool) -> float:
        """The latest that has passed, or that lies `within`."""
        hour, *rest = numbers or [
            int((NAMED_HOURS | NUMBERS)[re.findall(_any_of([*NAMED_HOURS, *list(NUMBERS)[1:13]]), words)[0]])
        ]
        half = re.search(r"(?<![a-z])([ap])\.?m", words)
        if half:
            hours = [hour % 12 + 12 * (half[1] == "p")]
        else:
            hours = [hour % 12, hour % 12 + 12] if 0 < hour <= 12 and words not in NAMED_HOURS else [hour]
        past_hour = sum(each / 60**place for place, each in enumerate(rest, 1))
        times = [
            self._hours_from_midnight(day * 24 + each + past_hour) for day in (-2, -1, 0, 1) for each in hours
        ]
        fitting = [time for time in times if within and within.since <= time <= within.until]
        if fitting:
            return (
                min(fitting)
                if is_earliest or min(fitting) > self.now
                else max(t for t in fitting if t <= self.now)
            )
        return max((time for time in times if time <= self.now), default=min(times))

    def _day_part(self, name: str) -> When:
        if name in WEEKDAYS:
            hours = -24 * ((self._wall(self.now).weekday() - WEEKDAYS.index(name)) % 7)
            return When(self._hours_from_midnight(hours), self._hours_from_midnight(hours + 24))
        return When() if self.started_at is None else When(*map(self._hours_from_midnight, DAY_PARTS[name]))

    def _hours_from_midnight(self, hours: float) -> float:
        if self.started_at is None:
            raise NoWallClockError
        midnight = self._wall(self.now).replace(hour=0, minute=0, second=0, microsecond=0)
        return (midnight + datetime.timedelta(hours=hours)).timestamp() - self.started_at

    def _wall(self, time: float) -> datetime.datetime:
        """In this machine's time zone."""
        return datetime.datetime.fromtimestamp((self.started_at or 0) + time)


def seconds_in(words: str) -> float:
    total = 0.0
    for number, unit in re.findall(rf"({_NUMBER})?[ -]?(?<![a-z])({_UNIT})", words):
        number = number.strip() or "1"
        parts = [number] if number in NUMBERS else re.split("[- ]", number)
        total += (
            sum(NUMBERS[each] if each in NUMBERS else float(each) for each in parts) * UNIT_SECONDS[unit[0]]
        )
    return total


def say_length(seconds: float) -> str:
    """Its two largest units."""
    minutes, rest = divmod(max(1, round(seconds)), 60)
    parts = ((minutes // 60, "hour"), (minutes % 60, "minute"), (0 if minutes >= 60 else rest, "second"))
    return " ".join(f"{count} {unit}{'s' * (count != 1)}" for count, unit in parts if count)


def _without(text: str, match: re.Match[str]) -> str:
    return re.sub(
        r" +([?.,!])", r"\1", " ".join(f"{text[: match.start()]} {text[match.end() :]}".split())
    ).strip(" ,")
