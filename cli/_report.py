"""`longwatch report`."""

from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli._score import Baseline, JudgeCache, JudgeModel, TimeLimits, judge_from


def report(
    runs: Annotated[list[Path], typer.Argument(help="The runs to compare: a folder or file for each.")],
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    benchmark: Annotated[str | None, typer.Option(help="The benchmark of other tools' outputs.")] = None,
    time_limits: TimeLimits = None,
    baseline: Baseline = None,
    judge_model: JudgeModel = None,
    judge_cache: JudgeCache = None,
) -> None:
    """Compare runs on one self-contained HTML page."""
    from longwatch.replay._scoring import checked_limits, write_report

    judge = judge_from(None, judge_model, judge_cache)
    write_report(runs, out, judge, benchmark, checked_limits(time_limits), baseline)
    print(out)
