"""EgoSchema: the publisher's JSON, lmms-eval's parquet, and Flash-VStream's conversion of the subset."""

import re
from collections.abc import Iterator
from pathlib import Path

from longwatch.engine import InputError
from longwatch.replay._datasets.model import Playback
from longwatch.replay._datasets.prompts import choice_question, letter_at, without_letters
from longwatch.replay._datasets.reading import Reading, with_any_suffix
from longwatch.replay._datasets.records import Record, read_json, read_records

FILES = [("questions.json", "MC/test-00000-of-00001.parquet", "Subset/test-00000-of-00001.parquet")]
ANSWERS_FILE = "subset_answers.json"
OPTIONS = 5


def read(path: Path, reading: Reading) -> Iterator[Playback]:
    if path.name in (ANSWERS_FILE, "uid_to_ego4d.json"):
        raise InputError(f"{path} holds no questions: give questions.json, with {ANSWERS_FILE} beside it")
    key = path.with_name(ANSWERS_FILE)
    answers = Record.of(key, "record 1", read_json(key) if key.exists() else {})
    for record in read_records(path):
        uid, text, options = _parts(record)
        holder, name = (record, "answer") if record.has("answer") else (answers, uid)
        answer = letter_at(holder, name, options) if holder.has(name) else None
        task = "held-out" if answer is None else "subset"
        question = choice_question(uid, task, text, options, answer)
        yield Playback(reading.video(uid, with_any_suffix(uid), ("videos", "videos/videos")), (question,))


def _parts(record: Record) -> tuple[str, str, tuple[str, ...]]:
    text = record.text("question")
    if record.has("video_idx"):
        return record.text("video_idx"), text, without_letters(record.options("option"))
    if record.has("q_uid") or not record.has("video_id"):
        return record.text("q_uid"), text, tuple(record.text(f"option {n}") for n in range(OPTIONS))
    # Flash-VStream's `question` is a whole prompt.
    asked = re.search(r"^Question: (.+?)\n\(A\) ", text, re.MULTILINE | re.DOTALL)
    options = tuple(re.findall(r"^\([A-E]\) (.*)$", text, re.MULTILINE))
    if not asked or len(options) != OPTIONS:
        raise record.expected("question", "a question with options (A) to (E)")
    return record.text("video_id"), asked[1], options
