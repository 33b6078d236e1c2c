"""Accuracy against budget, as a self-contained SVG that also reads in black and white."""

import html
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from longwatch.replay._scoring.charts import COLOURS, round_ticks
from longwatch.replay._scoring.comparison import Comparison, Row
from longwatch.replay._scoring.summary import printable

LEFT, RIGHT, TOP, BOTTOM, HEIGHT = 56, 416, 14, 254, 300
INSET = 36  # between the axis's ends and the outer budgets
DODGE = 5  # between methods at one budget, so that their intervals don't hide each other
LEGEND_ROW = 20
MARKERS = (  # paths around their centres
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m-3.2-3.2h6.4v6.4h-6.4z",
    "m0-4.5l4.2 7.6h-8.4z",
    "m0-4.6l4.6 4.6-4.6 4.6-4.6-4.6z",
    "m0 4.5l4.2-7.6h-8.4z",
)

Scale = Callable[[float], float]


def budget_plot(comparison: Comparison) -> str:
    """Bars are the 95% intervals. A method with no budget is a dashed line, within a band."""
    methods: dict[str, list[Row]] = defaultdict(list)
    for row in comparison.rows:
        if row.accuracy is not None:
            methods[row.method].append(row)
    rows = [row for own in methods.values() for row in own]
    budgets = sorted({row.budget for row in comparison.rows if row.budget})
    ends = [end for row in rows for end in _span(row)] or [0, 100]
    ticks = round_ticks(min(max(ends) + 1, 100), max(min(ends) - 1, 0))

    def y_of(percent: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (percent - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def x_of(budget: float) -> float:
        share = math.log(budget / budgets[0], budgets[-1] / budgets[0]) if len(budgets) > 1 else 0.5
        return round(LEFT + INSET + (RIGHT - LEFT - 2 * INSET) * share, 1)

    parts = list(_axes(budgets, x_of, ticks, y_of))
    bounded = [method for method, own in methods.items() if own[0].budget]
    for number, (method, own) in enumerate(methods.items()):
        colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
        y = TOP + 8 + LEGEND_ROW * number
        if method in bounded:
            shift = DODGE * (bounded.index(method) - (len(bounded) - 1) / 2)
            shapes = _curve(own, [x_of(row.budget or 1) + shift for row in own], y_of, marker)
            key = f'<path d="M{RIGHT + 16} {y}h24M{RIGHT + 28} {y}{marker}"/>'
        else:
            shapes = _level(own[0], y_of)
            key = f'<path d="M{RIGHT + 16} {y}h24" stroke-dasharray="5 4"/>'
        parts.append(f'<g fill="{colour}" stroke="{colour}" stroke-width="1.5">{"".join(shapes)}{key}</g>')
        parts.append(_text(RIGHT + 46, y + 4, method, "start"))
    if not rows:
        parts.append(_text((LEFT + RIGHT) / 2, (TOP + BOTTOM) / 2, "No answer could be scored"))
    width = RIGHT + 54 + 7 * max(map(len, methods), default=0)
    height = max(HEIGHT, TOP + LEGEND_ROW * len(methods))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="12">'
        f'<title>Accuracy against budget</title><rect width="{width}" height="{height}" fill="white"/>'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def _axes(budgets: Sequence[int], x_of: Scale, ticks: Sequence[float], y_of: Scale) -> Iterator[str]:
    for tick in ticks:
        yield f'<path d="M{LEFT} {y_of(tick)}H{RIGHT}" stroke="#e4e4e4"/>'
        yield _text(LEFT - 8, y_of(tick) + 4, f"{tick:g}", "end")
    free_from = 0.0
    for budget in budgets:
        x, label = x_of(budget), f"{budget:,}"
        yield f'<path d="M{x} {BOTTOM}v4" stroke="black"/>'
        if x - 4 * len(label) >= free_from:
            free_from = x + 4 * len(label)
            yield _text(x, BOTTOM + 17, label)
    yield f'<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="black"/>'
    yield _text((LEFT + RIGHT) / 2, BOTTOM + 38, "Budget, tokens (log scale)")
    yield f'<g transform="rotate(-90)">{_text(-(TOP + BOTTOM) / 2, 18, "Accuracy, %")}</g>'


def _curve(rows: Sequence[Row], xs: Sequence[float], y_of: Scale, marker: str) -> Iterator[str]:
    points = [f"{x:g} {y_of(row.accuracy or 0)}" for row, x in zip(rows, xs, strict=True)]
    yield f'<polyline points="{" ".join(points)}" fill="none"/>'
    for row, x, point in zip(rows, xs, points, strict=True):
        low, high = map(y_of, _span(row))
        yield f'<path d="M{x - 2:g} {low}h4m-2 0V{high}m-2 0h4" fill="none" stroke-width="1" opacity="0.6"/>'
        yield f'<path d="M{point}{marker}" stroke="none"/>'


def _level(row: Row, y_of: Scale) -> Iterator[str]:
    low, high = map(y_of, _span(row))
    yield f'<path d="M{LEFT} {low}H{RIGHT}V{high}H{LEFT}z" stroke="none" opacity="0.1"/>'
    yield f'<path d="M{LEFT} {y_of(row.accuracy or 0)}H{RIGHT}" stroke-dasharray="5 4"/>'


def _span(row: Row) -> tuple[float, float]:
    known = [each for each in (row.accuracy, row.accuracy_low, row.accuracy_high) if each is not None]
    return min(known), max(known)


def _text(x: float, y: float, label: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{html.escape(printable(label))}</text>'
