"""Whether a free answer says what a question's author expects. What is unclear counts as wrong."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

TIME_SLACK, LENGTH_SLACK = 2, 3  # seconds
UNITS = {"hour": 3600, "hr": 3600, "h": 3600, "minute": 60, "min": 60, "second": 1, "sec": 1, "s": 1}
_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: value for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
NUMBERS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
COUNTS = {"no one": 0, "none": 0, "never": 0, "nobody": 0, "once": 1, "twice": 2}

_COMPOUND = rf"(?:{_TENS.replace(' ', '|')})[- ](?:{_ONES.replace(' ', '|')})"
_NUMBER = rf"\b(?:\d+(?:\.\d+)?|(?:{_COMPOUND}|{'|'.join(NUMBERS)})\b)"
_PART = rf"({_NUMBER}|\ban?(?= (?:hour|minute)))[- ]?({'|'.join(UNITS)})s?\b"
_LENGTH = rf"{_PART}(?:,? (?:and )?{_PART})*"
_CLOCK = r"\b\d+(?::\d\d){1,2}\b"
_TIME = rf"{_CLOCK}|(?<=\bat ){_LENGTH}"
_RANGE = rf"(?:{_TIME}) ?(?:to|until|till|-|\u2013) ?$|between (?:{_TIME}) and $"


@dataclass(frozen=True)
class Checks:
    """Every one that is given must hold."""

    yes: bool | None = None  # the answer's first word
    times: tuple[float, ...] = ()
    seconds: float | None = None  # its first length
    number: int | None = None  # its first number that is no time
    words: tuple[tuple[str, ...], ...] = ()  # one of each group
    never: tuple[str, ...] = ()
    first: tuple[str, ...] = ()  # one of these is named before any of `other`
    other: tuple[str, ...] = ()

    def failed(self, answer: str, is_recap: bool = False) -> list[str]:
        """The names of those that don't hold."""
        text = " ".join(answer.lower().split())
        holds = {
            "yes": self.yes is None or re.findall(r"\w+", text)[:1] == ["yes" if self.yes else "no"],
            "times": not self.times or _gives_times(text, self.times, is_recap),
            "seconds": self.seconds is None or abs(_first_length(text) - self.seconds) <= LENGTH_SLACK,
            "number": self.number is None or _first_number(text) == self.number,
            "words": all(_place(text, group) < math.inf for group in self.words),
            "never": _place(text, self.never) == math.inf,
            "first": not self.first or _place(text, self.first) < _place(text, self.other),
        }
        return [name for name, is_held in holds.items() if not is_held]


def _place(text: str, words: Iterable[str]) -> float:
    """Where one of them is first named. "No dog" names no dog."""
    patterns = (rf"(?<!\bno )(?<!\bnot )(?<!\w){re.escape(word.lower())}s?(?!\w)" for word in words)
    return min((found.start() for each in patterns if (found := re.search(each, text))), default=math.inf)


def _gives_times(text: str, expected: Sequence[float], is_recap: bool) -> bool:
    """A range's end is neither a wrong time nor a right one."""
    found = (each for each in re.finditer(_TIME, text) if not re.search(_RANGE, text[: each.start()]))
    given = sorted(_seconds(each[0]) for each in found)
    if not is_recap and any(min(abs(time - each) for each in expected) > TIME_SLACK for time in given):
        return False
    unused = iter(given)  # each stands for one expected time only
    return all(any(abs(time - each) <= TIME_SLACK for time in unused) for each in sorted(expected))


def _first_length(text: str) -> float:
    found = re.search(_LENGTH, re.sub(_TIME, "@", text))
    return _seconds(found[0]) if found else math.nan


def _first_number(text: str) -> float:
    found = re.search(rf"\b(?:{'|'.join(COUNTS)})\b|{_NUMBER}", re.sub(f"{_CLOCK}|{_LENGTH}", "@", text))
    return _value(found[0]) if found else math.nan


def _seconds(text: str) -> float:
    if ":" in text:
        return float(sum(int(part) * 60**power for power, part in enumerate(reversed(text.split(":")))))
    return sum(_value(number) * UNITS[unit] for number, unit in re.findall(_PART, text))


def _value(number: str) -> float:
    if number[0].isdigit():
        return float(number)
    return COUNTS[number] if number in COUNTS else sum(NUMBERS.get(w, 1) for w in re.split("[- ]", number))
