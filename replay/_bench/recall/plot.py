"""Recall against the event's age, as a self-contained SVG."""

from typing import Any

from longwatch.replay._scoring import COLOURS, line_chart

FONT = 'font-family="sans-serif" font-size="12"'


def recall_plot(report: dict[str, Any]) -> str:
    methods = list(reversed(report["methods"]))
    series = [
        [(each["age"], each["percent"]) for each in report["methods"][name]["ages"] if each["asked"]]
        for name in methods
    ]
    chart = line_chart("Recall against age", "Age of the event, seconds", "Right answers, %", series)
    assert chart is not None  # every method is asked about the past
    left, right, top, bottom = chart.left, chart.right, chart.top, chart.bottom
    width = right + 40 + 8 * max(map(len, methods))  # with room for the legend
    parts = [f'<title>{chart.title}</title><rect width="{width}" height="300" fill="white"/>']
    for y, label in chart.y_ticks:
        parts += [f'<path d="M{left} {y}H{right}" stroke="#e4e4e4"/>', _text(left - 8, y + 4, label, "end")]
    parts += [_text(x, bottom + 16, label) for x, label in chart.x_ticks]
    parts.append(_text((left + right) / 2, bottom + 38, chart.x_label))
    parts.append(f'<g transform="rotate(-90)">{_text(-(top + bottom) / 2, 20, chart.y_label)}</g>')
    for row, (name, line) in enumerate(zip(methods, chart.lines, strict=True)):
        colour, points = COLOURS[row % len(COLOURS)], " ".join(f"{x},{y}" for x, y in line)
        dashes = ' stroke-dasharray="5 4"' if name in ("oracle", "blind") else ""
        parts.append(f'<g fill="{colour}">{_text(right + 20, top + 12 + 20 * row, name, "start")}')
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"{dashes}/>')
        parts.append("".join(f'<circle cx="{x}" cy="{y}" r="3"/>' for x, y in line) + "</g>")
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} 300" {FONT}>'
    return "\n".join([opening, *parts, "</svg>\n"])


def _text(x: float, y: float, label: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{label}</text>'
