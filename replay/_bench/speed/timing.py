"""Timing work, and rivals in turns, since a shared machine's speed drifts from minute to minute."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

import torch

ROUNDS = 3

Figures = dict[str, float | None]  # seconds, by row of the report
Turn = tuple[str, Callable[[], Figures]]  # whose it is, and what is timed


def seconds(work: Callable[[], object], device: torch.device, repeats: int = 1) -> float:
    """The median time of `work`, until the device has finished it."""
    samples = []
    for _ in range(repeats):
        _wait_for(device)
        started = time.perf_counter()
        work()
        _wait_for(device)
        samples.append(time.perf_counter() - started)
    return statistics.median(samples)


def _wait_for(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def medians(turns: Sequence[Turn]) -> dict[str, Figures]:
    """For each rival, the median of each of its figures over the rounds."""
    samples: dict[str, dict[str, list[float | None]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(ROUNDS):
        for rival, measure in turns:
            for row, figure in measure().items():
                samples[rival][row].append(figure)
    return {rival: {row: median(each) for row, each in rows.items()} for rival, rows in samples.items()}


def median(figures: Sequence[float | None]) -> float | None:
    """An answer of one token has no TPOT."""
    known = [figure for figure in figures if figure is not None]
    return statistics.median(known) if known else None
