"""`longwatch score` and `report`, and the options that `replay` shares with them."""

from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli._options import Json, option
from longwatch.replay._datasets import BENCHMARKS

Benchmark = Annotated[str, typer.Argument(help=f"One of {', '.join(BENCHMARKS)}.")]
JudgeUrl = Annotated[
    str | None,
    option(
        "Judge",
        "judge-url",
        "An OpenAI-compatible API that judges open answers. Its key: LONGWATCH_JUDGE_KEY.",
    ),
]
JudgeModel = Annotated[
    str | None, option("Judge", "judge-model", "The judge's name. Default: the one used last.")
]
JudgeCache = Annotated[
    Path | None, option("Judge", "judge-cache", "Verdicts kept. Default: beside the results.")
]
TimeLimits = Annotated[
    list[float] | None,
    typer.Option(
        "--time-limit", help="Seconds after which an answer is wrong. Repeatable. Default: 20, 30, 40."
    ),
]
Baseline = Annotated[Path | None, typer.Option(help="A run to measure speed-ups against.")]


def score(
    benchmark: Benchmark,
    paths: Annotated[list[Path], typer.Argument(help="A run's folder or files, ours or another tool's.")],
    as_json: Json = False,
    time_limits: TimeLimits = None,
    baseline: Baseline = None,
    annotations: Annotated[
        Path | None, typer.Option(help="For outputs that only map ids to replies.")
    ] = None,
    submission: Annotated[
        Path | None, typer.Option(help="Write the file for the publisher's server.")
    ] = None,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_cache: JudgeCache = None,
) -> None:
    """Score a run by its publisher's rule, and strictly."""
    from longwatch.replay import _scoring

    figures = _scoring.score(
        benchmark,
        paths,
        time_limits=time_limits,
        baseline=baseline,
        annotations=annotations,
        submission=submission,
        judge_url=judge_url,
        judge_model=judge_model,
        judge_cache=judge_cache,
    )
    _scoring.print_score(figures, as_json)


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
    from longwatch.replay._scoring import Judge, checked_limits, write_report

    judge = Judge(None, judge_model, judge_cache)
    write_report(runs, out, judge, benchmark, checked_limits(time_limits), baseline)
    print(out)
