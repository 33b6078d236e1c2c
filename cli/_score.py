"""`longwatch score`."""

import dataclasses
import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longwatch.engine import InputError
from longwatch.replay._datasets.model import BENCHMARKS

if TYPE_CHECKING:
    from longwatch.replay._scoring.judge import Judge

JUDGE_KEY_VARIABLE = "LONGWATCH_JUDGE_KEY"  # not an option, which other users of the machine could read


def _judge_option(name: str, description: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        f"--judge-{name}", envvar=f"LONGWATCH_JUDGE_{name.upper()}", help=description, rich_help_panel="Judge"
    )
    return option


JudgeUrl = Annotated[
    str | None,
    _judge_option(
        "url", f"An OpenAI-compatible API that judges open answers. Its key: {JUDGE_KEY_VARIABLE}."
    ),
]
JudgeModel = Annotated[str | None, _judge_option("model", "The judge's name. Default: the one used last.")]
JudgeCache = Annotated[Path | None, _judge_option("cache", "Verdicts kept. Default: beside the results.")]
TimeLimits = Annotated[
    list[float] | None,
    typer.Option(
        "--time-limit", help="Seconds after which an answer is wrong. Repeatable. Default: 20, 30, 40."
    ),
]
Baseline = Annotated[Path | None, typer.Option(help="A run to measure speed-ups against.")]


def judge_from(url: str | None, model: str | None, cache: Path | None = None) -> "Judge":
    from longwatch.replay._scoring.judge import Judge

    return Judge(url, model, os.environ.get(JUDGE_KEY_VARIABLE, "").strip() or None, cache)


def checked_limits(limits: Sequence[float] | None) -> Sequence[float]:
    from longwatch.replay._scoring.timing import DEFAULT_LIMITS

    for limit in limits or ():
        if not 0 < limit < math.inf:
            raise InputError(f"--time-limit must be a number of seconds above 0, not {limit:g}")
    return limits or DEFAULT_LIMITS


def score(
    benchmark: Annotated[str, typer.Argument(help=f"One of {', '.join(BENCHMARKS)}.")],
    paths: Annotated[list[Path], typer.Argument(help="A run's folder or files, ours or another tool's.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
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
    from longwatch.replay._scoring.judge import judge_run
    from longwatch.replay._scoring.outputs import load_run
    from longwatch.replay._scoring.score import score_run
    from longwatch.replay._scoring.submission import write_submission
    from longwatch.replay._scoring.summary import print_score

    limits, judge = checked_limits(time_limits), judge_from(judge_url, judge_model, judge_cache)
    run = load_run(benchmark, paths, annotations)
    compared = load_run(benchmark, [baseline]) if baseline else None
    figures = score_run(run, judge_run(run, judge), limits, compared)
    if submission:
        figures.notes.extend(write_submission(run, submission))
    if as_json:
        print(json.dumps(dataclasses.asdict(figures), indent=2))
    else:
        print_score(figures)
