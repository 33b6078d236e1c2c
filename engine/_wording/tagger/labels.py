"""A sentence as a tagger reads it. The README beside each set of examples explains its labels."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from longwatch.engine._wording.spelling import respelt, respelt_with_not

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Scheme:
    kinds: tuple[str, ...]  # the first is for what can't be served
    flags: tuple[tuple[str, ...], ...]  # a sentence has one of each group, where "" is none
    tags: tuple[str, ...]
    scattered: tuple[str, ...]  # these tags may stand in several places
    spelling: Callable[[str], str]
    examples: Path
    weights: Path  # of its recurrent network
    encoder_weights: tuple[Path, ...] = ()  # the parts of a transformer, whose opinion counts too

    @property
    def choices(self) -> tuple[tuple[str, ...], ...]:
        return self.kinds, *self.flags


QUESTIONS = Scheme(
    kinds=(
        "open", "same", "view", "is", "who", "number", "look", "detail", "ever", "when", "long", "times",
        "count", "most", "list", "doings", "way", "which", "order", "gap", "rank", "next", "recap",
    ),
    flags=(
        ("", "come", "leave", "away"),
        ("", "before", "after", "during"),
        ("", "always", "again", "longest", "who"),
        ("", "b-leave"),
    ),
    tags=("", "a", "a+", "a!", "b", "b+", "b!", "o", "t"),
    scattered=("", "a+", "b+", "t"),
    spelling=respelt,
    examples=FOLDER / "examples",
    weights=FOLDER / "questions.safetensors",
    encoder_weights=tuple(FOLDER / f"encoder-{part}.safetensors" for part in range(3)),
)  # fmt: skip
CONDITIONS = Scheme(
    kinds=(
        "unclear", "seen", "absent", "gone", "open", "closed", "on", "off", "empty", "full", "deserted",
        "occupied", "vacant",
    ),
    flags=(("", "sound", "smell", "speed", "who", "mind"),),
    tags=("", "a", "a+", "a!", "n", "p", "x", "long", "clock", "often"),
    scattered=("", "a+", "p", "clock"),
    spelling=respelt_with_not,
    examples=FOLDER / "conditions",
    weights=FOLDER / "conditions.safetensors",
)  # fmt: skip
TOPICS = Scheme(
    kinds=(
        "other", "hello", "thanks", "remark", "help", "setup", "do", "alert", "doubt", "sound", "span",
        "working", "bumped", "motion", "change", "lull", "rush", "safe", "twice",
    ),
    flags=(("", "now", "still", "new", "gone"),),
    tags=("",),
    scattered=("",),
    spelling=respelt,
    examples=FOLDER / "topics",
    weights=FOLDER / "topics.safetensors",
)  # fmt: skip


@dataclass(frozen=True)
class Parse:
    kind: str
    flags: frozenset[str]
    tokens: tuple[str, ...]
    tags: tuple[str, ...]  # one for each token
    certainty: float = 1  # the probability that it can be served
    known_share: float = field(default=1, compare=False)  # of its words

    def flag(self, *group: str) -> str:
        return next((each for each in group if each in self.flags), "")

    def span(self, tag: str) -> list[str]:
        return [token for token, own in zip(self.tokens, self.tags, strict=True) if own == tag]

    def after(self, *tags: str) -> list[str]:
        """The untagged words that follow the last of these, up to the next subject or clause."""
        start = max((at + 1 for at, tag in enumerate(self.tags) if tag in tags), default=len(self.tags))
        rest = zip(self.tokens[start:], self.tags[start:], strict=True)
        clause = itertools.takewhile(lambda each: each[0] != "," and each[1] in ("", "o", "t"), rest)
        return [token for token, tag in clause if not tag]


def tokens_of(text: str) -> list[str]:
    return re.findall(r"'[a-z]{1,2}\b|\d+(?:[:.]\d+)+|\w+(?:-\w+)*|,", text)
