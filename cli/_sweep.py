"""`longwatch sweep` and `compare`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longwatch.cli import _replay as shared
from longwatch.cli._options import ENGINE_FIELDS, Json, allow_own_modules, engine_options, given
from longwatch.cli._score import Benchmark, JudgeCache, JudgeModel, JudgeUrl
from longwatch.engine._base import POLICIES, EngineConfig
from longwatch.replay._datasets import Protocol, configure

if TYPE_CHECKING:
    from longwatch.replay._scoring import Judge

logger = logging.getLogger(__name__)

Strict = Annotated[bool, typer.Option("--strict", help="Compare strict accuracy, not the publisher's.")]
Policies = Annotated[
    list[str],
    typer.Option(help=f"{', '.join(POLICIES)} or module:Class. Repeatable; the first is the baseline."),
]


@engine_options(journal_mb=0)
def sweep(
    context: typer.Context,
    benchmark: Benchmark,
    annotations: shared.Annotations,
    videos: Annotated[Path, typer.Option(help="The folder of videos.")],
    out: Annotated[Path, typer.Option(help="The folder for the runs and tables. A sweep there is resumed.")],
    policy: Policies,
    budget: Annotated[list[int] | None, typer.Option(help="Video tokens kept. Repeatable.")] = None,
    seed: Annotated[
        list[int] | None, typer.Option(help="For your own policies. Repeatable. Default: 0.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(help="Vision features are kept here. Default: OUT/features.")
    ] = None,
    cache_gb: Annotated[float, typer.Option(help="The cache's bound. 0 turns it off.")] = 10.0,
    strict: Strict = False,
    as_json: Json = False,
    tasks: shared.Tasks = None,
    limit: shared.Limit = None,
    preset: shared.Preset = None,
    subtitles: shared.Subtitles = False,
    context_seconds: shared.ContextSeconds = None,
    max_frames: shared.MaxFrames = None,
    system_prompt: shared.SystemPrompt = None,
    close_segment: shared.CloseSegment = False,
    block_tokens: shared.BlockTokens = None,
    sink_frames: shared.SinkFrames = EngineConfig.sink_frames,
    reindex: shared.Reindex = EngineConfig.reindex,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_cache: JudgeCache = None,
) -> None:
    """Run a benchmark for each policy, budget and seed, or resume that, and compare the runs."""
    from longwatch.replay._run import Choice, FeatureStore, Replay, plan_sweep, run_sweep
    from longwatch.replay._scoring import Judge

    judge = Judge(judge_url, judge_model, judge_cache)
    allow_own_modules(policy)
    options = {"journal_mb": 0} | given(context, ENGINE_FIELDS.keys() - {"policy", "budget"})
    protocol = Protocol(max_frames, system_prompt=system_prompt, close_segment=close_segment)
    config, protocol = configure(benchmark, preset, options, protocol)
    choice = Choice(subtitles, context_seconds, preset, sorted(tasks or ()), limit)
    replay = Replay(benchmark, annotations, videos, choice, None, protocol)
    replay.check_videos()
    runs = plan_sweep(config, protocol, policy, budget or [config.budget], seed or [0])
    store = FeatureStore(cache or out / "features", cache_gb) if cache_gb else None
    _compare(run_sweep(replay, runs, out, store), out, judge, strict, as_json)


def compare(
    runs: Annotated[list[Path], typer.Argument(help="Folders of runs or sweeps. The first is the baseline.")],
    out: Annotated[
        Path | None, typer.Option(help="Write CSV, Markdown, LaTeX and SVG in this folder.")
    ] = None,
    strict: Strict = False,
    as_json: Json = False,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_cache: JudgeCache = None,
) -> None:
    """Make a table of runs, with paired differences and their intervals."""
    from longwatch.replay._scoring import Judge

    _compare(runs, out, Judge(judge_url, judge_model, judge_cache), strict, as_json)


def _compare(runs: list[Path], out: Path | None, judge: "Judge", is_strict: bool, as_json: bool) -> None:
    from longwatch.replay._scoring import compare_runs, print_comparison, write_comparison

    comparison = compare_runs(runs, judge, is_strict)
    if out is not None:
        logger.info("wrote %s", ", ".join(map(str, write_comparison(comparison, out))))
    print_comparison(comparison, as_json)
