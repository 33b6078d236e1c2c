"""A question's clauses, each as its subject and what is said of that."""

import itertools
import re
from typing import NamedTuple

import longwatch.engine._wording.words as w
from longwatch.engine._wording.tagger import parse

_ENDS = w.word_set(", before after while until till since when because")
_ONE_AND_ANOTHER = re.compile(r"((?:did|was|were) .+?) (?:before or after|after or before|before|after) (.+)")
_ONE_OR_ANOTHER = re.compile(
    r"(?:which|what) (?:did (.+?) do|came|happened) (?:first|last)\W+(.+?),? or (.+)"
)
_SAME_SUBJECT = re.compile(r"^(?:it|they) |^(?=\w+ing\b)")  # "before it fell", "before leaning back"


class Clause(NamedTuple):
    auxiliary: str
    subject: str
    said: str


def clause_of(question: str) -> Clause | None:
    """Its first."""
    read = parse(question)
    start = next((at for at, word in enumerate(read.tokens) if word in w.AUXILIARIES), len(read.tokens))
    tagged = list(zip(read.tokens, read.tags, strict=True))[start + 1 :]
    untimed = (each for each in tagged if each[1] != "t")
    clause = list(itertools.takewhile(lambda each: each[0] not in _ENDS, untimed))
    named = itertools.dropwhile(lambda each: each[1] != "a", clause)
    subject = [word for word, _ in itertools.takewhile(lambda each: each[1] in ("a", "a+"), named)]
    if not subject:
        return None
    stop = [tag for _, tag in clause].index("a") + len(subject)
    auxiliary = "is" if clause[0][0] in ("you", "there") else read.tokens[start]  # "did you see ..."
    return Clause(auxiliary, _joined(subject), _joined([word for word, _ in clause[stop:]]))


def clauses_of_an_order(question: str) -> tuple[Clause, Clause] | None:
    text, first, second = question.strip("?. "), None, None
    if found := _ONE_AND_ANOTHER.fullmatch(text):
        if first := clause_of(f"when {found[1]}"):
            subject = first.subject
            second = _stated(_SAME_SUBJECT.sub(lambda _: f"{subject} ", found[2]))
    elif found := _ONE_OR_ANOTHER.fullmatch(text):
        first, second = (
            _done_by(found[1], each) if found[1] else _stated(each) for each in found.group(2, 3)
        )
    return (first, second) if first and second else None


def _done_by(subject: str, act: str) -> Clause:
    is_a_name = act.partition(" ")[0] in w.DEFINITE | w.INDEFINITE  # "the flip"
    return Clause("did", subject, f"do {act}" if is_a_name else act)


def _stated(statement: str) -> Clause | None:
    """Such as "he leaned back" or "the door was open"."""
    if being := re.fullmatch(r"(.+?) (was|were) (.+)", statement):
        return Clause(being[2], being[1], being[3])
    return clause_of(f"when did {statement}")


def _joined(words: list[str]) -> str:
    return " ".join(words).replace(" 's", "'s")
