"""Line charts, as coordinates for the template to draw in SVG."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Point = tuple[float, float]

MAX_POINTS = 32
COLOURS = ("#444444", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#999999", "#e69f00", "#56b4e9")


@dataclass(frozen=True)
class Chart:
    left, right, top, bottom = 58, 494, 12, 252  # the plotting area, within a view box of 520 by 300

    title: str
    x_label: str
    y_label: str
    x_ticks: list[tuple[float, str]]  # position and label
    y_ticks: list[tuple[float, str]]
    lines: list[list[Point]]  # one a run; empty where it has no such measurement
    has_dots: bool


def line_chart(
    title: str, x_label: str, y_label: str, series: Sequence[Sequence[Point]], has_dots: bool = True
) -> Chart | None:
    """Both axes start at zero, so that flat looks flat. None if no run has a point."""
    points = [point for line in series for point in line]
    if not points:
        return None
    xs, ys = round_ticks(max(x for x, _ in points)), round_ticks(max(y for _, y in points))

    def place(x: float, y: float) -> Point:
        across, up = (Chart.right - Chart.left) * x / xs[-1], (Chart.bottom - Chart.top) * y / ys[-1]
        return round(Chart.left + across, 1), round(Chart.bottom - up, 1)

    return Chart(
        title,
        x_label,
        y_label,
        [(place(x, 0)[0], f"{x:,g}") for x in xs],
        [(place(0, y)[1], f"{y:,g}") for y in ys],
        [[place(x, y) for x, y in line] for line in series],
        has_dots,
    )


def round_ticks(highest: float, lowest: float = 0.0) -> list[float]:
    """About six round values, from `lowest` or below to `highest` or beyond."""
    highest = highest if highest > lowest else lowest + 1.0
    span = highest - lowest
    magnitude = 10.0 ** math.floor(math.log10(span / 5))
    step = next(magnitude * factor for factor in (1, 2, 5, 10, 20) if magnitude * factor * 5 >= span)
    return [
        step * number for number in range(math.floor(lowest / step), math.ceil(highest / step - 1e-9) + 1)
    ]


def medians(points: Iterable[tuple[float | None, float | None]]) -> list[Point]:
    """The median of each of MAX_POINTS equal ranges of x, so that thousands of questions make a line."""
    known = [(x, y) for x, y in points if x is not None and y is not None]
    width = max((x for x, _ in known), default=0) / MAX_POINTS or 1
    ranges = defaultdict(list)
    for x, y in known:
        ranges[math.ceil(x / width)].append((x, y))
    return [
        (statistics.median(x for x, _ in held), statistics.median(y for _, y in held))
        for _, held in sorted(ranges.items())
    ]
