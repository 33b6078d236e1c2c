"""The kinds of question, and the wording, that several benchmarks share."""

import re
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase

from longwatch.replay._datasets.model import Question
from longwatch.replay._datasets.records import Record, brief

LETTERS = ascii_uppercase
LETTER_ONLY = "Reply with the letter of the right option, and nothing else."
PREFILL = "Best option: ("
OPEN_ANSWER_TOKENS = 256

_LETTERED = re.compile(r"\(?([A-Z])[.)]\s*(.*)", re.DOTALL)


def option_lines(options: Sequence[str], pattern: str = "{}. {}") -> list[str]:
    return [pattern.format(letter, option) for letter, option in zip(LETTERS, options, strict=False)]


def open_question(key: str, task: str, text: str, answer: str | None, time: float | None = None) -> Question:
    return Question(key, task, "open", text, text, time, max_tokens=OPEN_ANSWER_TOKENS, answer=answer)


def choice_question(key: str, task: str, text: str, options: tuple[str, ...], answer: str | None) -> Question:
    """In the plainest wording, which a publisher's own replaces."""
    prompt = "\n".join([text, *option_lines(options), LETTER_ONLY])
    return Question(key, task, "choice", text, prompt, options=options, answer=answer)


def prefilled(question: Question, instruction: str = "") -> Question:
    """MVBench's form, which HERMES uses everywhere: the answer is begun, up to an opening parenthesis."""
    lines = [f"Question: {question.text}", "Options:", *option_lines(question.options, "({}) {}")]
    prompt = "\n".join([instruction, *lines, "Give only the best option."]).lstrip()
    return replace(question, prompt=prompt, prefill=PREFILL)


def split_letter(option: str) -> tuple[str | None, str]:
    match = _LETTERED.fullmatch(option)
    return (match[1], match[2]) if match else (None, option)


def without_letters(options: Sequence[str]) -> tuple[str, ...]:
    """Letters go only if every option has its own, in order: "A. Wade" beside "Ma Lin" is a name."""
    letters, texts = zip(*map(split_letter, options), strict=True)
    return texts if letters == tuple(LETTERS[: len(options)]) else tuple(options)


def letter_at(record: Record, name: str, options: Sequence[str]) -> str:
    """The gold letter, where field `name` holds an index from 0."""
    return LETTERS[record.whole(name, below=len(options))]


def letter_of(record: Record, name: str, options: Sequence[str]) -> str:
    """The gold letter, where field `name` holds the option's text. A repeated text takes its first place."""
    if (text := record.text(name)) not in options:
        raise record.fault(name, f"{brief(text)} is not among the options")
    return LETTERS[options.index(text)]
