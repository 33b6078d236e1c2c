"""`longwatch bench`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli._options import Json, allow_own_modules, engine_options, given
from longwatch.engine._base import DEFAULT_BUDGET, EngineConfig, InputError

bench = typer.Typer(help="Run a built-in benchmark.")

_METHODS_HELP = "blind, resend, window, hermes, episodic, journal, oracle or your own module:Class"
_STORY_OPTIONS = ("background", "watches", "cache", "plot")
_NOT_WITH = {
    "videos": (*_STORY_OPTIONS, "frames", "seed", "footage", "day"),
    "day": (*_STORY_OPTIONS, "method", "policy"),
}


@bench.command()
@engine_options(budget=1024)
def recall(
    config: EngineConfig,
    context: typer.Context,
    frames: Annotated[int, typer.Option(help="The length of each stream, at one frame a second.")] = 160,
    seed: Annotated[list[int] | None, typer.Option(help="Repeat it for more streams. Default: 0.")] = None,
    background: Annotated[list[str] | None, typer.Option(help="fixed, moving or cuts. Default: all.")] = None,
    method: Annotated[list[str] | None, typer.Option(help=f"{_METHODS_HELP}. Default: all built in.")] = None,
    footage: Annotated[str, typer.Option(help="report, or tune while you develop a policy.")] = "report",
    watches: Annotated[
        bool, typer.Option(help="Also measure watches, on the journal's streams or else the first policy's.")
    ] = True,
    cache: Annotated[Path | None, typer.Option(help="Keep vision features here for later runs.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Write recall against age to this SVG file.")] = None,
    videos: Annotated[Path | None, typer.Option(help="Ask about the real videos in this folder.")] = None,
    questions: Annotated[
        Path | None, typer.Option(help="With --videos: the questions, as JSON Lines.")
    ] = None,
    day: Annotated[bool, typer.Option("--day", help="Search a simulated day, or --frames seconds.")] = False,
    as_json: Json = False,
) -> None:
    """Measure what each kind of memory recalls of known events. A given --policy joins the methods."""
    if (videos is None) != (questions is None):
        raise InputError("--videos and --questions go together")
    if part := "videos" if videos else "day" if day else None:
        if refused := given(context, _NOT_WITH[part], by_flag=True):
            raise InputError(f"--{next(iter(refused))} can't go with --{part}")
        if not given(context, ["budget"]):  # the small one is for stories, which must overflow it
            config = dataclasses.replace(config, budget=DEFAULT_BUDGET)
    if day and len(seed or ()) > 1:
        raise InputError("--day takes one --seed")

    from longwatch.replay._bench import RecallOptions, run_day, run_recall, run_videos

    policy = given(context, ["policy"]).get("policy")
    allow_own_modules(method or ())
    if videos and questions:
        run_videos(config, videos, questions, [*(method or ["journal"]), *filter(None, [policy])], as_json)
    elif day:
        run_day(config, footage, given(context, ["frames"]).get("frames"), seed[0] if seed else 0, as_json)
    else:
        options = RecallOptions(
            footage,
            background or [],
            method or [],
            frames,
            seed or [],
            watches,
            policy,
            config.journal_mb > 0,
        )
        run_recall(config, options, cache, plot, as_json)


@bench.command()
@engine_options()
def watches(
    config: EngineConfig,
    videos: Annotated[Path, typer.Option(help="The folder of the videos.")],
    labels: Annotated[Path, typer.Option(help="The watches and their true visits, as JSON Lines.")],
    hold: Annotated[int, typer.Option(help="Seconds for which each video's last frame is held.")] = 300,
    model_every: Annotated[
        int, typer.Option(help="Act as a slow machine, whose model takes one frame in so many.")
    ] = 1,
    as_json: Json = False,
) -> None:
    """Count the visits that watches catch in real videos, and their false alarms."""
    from longwatch.replay._bench import run_vigil

    run_vigil(config, videos, labels, hold, model_every, as_json)


@bench.command()
@engine_options()
def speed(
    config: EngineConfig,
    only: Annotated[
        str | None, typer.Option(help="Run one part: engine, attention, journal, or the long endurance.")
    ] = None,
    video: Annotated[Path | None, typer.Option(help="Fixed-camera footage. Default: a bundled clip.")] = None,
    llama_cpp: Annotated[
        Path | None, typer.Option(help="Also time llama.cpp: the folder of its programs.")
    ] = None,
    gguf: Annotated[Path | None, typer.Option(help="The model's text weights, for llama.cpp.")] = None,
    mmproj: Annotated[Path | None, typer.Option(help="Its vision weights, for llama.cpp.")] = None,
    random_weights: Annotated[
        bool,
        typer.Option(
            "--random-weights", help="In place of --model, LLaVA-OneVision-7B's shape with no download."
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Time Longwatch beside stock transformers, resending frames, and this machine's limits."""
    from longwatch.replay._bench import LlamaCpp, SpeedOptions, run_speed

    rival = LlamaCpp(llama_cpp, gguf, mmproj) if llama_cpp and gguf and mmproj else None
    if rival is None and (llama_cpp or gguf or mmproj):
        raise InputError("--llama-cpp, --gguf and --mmproj go together")
    run_speed(config, SpeedOptions(only or None, video, rival, random_weights), as_json)
