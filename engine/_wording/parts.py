"""A message that asks several things, as one question each."""

import re

import longwatch.engine._wording.words as w
from longwatch.engine._base import singular
from longwatch.engine._wording.clock import POINT
from longwatch.engine._wording.comparisons import TWO_COUNTS
from longwatch.engine._wording.sentence import MAX_CHARACTERS, asks_on_its_own

MAX_PARTS, MAX_ALIKE, LEAST_WORDS = 3, 5, 2
_WHOEVER = "he|she|it|they|there|the|any(?:one|body)"
_ANOTHER = re.compile(
    rf"(?<=\?) +|,? and (?:then |also )?(?=(?:for )?(?:{'|'.join(w.QUESTION_WORDS)})\b"
    rf"|(?:is|are|was|were|did|do|does) (?:{_WHOEVER})\b)",
    re.IGNORECASE,
)
_TIMES = re.compile(rf"\bat {POINT}(?:, (?:at )?{POINT}){{0,3}},? (?:and|or) (?:at )?{POINT}", re.IGNORECASE)
_VISITORS = re.compile(
    r"(?P<before>(?:who|what|when|describe|how long)\b.*?)the (?P<end>first|last) "
    rf"(?P<number>{'|'.join(w.AMOUNTS)}) (?P<noun>\w+)(?P<after>.*)",
    re.IGNORECASE,
)
_RELATES = re.compile(
    r"\b(?:same|compar|differ|chang|both|more|less|fewer|between|together|common|other|before|after|which|order"
    r"|total|apart|later|earlier|happen|longer|shorter)",
    re.IGNORECASE,
)
_REMARK = re.compile(r"([^?\n]*[.!] )?(?:(?i:two|three) (?:things|questions): )?(.*)", re.DOTALL)
_WHAT_TIME = re.compile(r"(at )?what times?\W*", re.IGNORECASE)


def parts_of(message: str) -> list[str]:
    """Or else the message as it is."""
    remark, text = _REMARK.findall(message.strip())[0]
    if (
        len(message) > MAX_CHARACTERS
        or "\n" in text
        or re.search(r"[.!:] ", text)
        or TWO_COUNTS.match(text.lower())
    ):
        return [message]
    if alike := _for_each_time(text) or _for_each_visitor(text):
        return [remark + each for each in alike]
    parts = [f"{each.rstrip('?')}?" for each in _ANOTHER.split(text)]
    is_split = 1 < len(parts) <= MAX_PARTS and all(map(_stands_alone, parts))
    return [remark + each for each in parts] if is_split else [message]


def _for_each_time(text: str) -> list[str]:
    """Of "Who was there at 0:10, 0:30 and 1:00?"."""
    if not (found := _TIMES.search(text)) or _RELATES.search(text):
        return []
    if " or " in found[0] and not re.search(r"\b(?:any|some)\w*|\bthere\b", text):  # it asks which
        return []
    times = re.findall(POINT, found[0], re.IGNORECASE)
    return [
        f"{text[: found.start()]}at {time}{text[found.end() :]}" for time in times if len(times) <= MAX_ALIKE
    ]


def _for_each_visitor(text: str) -> list[str]:
    """Of "Describe the first three visitors"."""
    if not (found := _VISITORS.fullmatch(text)) or _RELATES.search(text):
        return []
    number, noun = (
        list(w.AMOUNTS.values()).index(w.AMOUNTS[found["number"].lower()]) + 2,
        singular(found["noun"].lower()),
    )
    is_first = found["end"].lower() == "first"
    places = w.PLACES[:number] if is_first else ("second last", "last") if number == 2 else ()
    before = re.sub(r"\bwere\b", "was", found["before"])
    return [f"{before}the {place} {noun}{found['after']}" for place in places if w.is_alive(noun)]


def _stands_alone(part: str) -> bool:
    """Most answers give their times anyway."""
    return len(part.split()) >= LEAST_WORDS and asks_on_its_own(part) and not _WHAT_TIME.fullmatch(part)
