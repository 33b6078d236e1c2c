"""Loads a run to score: our own results, or another tool's outputs in a form that its publisher uses."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from longwatch.engine._base import InputError, check_choice
from longwatch.replay._datasets import (
    BENCHMARKS,
    Prompts,
    load_benchmark,
    read_bytes,
    read_outputs,
    read_replies,
)
from longwatch.replay._scoring.judge import CACHE_NAME
from longwatch.replay._scoring.results import FORMAT, Header, Result, Run, read_run

_SUFFIXES = (".json", ".jsonl", ".csv")


def load_run(benchmark: str, paths: Sequence[Path], annotations: Path | None = None) -> Run:
    """`annotations` is for outputs that only map each question's id to its reply."""
    check_choice("benchmark", benchmark, BENCHMARKS)
    files = list({file.resolve(): file for path in paths for file in _files(path)}.values())
    if any(map(_is_ours, files)):
        run = read_run([file.resolve() for file in files])
        if run.header.benchmark != benchmark:
            raise InputError(f"{files[0]} is a run of {run.header.benchmark}, not of {benchmark}")
        return run
    if annotations is not None:
        return _joined(benchmark, files, annotations)
    results = [
        Result(id=f"{number}/{position}", **row)
        for number, file in enumerate(files)
        for position, row in enumerate(read_outputs(benchmark, file))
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
    if ours := [file for file in sorted(path.glob("results*.jsonl")) if _is_ours(file)]:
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
    """Also if it was saved again as UTF-16, so that its refusal can say so."""
    return json.dumps(FORMAT).encode() in read_bytes(path).partition(b"\n")[0].replace(b"\0", b"")


def _joined(benchmark: str, files: Sequence[Path], annotations: Path) -> Run:
    loaded = load_benchmark(benchmark, annotations)
    replies, num_unknown = read_replies(files, loaded.questions())
    results = [
        Result.of(playback, replace(question, prefill=""), reply=replies.get(question.id))
        for playback in loaded.playbacks
        for question in playback.questions
    ]
    if all(result.reply is None for result in results):
        raise InputError(f"no id in {files[0]} is a question of {annotations}")
    notes = (f"replies whose id is not in the annotations: {num_unknown}",) if num_unknown else ()
    return Run(Header(benchmark=benchmark), tuple(results), tuple(files), notes)
