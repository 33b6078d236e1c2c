"""A comparison as CSV, Markdown and LaTeX, and in the terminal. Names come from users, and stay text."""

import csv
import dataclasses
import io
import json
import re
from collections.abc import Callable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from longwatch.replay._datasets import refusing_to
from longwatch.replay._scoring.budget_plot import budget_plot
from longwatch.replay._scoring.comparison import Comparison, Row
from longwatch.replay._scoring.summary import printable, terminal_text

_RULES = {
    "publisher": "by the benchmark's rule",
    "hermes": "by HERMES's rule",
    "strict": "by the strict rule",
}
_ACCURACIES, _COSTS = ("Accuracy", "Seeds", "Difference"), ("Tokens", "TTFT", "KV", "GPU", "RAM")
_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[*"},  # either would join the \\ of the row before
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "-": "-{}",  # or two would make a dash
}


def write_comparison(comparison: Comparison, folder: Path) -> list[Path]:
    texts = {
        folder / "comparison.csv": as_csv(comparison),
        folder / "comparison.md": as_markdown(comparison),
        folder / "comparison.tex": as_latex(comparison),
        folder / "comparison.svg": budget_plot(comparison),
    }
    with refusing_to(f"write the comparison in {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            path.write_text(text, encoding="utf-8", newline="")
    return list(texts)


def print_comparison(comparison: Comparison, as_json: bool) -> None:
    if as_json:
        print(json.dumps(dataclasses.asdict(comparison), indent=2))
        return
    console, cells = Console(highlight=False), _cells(comparison)
    for left_out in (_COSTS, _ACCURACIES):  # one table would not fit 80 columns
        shown = [at for at, heading in enumerate(cells[0]) if not heading.startswith(left_out)]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for at in shown:
            table.add_column(cells[0][at], justify="right" if at else "left", no_wrap=at > 0, overflow="fold")
        for row in cells[1:]:
            table.add_row(*(terminal_text(row[at]) for at in shown))
        console.print(table, "")
    console.print(terminal_text(_caption(comparison)))
    for note in comparison.notes:
        console.print(terminal_text(f"Note: {note}"), soft_wrap=True)


def as_csv(comparison: Comparison) -> str:
    def cell(value: object) -> object:  # a spreadsheet would run text that begins like a formula
        return re.sub(r"^(?=\s*[=+@-])", "'", printable(value)) if isinstance(value, str) else value

    whole = dataclasses.asdict(comparison)
    whole["notes"] = " ".join(comparison.notes)
    rows = [row | whole for row in whole.pop("rows")]
    table = io.StringIO()
    csv.writer(table).writerows([rows[0].keys(), *(map(cell, row.values()) for row in rows)])
    return table.getvalue()


def as_markdown(comparison: Comparison) -> str:
    def text(words: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(words))

    headings, *rows = ([text(row[0]), *row[1:]] for row in _cells(comparison))
    lines = [f"| {' | '.join(row)} |" for row in (headings, ["---", *["---:"] * (len(headings) - 1)], *rows)]
    notes = [f"- {text(note)}" for note in comparison.notes]
    return "\n".join([*lines, "", text(_caption(comparison)), "", *notes]).rstrip() + "\n"


def as_latex(comparison: Comparison) -> str:
    def text(words: str) -> str:
        return "".join(_LATEX.get(character, character) for character in printable(words))

    def figure(cell: str) -> str:
        return re.sub(r"[+-]", r"$\g<0>$", cell)

    headings, *rows = _cells(comparison)
    names, _, units = zip(*(text(heading).partition(", ") for heading in headings), strict=True)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table*}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{text(_caption(comparison))}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}",
        r"\toprule",
        *(" & ".join(row) + r" \\" for row in (names, units)),
        r"\midrule",
        *(" & ".join([text(method), *map(figure, figures)]) + r" \\" for method, *figures in rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright",
        *(rf"{text(note)}\par" for note in comparison.notes),
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _cells(comparison: Comparison) -> list[list[str]]:
    """Headings, then rows. Columns with nothing in them are left out."""
    columns: dict[str, Callable[[Row], str]] = {
        "Method": lambda row: row.method,
        "Budget": lambda row: _number(row.budget),
        "Tokens, mean": lambda row: _number(row.mean_tokens),
        "Tokens, most": lambda row: _number(row.max_tokens),
        "Accuracy, %": lambda row: _with_interval(".1f", row.accuracy, row.accuracy_low, row.accuracy_high),
        "Seeds, SD": lambda row: _number(row.seed_deviation, ".1f"),
        "Difference, points": lambda row: _with_interval(
            "+.1f", row.difference, row.difference_low, row.difference_high
        ),
        "TTFT, ms": lambda row: _number(row.median_ttft, unit=1e-3),
        "KV, MiB": lambda row: _number(row.max_kv_bytes, ",.1f", 2**20),
    }
    if all(row.peak_gpu_bytes for row in comparison.rows):
        columns["GPU, GiB"] = lambda row: _number(row.peak_gpu_bytes, ".2f", 2**30)
    elif all(row.peak_process_bytes for row in comparison.rows):
        columns["RAM, GiB"] = lambda row: _number(row.peak_process_bytes, ".2f", 2**30)
    filled = [[heading, *map(cell, comparison.rows)] for heading, cell in columns.items()]
    return [list(row) for row in zip(*(column for column in filled if any(column[1:])), strict=True)]


def _number(value: float | None, form: str = ",.0f", unit: float = 1) -> str:
    return "" if value is None else format(value / unit, form)


def _with_interval(form: str, value: float | None, low: float | None, high: float | None) -> str:
    return _number(value, form) + ("" if low is None else f" ({low:{form}}, {high:{form}})")


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _caption(comparison: Comparison) -> str:
    rows = comparison.rows
    sentences = [
        f"Accuracy on {comparison.benchmark} ({_plural(comparison.questions, 'question')} about "
        f"{_plural(comparison.videos, 'video')}) {_RULES[comparison.rule]}, "
        "with 95% intervals from resampling the videos."
    ]
    if against := list(dict.fromkeys(row.against for row in rows if row.against)):
        baseline = against[0] if len(against) == 1 else f"{rows[0].method} at the same budget"
        if len(against) > 1 and any(row.against and row.budget is None for row in rows):
            baseline += " (its largest, for a method that has none)"
        sentences.append(f"Differences are paired, against {baseline}.")
    if seeds := sorted({row.seeds for row in rows} - {1}):
        sentences.append(f"Rows with an SD are means of {' or '.join(map(str, seeds))} seeds.")
    return " ".join(
        [*sentences, "Tokens are those held at the questions, TTFT is a median, and memory a peak."]
    )
