"""Marks added up: over questions, or as OVO-Bench's mean of tasks and then of groups."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from longwatch.replay._datasets import OVOBENCH_GROUPS

Z_95 = 1.959964


@dataclass(frozen=True)
class Accuracy:
    percent: float | None = None
    interval: tuple[float, float] | None = None  # 95%, in percent


def accuracy(benchmark: str, outcomes: Iterable[tuple[str, bool | None]]) -> Accuracy:
    """`outcomes` are (task, correct) pairs. If none of them counts, there are no figures."""
    asked: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for task, correct in outcomes:
        if correct is not None:
            asked[task] += 1
            right[task] += correct
    if not asked:
        return Accuracy()
    weights = _task_weights(benchmark, asked)
    share = sum(weights[task] * right[task] / asked[task] for task in asked)
    # Kish's effective size: the number of equally weighted questions that would be as precise.
    size = 1 / sum(weights[task] ** 2 / asked[task] for task in asked)
    low, high = wilson(min(share, 1.0), size)
    return Accuracy(_percent(share), (_percent(low), _percent(high)))


def _task_weights(benchmark: str, asked: Counter[str]) -> dict[str, float]:
    if benchmark != "ovobench":
        return {task: count / asked.total() for task, count in asked.items()}
    groups = defaultdict(list)
    for task in asked:
        groups[OVOBENCH_GROUPS.get(task)].append(task)
    return {task: 1 / len(tasks) / len(groups) for tasks in groups.values() for task in tasks}


def wilson(share: float, size: float) -> tuple[float, float]:
    pull = Z_95**2 / size
    centre = (share + pull / 2) / (1 + pull)
    spread = Z_95 * math.sqrt(share * (1 - share) / size + pull / (4 * size)) / (1 + pull)
    return max(0.0, centre - spread), min(1.0, centre + spread)


def _percent(share: float) -> float:
    return round(100 * share, 2)
