"""Loads a run to score: our own results, or another tool's outputs in a form that its publisher uses."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from longwatch.engine import InputError
from longwatch.replay._datasets import ovobench, rekv, streamingbench, videomme
from longwatch.replay._datasets.loading import check_name
from longwatch.replay._datasets.model import Prompts, load_benchmark
from longwatch.replay._datasets.prompts import LETTERS, letter_at, without_letters
from longwatch.replay._datasets.records import (
    Record,
    as_records,
    parse_json,
    read_bytes,
    read_records,
    read_text,
)
from longwatch.replay._scoring.judge import CACHE_NAME
from longwatch.replay._scoring.results import FILE_PATTERN, FORMAT, Header, Result, Run, read_run

_Row = dict[str, Any]  # a result's fields, apart from its id
_SUFFIXES = (".json", ".jsonl", ".csv")
_STREAMINGBENCH_FIELDS = {
    *("task_type", "question", "time_stamp", "answer", "options", "required_ability", "cause", "effect"),
    *("ground_truth_time_stamp", "ground_truth_output", "audio_path", "time"),
}


def load_run(benchmark: str, paths: Sequence[Path], annotations: Path | None = None) -> Run:
    """`annotations` is for outputs that only map each question's id to its reply."""
    check_name(benchmark)
    files = list({file.resolve(): file for path in paths for file in _files(path)}.values())
    if any(map(_is_ours, files)):
        run = read_run(files)
        if run.header.benchmark != benchmark:
            raise InputError(f"{files[0]} is a run of {run.header.benchmark}, not of {benchmark}")
        return run
    if annotations is not None:
        return _joined(benchmark, files, annotations)
    results = [
        Result(id=f"{number}/{position}", **row)
        for number, file in enumerate(files)
        for position, row in enumerate(_rows(benchmark, file))
    ]
    if not results:
        raise InputError(f"{files[0]} holds no replies")
    # HERMES's replies begin with their letter, so StreamingBench's own rule reads them as it is.
    is_hermes = benchmark != "streamingbench" and any(result.prefill for result in results)
    prompts: Prompts = "hermes" if is_hermes else "publisher"
    return Run(Header(benchmark=benchmark, prompts=prompts), tuple(results), tuple(files))


def benchmark_of(path: Path) -> str | None:
    """None for another tool's outputs, which don't say."""
    file = _files(path)[0]
    return read_run([file]).header.benchmark if _is_ours(file) else None


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if ours := [file for file in sorted(path.glob(FILE_PATTERN)) if _is_ours(file)]:
        return ours
    if (merged := path / "results.csv").exists():  # HERMES leaves its workers' parts beside this
        return [merged]
    files = [
        file for file in sorted(path.glob("[!.]*")) if file.suffix in _SUFFIXES and file.name != CACHE_NAME
    ]
    if not files:
        raise InputError(f"{path} holds no results")
    return files


def _is_ours(path: Path) -> bool:
    return json.dumps(FORMAT).encode() in read_bytes(path).partition(b"\n")[0]


def _rows(benchmark: str, path: Path) -> Iterator[_Row]:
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
    task = record.one_of("task", list(ovobench.GROUPS))
    row = {"task": task, "video": record.text("video", ""), "groups": {"group": ovobench.GROUPS[task]}}
    if ovobench.GROUPS[task] != "forward":
        answer, question = record.one_of("ground_truth", list(LETTERS)), record.text("question", "")
        yield row | {
            "kind": "choice",
            "question": question,
            "answer": answer,
            "reply": _reply(record, "response"),
        }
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
    row: _Row = {
        "task": task,
        "groups": rekv.groups_of(benchmark, task),
        "video": record.text("video_id", ""),
    }
    row["question"] = record.text("question")
    row["reply"] = _reply(record, "pred" if "pred" in record.fields else "pred_answer")
    if not record.has("choices"):
        return row | {"kind": "open", "answer": record.text("answer")}
    options = record.options("choices")
    answer = record.one_of("correct_choice", list(LETTERS[: len(options)]))
    return row | {"kind": "choice", "options": options, "answer": answer, "prefill": "("}


def _joined(benchmark: str, files: Sequence[Path], annotations: Path) -> Run:
    loaded = load_benchmark(benchmark, annotations)
    replies: dict[str, Record] = {}
    for file in files:
        record = Record.of(file, "record 1", parse_json(file, read_text(file)))
        replies |= dict.fromkeys(record.fields, record)
    results = []
    for playback in loaded.playbacks:
        for question in playback.questions:
            reply = None
            if holder := replies.pop(question.id, None):
                is_index = isinstance(holder.fields[question.id], int) and question.options
                reply = (
                    letter_at(holder, question.id, question.options)
                    if is_index
                    else _reply(holder, question.id)
                )
            results.append(Result.of(playback, question, reply=reply).model_copy(update={"prefill": ""}))
    if all(result.reply is None for result in results):
        raise InputError(f"no id in {files[0]} is a question of {annotations}")
    notes = (f"replies whose id is not in the annotations: {len(replies)}",) if replies else ()
    return Run(Header(benchmark=benchmark), tuple(results), tuple(files), notes)
