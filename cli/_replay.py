"""`longwatch replay`, and the options that `sweep` shares with it."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from longwatch.cli._options import ENGINE_FIELDS, Json, Token, engine_options, given
from longwatch.cli._score import Benchmark, JudgeCache, JudgeModel, JudgeUrl, TimeLimits
from longwatch.engine._base import EngineConfig
from longwatch.replay._datasets import PRESETS


def _method(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, rich_help_panel="Method")


Annotations = Annotated[Path, typer.Option(help="The publisher's file, or the folder of its files.")]
Videos = Annotated[Path | None, typer.Option(help="The folder of videos.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only count the questions.")]
Tasks = Annotated[list[str] | None, typer.Option("--task", help="Only this task. Repeatable.")]
Limit = Annotated[int | None, typer.Option(help="Only the first so many questions.")]
Preset = Annotated[str | None, _method(f"A paper's protocol: {', '.join(PRESETS)}.")]
Subtitles = Annotated[bool, _method("Add the benchmark's subtitles.", "--subtitles")]
ContextSeconds = Annotated[float | None, _method("Show a question only this much before it.")]
MaxFrames = Annotated[int | None, _method("Show a question at most this many, spread evenly.")]
BlockTokens = Annotated[int | None, _method("Tokens in a block. Default: 16 frames.")]
SinkFrames = Annotated[int, _method("Frames in PEVLM's sink.")]
Reindex = Annotated[str, _method("When to re-index positions: lazy or eager.")]
SystemPrompt = Annotated[str | None, _method("Instructions that go before every question.")]
CloseSegment = Annotated[
    bool, _method("Evict before each question, so that it sees only the budget.", "--close-segment")
]


@engine_options()
def replay(
    context: typer.Context,
    benchmark: Benchmark,
    annotations: Annotations,
    videos: Videos = None,
    out: Annotated[Path | None, typer.Option(help="The folder for results. A run there is resumed.")] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    tasks: Tasks = None,
    limit: Limit = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Only the I-th of N parts.")] = None,
    live: Annotated[str | None, typer.Option(metavar="URL", help="Play to this running server.")] = None,
    token: Token = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    ray_workers: Annotated[int | None, typer.Option(help="Engines on Ray. Default: one a GPU.")] = None,
    time_limits: TimeLimits = None,
    preset: Preset = None,
    subtitles: Subtitles = False,
    context_seconds: ContextSeconds = None,
    max_frames: MaxFrames = None,
    resend: Annotated[int | None, _method("No memory: encode this many newest frames each time.")] = None,
    system_prompt: SystemPrompt = None,
    close_segment: CloseSegment = False,
    seed: Annotated[int | None, _method("Seeds the random numbers that your own policy draws.")] = None,
    block_tokens: BlockTokens = None,
    sink_frames: SinkFrames = EngineConfig.sink_frames,
    reindex: Reindex = EngineConfig.reindex,
    ape_temperature: Annotated[float, _method("APE's T.")] = EngineConfig.ape_temperature,
    ape_scale: Annotated[float, _method("APE's S.")] = EngineConfig.ape_scale,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_cache: JudgeCache = None,
) -> None:
    """Run a benchmark, or resume it, and score it."""
    from longwatch.replay._run import run
    from longwatch.replay._scoring import print_score

    figures = run(
        benchmark, annotations, videos, out, dry_run=dry_run, tasks=tasks, limit=limit, shard=shard,
        preset=preset, subtitles=subtitles, context_seconds=context_seconds, max_frames=max_frames,
        resend=resend, system_prompt=system_prompt, close_segment=close_segment, seed=seed,
        live=live, token=token, ray=ray, ray_workers=ray_workers, time_limits=time_limits,
        judge_url=judge_url, judge_model=judge_model, judge_cache=judge_cache,
        # Variables may be meant for a server on this machine, so --live doesn't refuse them.
        **given(context, ENGINE_FIELDS, by_flag=live is not None),
    )  # fmt: skip
    (print_plan if dry_run else print_score)(figures, as_json)


def print_plan(plan: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(plan, indent=2))
        return
    print("{benchmark}: {questions} questions on {videos} videos, in {playbacks} playbacks".format_map(plan))
    for task, count in plan["tasks"].items():
        print(f"{count:7}  {task}")
    for name in plan["missing_videos"] or ():
        print(f"missing: {name}")
