"""`longwatch replay`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from longwatch.cli._options import ENGINE_FIELDS, Json, Token, engine_options, given
from longwatch.cli._score import Benchmark, JudgeCache, JudgeModel, JudgeUrl, TimeLimits
from longwatch.engine._base import EngineConfig, InputError
from longwatch.replay._datasets import PRESETS, configure

_NOT_LIVE = [*ENGINE_FIELDS, "preset", "max_frames", "resend", "subtitles", "ray"]


def _method(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, rich_help_panel="Method")


@engine_options()
def replay(
    context: typer.Context,
    benchmark: Benchmark,
    annotations: Annotated[Path, typer.Option(help="The publisher's file, or the folder of its files.")],
    videos: Annotated[Path | None, typer.Option(help="The folder of videos.")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder for results. A run there is resumed.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the questions.")] = False,
    as_json: Json = False,
    tasks: Annotated[list[str] | None, typer.Option("--task", help="Only this task. Repeatable.")] = None,
    limit: Annotated[int | None, typer.Option(help="Only the first so many questions.")] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Only the I-th of N parts.")] = None,
    live: Annotated[str | None, typer.Option(metavar="URL", help="Play to this running server.")] = None,
    token: Token = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    ray_workers: Annotated[int | None, typer.Option(help="Engines on Ray. Default: one a GPU.")] = None,
    time_limits: TimeLimits = None,
    preset: Annotated[str | None, _method(f"A paper's protocol: {', '.join(PRESETS)}.")] = None,
    subtitles: Annotated[bool, _method("Add the benchmark's subtitles.", "--subtitles")] = False,
    context_seconds: Annotated[float | None, _method("Show a question only this much before it.")] = None,
    max_frames: Annotated[int | None, _method("Show a question at most this many, spread evenly.")] = None,
    resend: Annotated[int | None, _method("No memory: encode this many newest frames each time.")] = None,
    block_tokens: Annotated[int | None, _method("Tokens in a block. Default: 16 frames.")] = None,
    sink_frames: Annotated[int, _method("Frames in PEVLM's sink.")] = EngineConfig.sink_frames,
    reindex: Annotated[str, _method("When to re-index positions: lazy or eager.")] = EngineConfig.reindex,
    ape_temperature: Annotated[float, _method("APE's T.")] = EngineConfig.ape_temperature,
    ape_scale: Annotated[float, _method("APE's S.")] = EngineConfig.ape_scale,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_cache: JudgeCache = None,
) -> None:
    """Run a benchmark, or resume it, and score it."""
    from longwatch.replay._run import Choice, Place, Replay
    from longwatch.replay._scoring import (
        Judge,
        began_without_journal,
        checked_limits,
        print_score,
        score_files,
    )

    # Everything that can be refused is refused before the hours of work.
    limits, judge = checked_limits(time_limits), Judge(judge_url, judge_model, judge_cache)
    if live is not None and (refused := given(context, _NOT_LIVE, by_flag=True)):
        flag = next(iter(refused)).replace("_", "-")
        raise InputError(f"--{flag} can't go with --live, where the server samples frames and runs the model")
    place = Place(live, token, ray, ray_workers)
    options = given(context, ENGINE_FIELDS)
    if out is not None and began_without_journal(out):
        options.setdefault("journal_mb", 0)
    config, protocol = configure(benchmark, preset, options, max_frames, resend)
    choice = Choice(subtitles, context_seconds, preset, sorted(tasks or ()), limit)
    planned = Replay(benchmark, annotations, videos, choice, shard, protocol)
    if dry_run:
        _print_plan(planned.describe(), as_json)
    elif videos is None or out is None:
        raise InputError(f"{'--out' if videos else '--videos'} is needed, except with --dry-run")
    else:
        results = planned.run(config, place, out)
        print_score(score_files(benchmark, [results], judge, limits), as_json)


def _print_plan(plan: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(plan, indent=2))
        return
    print("{benchmark}: {questions} questions on {videos} videos, in {playbacks} playbacks".format_map(plan))
    for task, count in plan["tasks"].items():
        print(f"{count:7}  {task}")
    for name in plan["missing_videos"] or ():
        print(f"missing: {name}")
