"""A sentence as the tagger reads it. examples/README.md explains the kinds, flags and tags."""

import itertools
import re
from dataclasses import dataclass

KINDS = (
    "open", "same", "view", "is", "who", "number", "look", "detail", "ever", "when", "long", "times", "count",
    "most", "list", "doings", "way", "which", "order", "gap", "rank", "next", "recap",
)  # fmt: skip
# A sentence has one of each group, where "" is none.
FLAGS = (
    ("", "come", "leave", "away"),
    ("", "before", "after", "during"),
    ("", "always", "again", "longest", "who"),
    ("", "b-leave"),
)
TAGS = ("", "a", "a+", "a!", "b", "b+", "b!", "o", "t")
SCATTERED = ("", "a+", "b+", "t")  # these may stand in several places


@dataclass(frozen=True)
class Parse:
    kind: str
    flags: frozenset[str]
    tokens: tuple[str, ...]
    tags: tuple[str, ...]  # one for each token
    certainty: float = 1  # the probability that its kind is not "open"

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
