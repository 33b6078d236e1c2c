"""A user's questions about real footage, each with the checks that its answer must pass."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longwatch.engine import InputError
from longwatch.replay._bench.recall.checks import Checks
from longwatch.replay._datasets import Record, read_records
from longwatch.replay._media import VideoError, video_duration

CHECKS = tuple(field.name for field in dataclasses.fields(Checks))
FIELDS = ("video", "at", "kind", "question", "follows", *CHECKS)


@dataclass(frozen=True)
class VideoQuestion:
    at: float  # infinite for the video's end
    kind: str
    text: str
    follows: bool  # it goes on with the conversation of the question before it
    checks: Checks


def read_questions(path: Path, videos: Path) -> dict[str, list[VideoQuestion]]:
    """By video, in the order of asking."""
    by_video: dict[str, list[VideoQuestion]] = {}
    for record in read_records(path):
        question, name = _question(record), video_of(record, videos)
        earlier = by_video.setdefault(name, [])
        if question.follows and not earlier:
            raise record.fault("follows", "no question about this video comes before it")
        if earlier and question.at < earlier[-1].at:
            raise record.fault("at", "is before the last question about this video: put them in time order")
        earlier.append(question)
    if not by_video:
        raise InputError(f"{path} has no questions")
    return by_video


def video_of(record: Record, videos: Path) -> str:
    try:
        video_duration(videos / (name := record.text("video")))
    except VideoError as error:
        raise record.fault("video", str(error)) from None
    return name


def check_fields(record: Record, known: tuple[str, ...]) -> None:
    for name in record.fields:
        if name not in known:
            raise record.fault(name, f"is unknown: the fields are {', '.join(known)}")


def _question(record: Record) -> VideoQuestion:
    check_fields(record, FIELDS)
    checks = {name: _check(record, name) for name in CHECKS if record.has(name)}
    if not checks:
        raise InputError(f"{record.path}, {record.place}: give at least one of {', '.join(CHECKS)}")
    if ("first" in checks) != ("other" in checks):
        raise record.fault("other" if "first" in checks else "first", "is missing: the two go together")
    return VideoQuestion(
        at=record.number("at") if record.has("at") else math.inf,
        kind=record.text("kind").lower(),
        text=record.text("question"),
        follows=record.has("follows") and _flag(record, "follows"),
        checks=Checks(**checks),
    )


def _check(record: Record, name: str) -> Any:
    match name:
        case "yes":
            return _flag(record, name)
        case "seconds":
            return record.number(name)
        case "number":
            return record.whole(name)
        case "times":
            return tuple(item.number(name) for item in items_of(record, name))
        case "words":
            return tuple(_words(group, name) for group in items_of(record, name))
    return _words(record, name)


def _flag(record: Record, name: str) -> bool:
    if not isinstance(value := record.value(name), bool):
        raise record.expected(name, "true or false")
    return value


def _words(record: Record, name: str) -> tuple[str, ...]:
    return tuple(item.text(name) for item in items_of(record, name))


def items_of(record: Record, name: str) -> list[Record]:
    """Each as if it were the field's whole value."""
    if not isinstance(items := record.value(name), list) or not items:
        raise record.expected(name, "a list that isn't empty")
    return [dataclasses.replace(record, fields={name: item}) for item in items]
