"""What a reply plainly says. A reply that is empty, or could mean two things, says nothing."""

import re
from collections.abc import Sequence

from longwatch.replay._datasets import LETTERS

UNKNOWN_OPTION_COUNT = 5  # other tools' outputs often leave the options out

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_LEAD_IN = re.compile(
    r"^(?:the |my )?(?:best |correct |right |final )?(?:answer|option|choice)(?: is)? ?:? ?(?:option )?", re.I
)
# "C stops the car" and "A man" begin with a word; "C.", "(C)" and a final "C" are letters.
_OPENING_LETTER = re.compile(r"[(\[]?([A-Z](?=[)\].:,]| [-(]|$)|[a-z](?=[)\]]|\.?$))[)\].:,]*(?: -)?")
_MARKED_LETTER = re.compile(
    r"(?<![\w.'])([A-Z])(?=[)\].:,](?!\w)|$| (?:or|and)\b|/)"
    r"|\b(?i:or|option|answer is|answer:) \(?([A-Z])(?![\w'])(?! [a-z])"
)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def chosen_letter(reply: str, options: Sequence[str] = ()) -> str | None:
    letters = list(LETTERS[: len(options) or UNKNOWN_OPTION_COUNT])
    texts = [_plain(option) for option in options]
    lines = reply.replace("*", "").strip().split("\n")
    if lines[0].strip() in letters and len(lines) > 1:  # a letter on a line of its own
        lines[0] = f"{lines[0].strip()}."
    said = _LEAD_IN.sub("", " ".join(" ".join(lines).split()))
    if said.rstrip(".") not in letters and texts.count(_plain(said)) == 1:
        return letters[texts.index(_plain(said))]
    if not (opening := _OPENING_LETTER.match(said)):
        return _stated_letter(said, letters)
    letter, rest = opening[1].upper(), said[opening.end() :].strip()
    if letter not in letters:
        return None
    if texts and rest and texts[letters.index(letter)].startswith(_plain(rest)):  # its text, or its start
        return letter
    names_another = bool(rest) and _plain(rest) in texts
    return None if names_another or _marked_letters(rest, letters) - {letter} else letter


def _marked_letters(text: str, letters: Sequence[str]) -> set[str]:
    return {first or second for first, second in _MARKED_LETTER.findall(text)} & set(letters)


def _stated_letter(said: str, letters: Sequence[str]) -> str | None:
    """As in "The wall is grey, so the answer is D.\""""
    stated = re.search(r"\b(?i:(?:answer|option|choice)(?: is:?|:)) \(?([A-Z])(?=[).:,]|$)", said)
    return stated[1] if stated and _marked_letters(said, letters) == {stated[1]} else None


def stated_count(reply: str) -> str | None:
    words = re.findall(r"\d+(?:[.,]\d+)*|[a-z]+", reply.lower())
    counts = {word for word in words if word[0].isdigit()}
    counts |= {str(_NUMBER_WORDS.index(word)) for word in words if word in _NUMBER_WORDS}
    return counts.pop() if len(counts) == 1 else None


def stated_yes_or_no(reply: str) -> str | None:
    """ "No idea" and "Not sure" are neither."""
    if reply.strip().rstrip(".") in ("Y", "N"):
        return "Yes" if "Y" in reply else "No"
    said = set(re.findall(r"\b(yes\b|no(?=\s*(?:[^\w\s]|$|or\b|and\b)))", reply.lower(), re.MULTILINE))
    return said.pop().title() if len(said) == 1 else None
