"""The part of a benchmark that `--task`, `--limit` and `--shard` choose."""

import re
from collections.abc import Sequence
from dataclasses import replace

from longwatch.engine._base import InputError, check_count
from longwatch.replay._datasets.model import Benchmark

Shard = tuple[int, int]  # I of N, counted from 1


def parse_shard(text: str) -> Shard:
    """0 stands for N, so job arrays that count from 0 and from 1 both cover every shard once."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not match or int(match[2]) < max(int(match[1]), 1):
        raise InputError(f"--shard must be I/N with I from 1 to N, such as 1/4, not {text!r}")
    return int(match[1]) or int(match[2]), int(match[2])


def select(benchmark: Benchmark, tasks: Sequence[str], limit: int | None, shard: Shard | None) -> Benchmark:
    """Shards are cut last, and between playbacks, so together they give the answers of one whole run."""
    if limit is not None:
        check_count("--limit", limit)
    wanted = _find_tasks(benchmark, tasks)
    playbacks = []
    for playback in benchmark.playbacks:
        questions = tuple(question for question in playback.questions if question.task in wanted)[:limit]
        if questions:
            playbacks.append(replace(playback, questions=questions))
            limit = None if limit is None else limit - len(questions)
    index, count = shard or (1, 1)
    return replace(benchmark, playbacks=tuple(playbacks[index - 1 :: count]))


def _find_tasks(benchmark: Benchmark, names: Sequence[str]) -> set[str]:
    tasks = {question.task for question in benchmark.questions()}
    for name in names:
        if _plain(name) not in map(_plain, tasks):
            raise InputError(
                f"these annotations have no task {name!r}: choose from {', '.join(sorted(tasks))}"
            )
    return {task for task in tasks if not names or _plain(task) in map(_plain, names)}


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()
