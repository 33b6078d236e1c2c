"""Other tools' outputs, in the forms that the publishers' own runners write."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from longwatch.engine import InputError
from longwatch.replay._datasets import ovobench, rekv, streamingbench, videomme
from longwatch.replay._datasets.model import Question
from longwatch.replay._datasets.ovobench import OVOBENCH_GROUPS
from longwatch.replay._datasets.prompts import LETTERS, letter_at, without_letters
from longwatch.replay._datasets.records import (
    Record,
    as_records,
    parse_json,
    read_json,
    read_records,
    read_text,
)

_Row = dict[str, Any]  # a result's fields, apart from its id
_STREAMINGBENCH_FIELDS = {
    *("task_type", "question", "time_stamp", "answer", "options", "required_ability", "cause", "effect"),
    *("ground_truth_time_stamp", "ground_truth_output", "audio_path", "time"),
}


def read_replies(files: Sequence[Path], questions: Iterable[Question]) -> tuple[dict[str, str | None], int]:
    """From files that map ids to replies or options' indices. Also counts the ids that no question has."""
    holders: dict[str, Record] = {}
    for file in files:
        record = Record.of(file, "record 1", read_json(file))
        holders |= dict.fromkeys(record.fields, record)
    replies: dict[str, str | None] = {}
    for question in questions:
        if holder := holders.pop(key := question.id, None):
            is_index = isinstance(holder.fields[key], int) and question.options
            replies[key] = letter_at(holder, key, question.options) if is_index else _reply(holder, key)
    return replies, len(holders)


def read_outputs(benchmark: str, path: Path) -> Iterator[_Row]:
    text = read_text(path).lstrip()
    is_lines = re.match(r"\{.*\}\s*\n\s*\{", text)
    content = parse_json(path, text) if text.startswith(("[", "{")) and not is_lines else None
    match benchmark, content:
        case "ovobench", dict() if content.keys() & {"backward", "realtime", "forward"}:
            for part in ("backward", "realtime", "forward"):
                for record in as_records(path, content.get(part, []), f"{part} record"):
                    yield from _ovobench_rows(record)
        case "videomme", [{"questions": _}, *_]:
            for record in as_records(path, content):
                yield from _videomme_rows(record)
        case "streamingbench", [{"questions": _} | [{"questions": _}, *_], *_]:
            yield from _streamingbench_rows(path, streamingbench.entries(path, content))
        case "mvbench", {"res_list": replies}:
            yield from map(_mvbench_row, as_records(path, replies))
        case _, dict() if "question" not in content:
            raise InputError(
                f"{path} is in no form known for {benchmark}; ids with replies need --annotations"
            )
        case _:
            yield from (_flat_row(benchmark, record) for record in read_records(path, ("question", "answer")))


def _reply(record: Record, name: str) -> str | None:
    """Untrimmed, since some rules read the very first character."""
    if name not in record.fields:
        raise record.fault(name, "is missing")
    match record.fields[name]:
        case None | []:
            return None
        case str(reply) | [str(reply)]:  # some runners wrap each reply in a list
            return reply.encode(errors="replace").decode()
    raise record.expected(name, "a reply as text")


def _ovobench_rows(record: Record) -> Iterator[_Row]:
    task = record.one_of("task", list(OVOBENCH_GROUPS))
    row = {"task": task, "video": record.text("video", ""), "groups": ovobench.groups_of(task)}
    if OVOBENCH_GROUPS[task] != "forward":
        answer, question = record.one_of("ground_truth", list(LETTERS)), record.text("question", "")
        reply = _reply(record, "response")
        yield row | {"kind": "choice", "question": question, "answer": answer, "reply": reply}
        return
    for query in record.children("test_info"):
        kind, question, answer = ovobench.forward_query(record, query, task)
        yield row | {"kind": kind, "question": question, "answer": answer, "reply": _reply(query, "response")}


def _lettered_row(record: Record, task: str, reply: str | None) -> _Row:
    return {
        "task": task,
        "kind": "choice",
        "question": record.text("question", ""),
        "options": without_letters(record.options("options")) if record.has("options") else (),
        "answer": record.one_of("answer", list("ABCD")),
        "reply": reply,
    }


def _videomme_rows(video: Record) -> Iterator[_Row]:
    for record in video.children("questions"):
        reply = None if video.fields.get("missing") else _reply(record, "response")
        yield _lettered_row(record, record.text("task_type"), reply) | {"groups": videomme.groups_of(video)}


def _streamingbench_rows(path: Path, entries: Sequence[Record]) -> Iterator[_Row]:
    """The publisher's runner adds each reply to its question, under the model's name."""
    questions = [question for entry in entries for question in entry.children("questions")]
    models = sorted({name for question in questions for name in question.fields} - _STREAMINGBENCH_FIELDS)
    if len(models) != 1:
        raise InputError(f"{path} should hold one model's replies, but holds {', '.join(models) or 'none'}")
    for record in questions:
        task, has_reply = streamingbench.task_name(record, "task_type"), models[0] in record.fields
        if task == streamingbench.PROACTIVE:
            row = _proactive_row(record, models[0] if has_reply else None)
        else:
            row = _lettered_row(record, task, _reply(record, models[0]) if has_reply else None)
        yield row | {"groups": streamingbench.groups_of(task)}


def _proactive_row(record: Record, model: str | None) -> _Row:
    row: _Row = {"task": streamingbench.PROACTIVE, "kind": "proactive", "question": record.text("question")}
    row["answer"] = record.text("ground_truth_output")
    row["target_time"] = streamingbench.stamp_seconds(record, "ground_truth_time_stamp")
    if model:
        dialogue = Record.of(record.path, f"{record.place}, {model}", record.fields[model])
        for turn in dialogue.children("dialog_history")[-1:]:
            row |= {"reply": _reply(turn, "content"), "fired_at": turn.number("time")}
    return row


def _mvbench_row(record: Record) -> _Row:
    if not (gold := re.match(r"\(([A-Z])\)", record.text("gt"))):
        raise record.expected("gt", "an option such as '(A) text'")
    return {"task": rekv.NO_TASK, "kind": "choice", "answer": gold[1], "reply": _reply(record, "pred")}


def _flat_row(benchmark: str, record: Record) -> _Row:
    """A row of HERMES's or ReKV's results.csv, or of Flash-VStream's predictions."""
    task = record.text("task", record.text("answer_type", rekv.NO_TASK))
    row: _Row = {"task": task, "groups": rekv.groups_of(benchmark, task)}
    row |= {"video": record.text("video_id", ""), "question": record.text("question")}
    row["reply"] = _reply(record, "pred" if "pred" in record.fields else "pred_answer")
    if not record.has("choices"):
        return row | {"kind": "open", "answer": record.text("answer")}
    options = record.options("choices")
    answer = record.one_of("correct_choice", list(LETTERS[: len(options)]))
    return row | {"kind": "choice", "options": options, "answer": answer, "prefill": "("}
