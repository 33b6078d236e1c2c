"""Figures that involve the clock: latency, accuracy under a time limit, and speed-ups."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from longwatch.engine import InputError
from longwatch.replay._scoring.accuracy import accuracy
from longwatch.replay._scoring.results import Header, Result, Run
from longwatch.replay._scoring.rules import Mark

DEFAULT_LIMITS = (20.0, 30.0, 40.0)
# Attention is a part of prefill, and the vision encoder is no part of the language model.
_LANGUAGE_MODEL_STAGES = ("prefill", "evict", "answer")


@dataclass(frozen=True)
class Spread:
    """In seconds."""

    mean: float
    median: float
    p95: float


@dataclass(frozen=True)
class SpeedUp:
    """The baseline's time over this run's, summed over the questions that both answered."""

    questions: int
    attention: float | None
    language_model: float | None
    latency: float | None


def checked_limits(limits: Sequence[float] | None) -> Sequence[float]:
    for limit in limits or ():
        if not 0 < limit < math.inf:
            raise InputError(f"--time-limit must be a number of seconds above 0, not {limit:g}")
    return limits or DEFAULT_LIMITS


def spread(values: Iterable[float | None]) -> Spread | None:
    known = sorted(value for value in values if value is not None)
    if not known:
        return None
    return Spread(statistics.fmean(known), statistics.median(known), known[math.ceil(0.95 * len(known)) - 1])


def latency(header: Header, result: Result) -> float | None:
    if header.streaming or result.answer_seconds is None:
        return result.answer_seconds
    return None if result.ingest_seconds is None else result.ingest_seconds + result.answer_seconds


def accuracy_within(header: Header, marks: Sequence[Mark], limit: float) -> float | None:
    """By the publisher's rule, but a late reply is wrong whatever it says."""

    def outcome(mark: Mark) -> bool | None:
        seconds = latency(header, mark.result)
        is_late = mark.result.reply is not None and (seconds is None or seconds > limit)
        return False if is_late else mark.correct

    return accuracy(header.benchmark, ((mark.result.task, outcome(mark)) for mark in marks)).percent


def speed_up(run: Run, baseline: Run) -> SpeedUp:
    theirs = {result.id: result for result in baseline.results if result.answer_seconds is not None}
    pairs = [
        (theirs[ours.id], ours)
        for ours in run.results
        if ours.answer_seconds is not None and ours.id in theirs and theirs[ours.id].question == ours.question
    ]
    if not pairs:
        raise InputError(f"the baseline {baseline.paths[0]} has no timed question in common with this run")

    def ratio(seconds: Callable[[Header, Result], float | None]) -> float | None:
        timed = [(seconds(baseline.header, before), seconds(run.header, after)) for before, after in pairs]
        known = [(before, after) for before, after in timed if before is not None and after is not None]
        before, after = sum(pair[0] for pair in known), sum(pair[1] for pair in known)
        return before / after if before and after else None

    attention = ratio(lambda _, result: _stage_total(result, ["attention"]))
    language_model = ratio(lambda _, result: _stage_total(result, _LANGUAGE_MODEL_STAGES))
    return SpeedUp(len(pairs), attention, language_model, ratio(latency))


def _stage_total(result: Result, stages: Sequence[str]) -> float | None:
    return sum(result.stage_seconds.get(stage, 0.0) for stage in stages) if result.stage_seconds else None
