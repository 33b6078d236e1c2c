"""Gathers what the report shows, and fills in its template."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from longwatch.engine import InputError
from longwatch.replay._datasets import LETTERS, refusing_to
from longwatch.replay._scoring import charts, summary, timing
from longwatch.replay._scoring.figures import Part, Score, mark_run, score_run
from longwatch.replay._scoring.judge import Judge, judge_run
from longwatch.replay._scoring.results import Result, Run
from longwatch.replay._scoring.rules import Mark
from longwatch.replay._scoring.runs import benchmark_of, load_run

MAX_RUNS = 8  # one colour each
MAX_REPLY_ROWS = 2000  # in each list; keeps the page quick to open
LIMIT_STEPS = 80


@dataclass(frozen=True)
class _Shown:
    number: int  # picks its colour
    name: str
    run: Run
    score: Score
    marks: list[Mark]

    @property
    def wrong(self) -> list[Mark]:
        return [mark for mark in self.marks if not (mark.correct and mark.strictly_correct)]

    @property
    def unscored(self) -> list[Result]:
        marked = {mark.result.id for mark in self.marks}
        return [result for result in self.run.results if result.id not in marked]


def write_report(
    paths: Sequence[Path],
    out: Path,
    judge: Judge,
    benchmark: str | None,
    limits: Sequence[float],
    baseline: Path | None,
) -> None:
    """Each path is one run. `benchmark` is needed only if none of them is ours."""
    if len(paths) > MAX_RUNS:
        raise InputError(f"a report compares at most {MAX_RUNS} runs, not {len(paths)}")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out must name an .html file, not {out}")
    named = [benchmark_of(path) for path in paths]
    if not (default := benchmark or next(filter(None, named), None)):
        raise InputError(f"{paths[0]} is another tool's output: name its benchmark with --benchmark")
    compared = load_run(default, [baseline]) if baseline else None
    shown: list[_Shown] = []
    for name, path, own in zip(_names(paths), paths, named, strict=True):
        run = load_run(own or default, [path])
        judgement = judge_run(run, judge)
        is_timed = any(result.answer_seconds is not None for result in run.results)
        score = score_run(run, judgement, limits, compared if is_timed else None)
        shown.append(_Shown(len(shown), name, run, score, mark_run(run, judgement)))
    with refusing_to(f"write {out}"):
        out.write_text(_render(shown), encoding="utf-8", errors="replace")


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest tails of the paths that tell the runs apart."""
    places = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 - keeps the names of links
    parts = [
        (place.parent if place.stem == "results" and place.is_file() else place).parts for place in places
    ]
    length = 1
    while len({each[-length:] for each in parts}) < len(set(parts)):
        length += 1
    return ["/".join(each[-length:]) for each in parts]


def _render(shown: Sequence[_Shown]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"figure": summary.figure, "gold": _gold, "said": _said}
    template = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    return template.render(
        runs=shown,
        benchmarks=list(dict.fromkeys(each.score.benchmark for each in shown)),
        headlines=_side_by_side([dict(summary.headlines(each.score)) for each in shown]),
        breakdowns=_breakdowns(shown),
        charts=[chart for chart in _charts(shown) if chart],
        settings=_side_by_side([_settings(each.run) for each in shown]),
        max_rows=MAX_REPLY_ROWS,
    )


def _side_by_side(columns: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    labels = dict.fromkeys(label for column in sorted(columns, key=len, reverse=True) for label in column)
    return {label: [column.get(label) for column in columns] for label in labels}


def _breakdowns(shown: Sequence[_Shown]) -> dict[str, dict[str, list[Part | None]]]:
    tables = _side_by_side([{"task": each.score.tasks, **each.score.groups} for each in shown])
    rows = {heading: _side_by_side([parts or {} for parts in columns]) for heading, columns in tables.items()}
    return {heading: table for heading, table in rows.items() if len(table) > (heading != "task")}


def _settings(run: Run) -> dict[str, str]:
    flat: dict[str, Any] = {}
    for key, value in (run.header.config | run.header.environment).items():
        flat |= (
            {f"{key}.{name}": inner for name, inner in value.items()}
            if isinstance(value, dict)
            else {key: value}
        )
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in flat.items()}


def _charts(shown: Sequence[_Shown]) -> list[charts.Chart | None]:
    def by_frames(title: str, unit: str, scale: float, of: Callable[[Run, Result], float | None]) -> Any:
        lines = [
            charts.medians((result.frames_seen, of(each.run, result)) for result in each.run.results)
            for each in shown
        ]
        return charts.line_chart(
            title, "Frames seen", unit, [[(x, y / scale) for x, y in line] for line in lines]
        )

    slowest = max(
        (timing.latency(each.run.header, m.result) or 0 for each in shown for m in each.marks), default=0
    )
    within = [_accuracy_by_limit(each, 1.05 * slowest) for each in shown]
    return [
        charts.line_chart(
            "Accuracy against time limit", "Time limit, s", "Accuracy, %", within, has_dots=False
        ),
        by_frames("Latency", "Seconds", 1, lambda run, result: timing.latency(run.header, result)),
        by_frames("Time to first token", "Seconds", 1, lambda run, result: result.ttft),
        by_frames("KV memory", "MiB", 2**20, lambda run, result: result.kv_bytes),
        by_frames("Peak GPU memory", "GiB", 2**30, lambda run, result: result.peak_gpu_bytes),
        by_frames("Peak process memory", "GiB", 2**30, lambda run, result: result.peak_process_bytes),
    ]


def _accuracy_by_limit(shown: _Shown, longest: float) -> list[charts.Point]:
    """Steps that are exact at each limit tried, and never claim more between two of them."""
    header = shown.run.header
    times = sorted(time for mark in shown.marks if (time := timing.latency(header, mark.result)) is not None)
    if not times:
        return []
    points: list[charts.Point] = [(0.0, 0.0)]
    for limit in sorted({*times[:: len(times) // LIMIT_STEPS + 1], times[-1], longest}):
        points += [(limit, points[-1][1]), (limit, timing.accuracy_within(header, shown.marks, limit) or 0.0)]
    return points


def _gold(result: Result) -> str:
    if result.target_time is not None:
        return f"{result.answer} (at {result.target_time:g} s)"
    options = dict(zip(LETTERS, result.options, strict=False))
    return f"{result.answer}. {options[result.answer]}" if result.answer in options else result.answer or "-"


def _said(result: Result) -> str:
    if result.reply is None:
        return f"(no reply: {result.error})" if result.error else "(no reply)"
    if result.kind == "proactive":
        return "(never fired)" if result.fired_at is None else f"{result.reply} (at {result.fired_at:g} s)"
    options = dict(zip(LETTERS, result.options, strict=False))
    letter = result.reply.strip(" .()\n")
    return f"{result.reply} ({options[letter]})" if letter in options else result.reply.strip() or "(empty)"
