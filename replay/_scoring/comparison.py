"""Runs side by side on the questions that all of them were asked, with paired differences."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from longwatch.engine import InputError
from longwatch.replay._scoring import fairness
from longwatch.replay._scoring.figures import mark_run
from longwatch.replay._scoring.judge import Judge, judge_run
from longwatch.replay._scoring.methods import Entry, entries_of, load_runs
from longwatch.replay._scoring.resampling import Floats, Outcome, estimate, resampled
from longwatch.replay._scoring.results import Result, Run
from longwatch.replay._scoring.rules import Mark


@dataclass(frozen=True)
class Row:
    """One method at one budget. Accuracies are in percent, and what wasn't measured is None."""

    method: str
    budget: int | None
    seeds: int
    accuracy: float | None  # the mean over seeds
    accuracy_low: float | None
    accuracy_high: float | None
    seed_deviation: float | None
    against: str | None
    difference: float | None
    difference_low: float | None
    difference_high: float | None
    mean_tokens: float | None  # held when a question was asked
    max_tokens: int | None
    median_ttft: float | None
    max_kv_bytes: int | None
    peak_gpu_bytes: int | None
    peak_process_bytes: int | None


@dataclass(frozen=True)
class Comparison:
    benchmark: str
    rule: str  # strict, or the first run's: publisher or hermes
    questions: int
    videos: int
    rows: list[Row]
    notes: list[str]


def compare_runs(paths: Sequence[Path], judge: Judge, is_strict: bool) -> Comparison:
    """The first run's method is the baseline."""
    entries = entries_of(load_runs(paths))
    runs = [run for entry in entries for run in entry.runs]
    if empty := next((run for run in runs if not run.results), None):
        raise InputError(f"{empty.paths[0]} holds no answers yet: resume that run, or leave it out")
    asked = set.intersection(*({_question(result) for result in run.results} for run in runs))
    if not asked:
        raise InputError("these runs have no question in common")
    judgements = [judge_run(run, judge) for run in runs]
    marks = [
        {_question(each.result): each for each in mark_run(*pair)}
        for pair in zip(runs, judgements, strict=True)
    ]
    scored = asked.intersection(*marks)
    outcomes = [[_outcome(own[question], is_strict) for question in scored] for own in marks]
    benchmark = runs[0].header.benchmark
    by_run = iter(resampled(benchmark, outcomes) if scored else np.full((len(runs), 1), np.nan))
    samples = {entry.name: np.stack([next(by_run) for _ in entry.runs]) for entry in entries}
    shared = {entry.name: list(_results_of(entry.runs, asked)) for entry in entries}
    rows = [_row(entry, _baseline_for(entry, entries), samples, shared[entry.name]) for entry in entries]
    num_videos = len({each.video for each in outcomes[0]})
    notes = [
        *fairness.of_questions(entries, shared, len(asked)),
        *fairness.of_marks(outcomes, len(asked), num_videos, {each.judge for each in judgements}),
        *fairness.of_letters(entries, shared),
        *fairness.of_settings(entries),
        *fairness.of_memory(entries, shared),
    ]
    rule = "strict" if is_strict else runs[0].header.prompts
    return Comparison(benchmark, rule, len(scored), num_videos, rows, notes)


def _question(result: Result) -> tuple[object, ...]:
    """An id alone is not enough: in a user's own file it is only the row's number."""
    return result.id, result.video, result.time, result.question, result.options, result.answer


def _results_of(runs: Sequence[Run], questions: set[tuple[object, ...]]) -> Iterable[Result]:
    return (result for run in runs for result in run.results if _question(result) in questions)


def _outcome(mark: Mark, is_strict: bool) -> Outcome:
    return Outcome(mark.result.video, mark.result.task, mark.strictly_correct if is_strict else mark.correct)


def _baseline_for(entry: Entry, entries: Sequence[Entry]) -> Entry | None:
    """The first method at the same budget, or its only row. A lone method meets its own first row."""
    first = [each for each in entries if each.method == entries[0].method]
    if len(first) not in (1, len(entries)):
        first = [each for each in first if each.budget == (entry.budget or first[-1].budget)]
    return first[0] if first and first[0] is not entry else None


def _row(entry: Entry, baseline: Entry | None, samples: dict[str, Floats], results: Sequence[Result]) -> Row:
    def over(summary: Callable[[list[float]], float], field: str, digits: int | None = None) -> float | None:
        known = [value for result in results if (value := getattr(result, field)) is not None]
        return round(summary(known), digits) if known else None

    def highest(field: str) -> int | None:
        return max((value for each in results if (value := getattr(each, field)) is not None), default=None)

    own = samples[entry.name]  # (seeds, 1 + draws)
    accuracy = estimate(own.mean(0))
    difference = estimate(own.mean(0) - (samples[baseline.name].mean(0) if baseline else np.nan))
    has_spread = len(own) > 1 and accuracy.value is not None
    is_cached = bool(highest("cached_frames"))  # its peak then lacks the vision encoder's work
    return Row(
        entry.method,
        entry.budget,
        len(own),
        *accuracy,
        round(float(own[:, 0].std(ddof=1)), 2) if has_spread else None,
        baseline.name if baseline else None,
        *difference,
        mean_tokens=over(statistics.fmean, "memory_tokens", 1),
        max_tokens=highest("memory_tokens"),
        median_ttft=over(statistics.median, "ttft", 4),
        max_kv_bytes=highest("kv_bytes"),
        peak_gpu_bytes=None if is_cached else highest("peak_gpu_bytes"),
        peak_process_bytes=None if is_cached else highest("peak_process_bytes"),
    )
