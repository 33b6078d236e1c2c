"""Accuracies under resampling of whole videos, since the questions about one video stand or fall together."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.replay._datasets import OVOBENCH_GROUPS

DRAWS = 10_000
_DRAWS_AT_ONCE = 500

Floats = NDArray[np.float64]


class Outcome(NamedTuple):
    video: str
    task: str
    correct: bool | None  # None is left out of the total


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None  # of the 95% interval
    high: float | None = None


def resampled(benchmark: str, runs: Sequence[Sequence[Outcome]]) -> Floats:
    """(runs, 1 + DRAWS), in percent: each run's accuracy, and then its accuracy in each draw of videos.

    All runs get the same draws, so the difference of two rows is paired. NaN where no question counts.
    """
    by_task = benchmark == "ovobench"
    videos = {name: at for at, name in enumerate(sorted({each.video for run in runs for each in run}))}
    tasks = sorted({each.task for run in runs for each in run}) if by_task else [""]
    counts = np.zeros((len(videos), 2, len(runs), len(tasks)))  # right, then asked
    for number, run in enumerate(runs):
        for video, task, correct in run:
            if correct is not None:
                counts[videos[video], :, number, tasks.index(task) if by_task else 0] += (correct, 1)
    groups = defaultdict(list)
    for number, task in enumerate(tasks):
        groups[OVOBENCH_GROUPS.get(task)].append(number)

    def percent(weights: NDArray[np.int64]) -> Floats:
        right, asked = np.tensordot(weights, counts, 1).swapaxes(0, 1)  # each (draws, runs, tasks)
        with np.errstate(invalid="ignore"):
            means = [_mean_of_known((right / asked)[..., members]) for members in groups.values()]
            return 100 * _mean_of_known(np.stack(means, -1))

    generator, even = np.random.default_rng(0), np.full(len(videos), 1 / len(videos))
    draws = (generator.multinomial(len(videos), even, _DRAWS_AT_ONCE) for _ in range(DRAWS // _DRAWS_AT_ONCE))
    whole = percent(np.ones((1, len(videos)), np.int64))
    return np.concatenate([whole, *map(percent, draws)] if len(videos) > 1 else [whole]).T


def estimate(values: Floats) -> Estimate:
    """Of a row of `resampled`, or a mean or difference of rows. One video gives no interval."""
    value, draws = values[0], values[1:][~np.isnan(values[1:])]
    if np.isnan(value):
        return Estimate()
    ends = list(np.percentile(draws, [2.5, 97.5])) if len(draws) else []
    return Estimate(*(round(float(each), 2) + 0.0 for each in (value, *ends)))  # adding 0.0 mends -0.0


def _mean_of_known(values: Floats) -> Floats:
    means: Floats = np.nansum(values, -1) / (~np.isnan(values)).sum(-1)
    return means
