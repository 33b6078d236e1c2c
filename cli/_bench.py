"""`longwatch bench`."""

from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli._options import Json, allow_own_modules, engine_options, given
from longwatch.engine._base import EngineConfig, InputError

bench = typer.Typer(help="Run a built-in benchmark.")

_METHODS_HELP = "blind, resend, window, hermes, episodic, oracle or your own module:Class"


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
        bool, typer.Option(help="Also measure watches, on the first policy's streams.")
    ] = True,
    cache: Annotated[Path | None, typer.Option(help="Keep vision features here for later runs.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Write recall against age to this SVG file.")] = None,
    as_json: Json = False,
) -> None:
    """Measure what each kind of memory recalls of known events. A given --policy joins the methods."""
    from longwatch.replay._bench import RecallOptions, run_recall

    policy = given(context, ["policy"]).get("policy")
    allow_own_modules(method or ())
    options = RecallOptions(footage, background or [], method or [], frames, seed or [], watches, policy)
    run_recall(config, options, cache, plot, as_json)


@bench.command()
@engine_options()
def speed(
    config: EngineConfig,
    only: Annotated[
        str | None, typer.Option(help="Run one part: engine, attention, or the long endurance.")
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
