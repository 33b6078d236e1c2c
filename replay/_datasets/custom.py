"""A user's own questions: CSV or JSON Lines of video, time, question, and perhaps options, answer, task."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from longwatch.replay._datasets.model import Playback
from longwatch.replay._datasets.prompts import (
    LETTERS,
    choice_question,
    open_question,
    split_letter,
    without_letters,
)
from longwatch.replay._datasets.reading import Reading, with_any_suffix
from longwatch.replay._datasets.records import Record, brief, column_name, read_records

FILES = [("questions.csv", "questions.jsonl")]
COLUMNS = ("video", "time", "question")
OPTIONAL_COLUMNS = ("options", "answer", "task")

_TIME = re.compile(
    r"(?:(?:(\d{1,4}):)?(\d{1,6}):)?(\d{1,9}(?:[.,]\d+)?|\.\d+)\s*(?:s|sec|seconds?)?", re.IGNORECASE
)


def read(path: Path, reading: Reading) -> Iterator[Playback]:
    records = read_records(path, COLUMNS)
    names = {column_name(name) for record in records for name in record.fields}
    for unused in sorted(names - {*COLUMNS, *OPTIONAL_COLUMNS, ""}):
        reading.note("columns that are not used", brief(unused))
    for number, written in enumerate(records, 1):
        record = replace(written, fields={column_name(name): value for name, value in written.fields.items()})
        name, text = record.text("video").replace("\\", "/"), record.text("question")
        key, task, time = str(number), record.text("task", "all"), _time(record)
        if record.has("options") and record.value("options") != []:
            options = _options(record)
            answer = _letter(record, options) if record.has("answer") else None
            question = replace(choice_question(key, task, text, options, answer), time=time)
        else:
            question = open_question(key, task, text, record.text("answer", "") or None, time)
        yield Playback(reading.video(name, [name, *with_any_suffix(name)]), (question,))


def _time(record: Record) -> float | None:
    written = record.value("time")
    if not isinstance(written, str) or re.fullmatch(r"\s*[\d.]+[eE][+-]?\d+\s*", written):
        return record.number("time")
    written = written.strip()
    if written.lower() == "end":
        return None
    record.check_separator("time")
    if match := _TIME.fullmatch(written):
        hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
        if (not match[2] or seconds < 60) and (not match[1] or minutes < 60):
            return hours * 3600 + minutes * 60 + seconds
    raise record.expected("time", "seconds (65), minutes and seconds (1:05), 0:01:05 or 'end'")


def _options(record: Record) -> tuple[str, ...]:
    written = record.value("options")
    if isinstance(written, str) and ("|" in written or not written.lstrip().startswith("[")):
        record = replace(record, fields={"options": written.strip().strip("|").split("|")})
    options = without_letters(record.options("options"))
    if len(options) < 2 or not all(options):
        raise record.fault("options", f"expected two or more options joined by '|', not {brief(written)}")
    return options


def _letter(record: Record, options: tuple[str, ...]) -> str:
    """The answer may be an option's text, its letter, or both. Text wins where it could be either."""
    answer = record.text("answer")
    if answer in options:
        return LETTERS[options.index(answer)]
    texts, letters = [_plain(option) for option in options], list(LETTERS[: len(options)])
    if texts.count(_plain(answer)) == 1:
        return letters[texts.index(_plain(answer))]
    letter, rest = split_letter(answer.upper() + "." * (len(answer) == 1))
    if letter in letters and _plain(rest) in ("", texts[letters.index(letter)]):
        return letter
    raise record.fault("answer", f"{brief(answer)} is neither an option nor a letter from A to {letters[-1]}")


def _plain(text: str) -> str:
    return " ".join(text.casefold().rstrip(".").split())
