"""ReKV's format, into which HERMES converts every benchmark that it runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from longwatch.replay._datasets import ovobench, streamingbench
from longwatch.replay._datasets.model import Playback, Question
from longwatch.replay._datasets.mvbench import bounds
from longwatch.replay._datasets.prompts import choice_question, letter_of, open_question, prefilled
from longwatch.replay._datasets.reading import Reading
from longwatch.replay._datasets.records import Record, as_records, read_json

NO_TASK = "all"
_FOLDERS = ("videos", "video", "src_videos", "data")


def records(path: Path) -> list[Record] | None:
    """None if the file is in some other format."""
    match read_json(path) if path.suffix.lower() == ".json" else None:
        case [{"conversations": _}, *_] as content:
            return as_records(path, content)
    return None


def groups_of(benchmark: str, task: str) -> dict[str, str]:
    if benchmark == "streamingbench":
        return streamingbench.groups_of(task)
    return ovobench.groups_of(task) if benchmark == "ovobench" else {}


def read(benchmark: str, converted: Sequence[Record], reading: Reading) -> Iterator[Playback]:
    for number, record in enumerate(converted):
        written = record.text("video_path")
        # The path is of its author's machine. What follows "videos" is the publisher's layout.
        parts = PurePosixPath(written).parts
        name = "/".join(parts[parts.index("videos") + 1 :]) if "videos" in parts else written
        fps = record.number("fps") if record.has("fps") else 1.0
        if fps == 0:
            raise record.expected("fps", "a number above 0")
        video = reading.video(name, [name, written], _FOLDERS, fps)
        start, end = _clip(record)
        key = record.text("video_id") if benchmark == "egoschema" else str(number)
        for position, turn in enumerate(record.children("conversations")):
            task = turn.text("task", record.text("task", NO_TASK))
            question = _question(key if benchmark == "egoschema" else f"{key}/{position}", task, turn)
            yield Playback(video, (replace(question, groups=groups_of(benchmark, task)),), start, end)


def _clip(record: Record) -> tuple[float, float | None]:
    match record.fields.get("clip"):
        case None:
            return 0.0, None
        case [start, end]:
            return bounds(Record(record.path, f"{record.place}, clip", {"start": start, "end": end}))
    raise record.expected("clip", "a start and an end in seconds")


def _question(key: str, task: str, turn: Record) -> Question:
    text = turn.text("question")
    time = turn.number("end_time") if turn.has("end_time") else None
    if not turn.has("choices"):
        return open_question(key, task, text, turn.text("answer"), time)
    options = turn.options("choices")
    answer = letter_of(turn, "answer", options) if turn.has("answer") else None
    return prefilled(replace(choice_question(key, task, text, options, answer), time=time))
