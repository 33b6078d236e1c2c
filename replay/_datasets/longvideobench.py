"""LongVideoBench: the validation and test sets, as JSON or parquet, with or without subtitles."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from longwatch.replay._datasets.model import Cue, Playback, Question
from longwatch.replay._datasets.prompts import choice_question, letter_at
from longwatch.replay._datasets.reading import Reading, exists
from longwatch.replay._datasets.records import Record, read_records
from longwatch.replay._datasets.subtitles import read_json_cues, subtitle_folder

FILES = [("lvb_val.json", "validation-00000-of-00001.parquet")]
_OFFSET = "starting_timestamp_for_subtitles"
_GROUPS = {"duration group": "duration_group", "level": "level"}


def read(path: Path, reading: Reading) -> Iterator[Playback]:
    folder = subtitle_folder(reading, path, "subtitles")

    @functools.cache
    def cues(name: str, offset: float, duration: float) -> tuple[Cue, ...]:
        if folder and exists(folder / name):
            return read_json_cues(folder / name, offset, duration)
        reading.note("subtitle files that are missing", name)
        return ()

    for record in read_records(path):
        name, duration = record.text("video_path"), record.number("duration")
        shown = cues(record.text("subtitle_path"), record.number(_OFFSET), duration) if folder else ()
        video = reading.video(name, [name], ("videos",))
        yield Playback(video, (_question(record),), end=duration, cues=shown)


def _question(record: Record) -> Question:
    text, options = record.text("question"), _options(record)
    is_withheld = not record.has("correct_choice") or record.fields["correct_choice"] == -1
    answer = None if is_withheld else letter_at(record, "correct_choice", options)
    key, task = record.text("id"), record.text("question_category", "all")
    groups = {group: record.text(name) for group, name in _GROUPS.items() if record.has(name)}
    return replace(choice_question(key, task, text, options, answer), groups=groups)


def _options(record: Record) -> tuple[str, ...]:
    if not record.has("option0"):
        return record.options("candidates")
    options = [record.text(f"option{number}", "N/A") for number in range(5)]
    while len(options) > 1 and options[-1] == "N/A":  # the parquet form's padding
        options.pop()
    return tuple(options)
