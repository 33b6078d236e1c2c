"""A message as its asking sentence, in plain lower-case words, and its multiple-choice options."""

import re
from typing import NamedTuple

from longwatch.engine._wording.plain import NAMES_THE_VIDEO, plain

MAX_CHARACTERS = 300  # a longer sentence asks for more than a search can give
MAX_MESSAGE_CHARACTERS = 2000

_RIDER = re.compile(r"(?i)(and )?if (so|yes)\b")  # a yes comes with its times anyway
_WINDING = re.compile(
    r"(?i)\b(?:go|back|jump|skip|rewind|look|check|pause|stop|ahead)(?: to| at)? (\d+:\d\d(?::\d\d)?)\.\s*$"
)
_OPTION = re.compile(r"^ *\(?([A-Z])[.)] *(.*\S)", re.MULTILINE)


class Sentence(NamedTuple):
    text: str  # plain
    original: str  # as it stands in the message
    options: dict[str, str]  # by letter
    has_context: bool  # the message says more, on which the question may rest
    names_the_video: bool


def asking_sentence(message: str) -> Sentence | None:
    """None if the message asks at great length."""
    if len(message) > MAX_MESSAGE_CHARACTERS:
        return None
    matches = list(_OPTION.finditer(message))
    is_choice = len(matches) > 1 and [match[1] for match in matches[:2]] == ["A", "B"]
    options = {match[1]: match[2] for match in matches} if is_choice else {}
    head = message[: matches[0].start()] if is_choice else message
    lines = [line for line in head.splitlines() if re.search(r"\w", line) and not line.rstrip().endswith(":")]
    lines = [line for line in lines if "?" in line] or lines[-1:]
    sentences = re.split(r"(?<![ap]\.m\.)(?<=[.!?])\s+", lines[-1].strip()) if lines else [head]
    asking = [each for each in sentences if "?" in each and not _RIDER.match(each)] or sentences[-1:]
    if len(asking[-1]) > MAX_CHARACTERS:
        return None
    last = asking[-1]
    if not words_of(plain(last)) and (at := sentences.index(last)):  # "Someone came. Can you check?"
        last = sentences[at - 1][:MAX_CHARACTERS]
    before = " ".join(sentences[: sentences.index(last)])
    text = f"at {wound[1]} {plain(last)}" if (wound := _WINDING.search(before)) else plain(last)
    return Sentence(text, last, options, bool(before), bool(NAMES_THE_VIDEO.search(last.lower())))


def words_of(text: str) -> list[str]:
    return re.findall(r"\w(?:[\w'-]*\w)?|,", text)
