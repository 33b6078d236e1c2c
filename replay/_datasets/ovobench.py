"""OVO-Bench: nine multiple-choice tasks, and three forward tasks that are asked at several times."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from longwatch.replay._datasets.model import Kind, Playback, Question
from longwatch.replay._datasets.prompts import LETTER_ONLY, choice_question, letter_at, option_lines
from longwatch.replay._datasets.reading import Reading
from longwatch.replay._datasets.records import Record, read_records

FILES = [("ovo_bench_new.json",)]
OVOBENCH_GROUPS = {
    **dict.fromkeys(("EPM", "ASI", "HLD"), "backward"),
    **dict.fromkeys(("OCR", "ACR", "ATR", "STU", "FPD", "OJR"), "real-time"),
    **dict.fromkeys(("REC", "SSR", "CRR"), "forward"),
}
_FOLDERS = ("src_videos", "chunked_videos", "data/src_videos", "data/chunked_videos")


def groups_of(task: str) -> dict[str, str]:
    return {"group": OVOBENCH_GROUPS[task]} if task in OVOBENCH_GROUPS else {}


def read(path: Path, reading: Reading) -> Iterator[Playback]:
    for record in read_records(path):
        task, name = record.one_of("task", list(OVOBENCH_GROUPS)), record.text("video")
        questions = _forward(record, task) if OVOBENCH_GROUPS[task] == "forward" else [_choice(record, task)]
        for question in questions:  # a question's id is also the name of its chunk
            yield Playback(reading.video(name, [name, f"{question.id}.mp4"], _FOLDERS), (question,))


def _choice(record: Record, task: str) -> Question:
    text, options = record.text("question"), record.options("options")
    answer = letter_at(record, "gt", options)  # the field `answer` often disagrees, and is never scored
    prompt = f"Question: {text}\nOptions: {'; '.join(option_lines(options))};\n{LETTER_ONLY}"
    question = choice_question(record.text("id"), task, text, options, answer)
    return replace(question, prompt=prompt, time=_time(record), groups=groups_of(task))


def forward_query(record: Record, query: Record, task: str) -> tuple[Kind, str, str]:
    """Its kind, what it asks, and the gold answer."""
    if task == "REC":
        text = f"How many complete times has this been done so far, by everyone: {record.text('activity')}?"
        return "count", text, str(query.whole("count"))
    if task == "SSR":
        text = f"Is the person doing this step right now: {query.text('step')}?"
    else:
        text = f"Is the video so far, above all its end, enough to answer this? {record.text('question')}"
    return "yes_no", text, ("No", "Yes")[query.whole("type", below=2)]


def _forward(record: Record, task: str) -> Iterator[Question]:
    for position, query in enumerate(record.children("test_info")):
        kind, text, answer = forward_query(record, query, task)
        form = "one number in digits" if kind == "count" else "Yes or No"
        key, prompt = f"{record.text('id')}_{position}", f"{text}\nReply with {form}, and nothing else."
        yield Question(key, task, kind, text, prompt, _time(query), answer=answer, groups=groups_of(task))


def _time(record: Record) -> int:
    return math.ceil(record.number("realtime"))
