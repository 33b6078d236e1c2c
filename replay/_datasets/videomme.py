"""Video-MME: the parquet file on Hugging Face, with or without subtitles."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from longwatch.replay._datasets.model import Cue, Playback
from longwatch.replay._datasets.prompts import (
    LETTER_ONLY,
    LETTERS,
    choice_question,
    option_lines,
    without_letters,
)
from longwatch.replay._datasets.reading import Reading, exists, with_any_suffix
from longwatch.replay._datasets.records import Record, read_records
from longwatch.replay._datasets.subtitles import read_srt, subtitle_folder

FILES = [("videomme/test-00000-of-00001.parquet", "test-00000-of-00001.parquet")]


def groups_of(record: Record) -> dict[str, str]:
    return {
        "duration": record.one_of("duration", ("short", "medium", "long")),
        "domain": record.text("domain"),
        "sub-category": record.text("sub_category"),
    }


def read(path: Path, reading: Reading) -> Iterator[Playback]:
    folder = subtitle_folder(reading, path, "subtitle")
    cues: dict[str, tuple[Cue, ...]] = {}
    for record in read_records(path):
        stem, text = record.text("videoID"), record.text("question")
        if folder and stem not in cues:
            has_file = exists(file := folder / f"{stem}.srt")
            cues[stem] = read_srt(file) if has_file else ()
            if not has_file:
                reading.note("videos without subtitles", stem)
        options = without_letters(record.options("options"))
        answer = record.one_of("answer", list(LETTERS[: len(options)]))
        key, task = record.text("question_id"), record.text("task_type")
        question = choice_question(key, task, text, options, answer)
        prompt = "\n".join([LETTER_ONLY, text, *option_lines(options), "The best answer is:"])
        question = replace(question, prompt=prompt, groups=groups_of(record))
        video = reading.video(stem, with_any_suffix(stem), ("data", "video"))
        yield Playback(video, (question,), cues=cues.get(stem, ()))
