"""A score in words and tables, for the terminal and the report."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from longwatch.replay._scoring.figures import Part, Score


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"


def _with_interval(value: float | None, interval: tuple[float, float] | None) -> str:
    return f"{figure(value)} ({interval[0]:.2f} to {interval[1]:.2f})" if interval else figure(value)


def headlines(score: Score) -> Iterator[tuple[str, str]]:
    """Labels and values. What was not measured is left out."""
    yield "Accuracy, % (95% interval)", _with_interval(score.accuracy, score.accuracy_interval)
    yield "Strict accuracy, %", _with_interval(score.strict_accuracy, score.strict_accuracy_interval)
    if score.rule == "hermes":
        yield "Replies read by", "HERMES's rule"
    yield "Answered", f"{score.answered:,} of {score.questions:,}"
    if score.judge:
        yield "Judge", score.judge
        yield "Judge's score, of 5", figure(score.judge_score)
    if score.proactive_content_accuracy is not None:
        yield "Proactive output with the right content, %", figure(score.proactive_content_accuracy)
    for limit, within in score.accuracy_within_seconds.items():
        yield f"Accuracy within {limit} s, %", figure(within)
    for name, spread in (("Latency", score.latency), ("TTFT", score.ttft), ("TPOT", score.tpot)):
        if spread:
            yield f"{name}, median (95th percentile)", f"{duration(spread.median)} ({duration(spread.p95)})"
    for name, peak in (("GPU", score.peak_gpu_bytes), ("process", score.peak_process_bytes)):
        if peak:
            yield f"Peak {name} memory", f"{peak / 2**30:.2f} GiB"
    if faster := score.speed_up:
        names = ("attention", "language model", "latency")
        ratios = zip(names, (faster.attention, faster.language_model, faster.latency), strict=True)
        yield from ((f"Speed-up, {name}", f"{ratio:.2f}x") for name, ratio in ratios if ratio)


def printable(words: str) -> str:
    return "".join(character if character.isprintable() else " " for character in words)


def terminal_text(words: str) -> Text:
    """Names come from users' files, so they are neither markup nor control codes."""
    encoding = sys.stdout.encoding or "utf-8"
    return Text(printable(words).encode(encoding, errors="replace").decode(encoding))


def _parts_table(heading: str, parts: dict[str, Part]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column(terminal_text(heading.capitalize()), overflow="fold")
    for column in ("Questions", "Accuracy", "Strict"):
        table.add_column(column, justify="right")
    for name, part in parts.items():
        table.add_row(
            terminal_text(name), f"{part.questions:,}", figure(part.accuracy), figure(part.strict_accuracy)
        )
    return table


def print_score(figures: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    score = TypeAdapter(Score).validate_python(figures)
    console = Console(highlight=False)
    for heading, parts in [("task", score.tasks), *score.groups.items()]:
        if len(parts) > 1:
            console.print(_parts_table(heading, parts), "")
    totals = Table(box=None, show_header=False)
    totals.add_row("Benchmark", terminal_text(score.benchmark))
    for label, value in headlines(score):
        totals.add_row(label, terminal_text(value))
    console.print(totals)
    for note in score.notes:
        console.print(terminal_text(f" Note: {note}"), soft_wrap=True)
