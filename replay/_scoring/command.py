"""`longwatch.replay.score`, which is also the body of `longwatch score`."""

import dataclasses
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longwatch.engine import InputError
from longwatch.replay._datasets import PathLike
from longwatch.replay._scoring.figures import score_run
from longwatch.replay._scoring.judge import Judge, judge_run
from longwatch.replay._scoring.runs import load_run
from longwatch.replay._scoring.submission import write_submission
from longwatch.replay._scoring.timing import checked_limits


def score(
    benchmark: str,
    paths: PathLike | Sequence[PathLike],
    *,
    time_limits: Sequence[float] | None = None,
    baseline: PathLike | None = None,
    annotations: PathLike | None = None,
    submission: PathLike | None = None,
    judge_url: str | None = None,
    judge_model: str | None = None,
    judge_cache: PathLike | None = None,
) -> dict[str, Any]:
    """Score one run's folder or files. Takes the options of `longwatch score`, and returns its `--json`."""
    limits, judge = checked_limits(time_limits), Judge(judge_url, judge_model, _path(judge_cache))
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not files:
        raise InputError("give a run's folder or files to score")
    run = load_run(benchmark, files, _path(annotations))
    compared = None if baseline is None else load_run(benchmark, [Path(baseline)])
    figures = score_run(run, judge_run(run, judge), limits, compared)
    if submission is not None:
        figures.notes.extend(write_submission(run, Path(submission)))
    plain: dict[str, Any] = json.loads(json.dumps(dataclasses.asdict(figures)))  # tuples become lists
    return plain


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
