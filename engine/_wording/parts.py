"""A message that asks several things, as one question each."""

import re

import longwatch.engine._wording.words as w
from longwatch.engine._wording.comparisons import TWO_COUNTS
from longwatch.engine._wording.sentence import MAX_CHARACTERS, asks_on_its_own

MAX_PARTS, LEAST_WORDS = 3, 2
_WHOEVER = "he|she|it|they|there|the|any(?:one|body)"
_ANOTHER = re.compile(
    rf"(?<=\?) +|,? and (?:then |also )?(?=(?:for )?(?:{'|'.join(w.QUESTION_WORDS)})\b"
    rf"|(?:is|are|was|were|did|do|does) (?:{_WHOEVER})\b)",
    re.IGNORECASE,
)
_REMARK = re.compile(r"([^?\n]*[.!] )?(.*)", re.DOTALL)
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
    parts = [f"{each.rstrip('?')}?" for each in _ANOTHER.split(text)]
    is_split = 1 < len(parts) <= MAX_PARTS and all(map(_stands_alone, parts))
    return [remark + each for each in parts] if is_split else [message]


def _stands_alone(part: str) -> bool:
    """Most answers give their times anyway."""
    return len(part.split()) >= LEAST_WORDS and asks_on_its_own(part) and not _WHAT_TIME.fullmatch(part)
