"""`longwatch.replay.run`, which is also the body of `longwatch replay`."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longwatch.engine._base import EngineConfig, InputError, check_choice
from longwatch.replay._datasets import PathLike, Protocol, configure
from longwatch.replay._run.policy_source import check_unedited
from longwatch.replay._run.replay import Choice, Place, Replay
from longwatch.replay._scoring import Judge, began_without_journal, checked_limits, score

_ENGINE_OPTIONS = tuple(field.name for field in dataclasses.fields(EngineConfig))


def run(
    benchmark: str,
    annotations: PathLike,
    videos: PathLike | None = None,
    out: PathLike | None = None,
    *,
    dry_run: bool = False,
    tasks: str | Sequence[str] | None = None,
    limit: int | None = None,
    shard: str | None = None,
    preset: str | None = None,
    subtitles: bool = False,
    context_seconds: float | None = None,
    max_frames: int | None = None,
    resend: int | None = None,
    system_prompt: str | None = None,
    close_segment: bool = False,
    seed: int | None = None,
    live: str | None = None,
    token: str | None = None,
    ray: str | None = None,
    ray_workers: int | None = None,
    time_limits: Sequence[float] | None = None,
    judge_url: str | None = None,
    judge_model: str | None = None,
    judge_cache: PathLike | None = None,
    **engine_options: Any,
) -> dict[str, Any]:
    """Run a benchmark into the folder `out`, or resume it. Returns what `longwatch replay --json` prints.

    The arguments are that command's options, and `engine_options` are the arguments of `Engine`.
    """
    # Everything that can be refused is refused before the hours of work.
    checked_limits(time_limits)
    Judge(judge_url, judge_model)
    for name in engine_options:
        check_choice("option", name, _ENGINE_OPTIONS)
    if live is not None:
        given = {"preset": preset, "max_frames": max_frames, "resend": resend, "seed": seed, "ray": ray}
        flags = {"subtitles": subtitles or None, "close_segment": close_segment or None}
        _refuse_with_live(engine_options | given | flags)
    place = Place(live, token, ray, ray_workers)
    if "model" in engine_options:
        engine_options["model"] = os.fspath(engine_options["model"])
    if out is not None and began_without_journal(Path(out)):
        engine_options.setdefault("journal_mb", 0)
    protocol = Protocol(
        max_frames, resend, system_prompt=system_prompt, close_segment=close_segment, seed=seed
    )
    config, protocol = configure(benchmark, preset, engine_options, protocol)
    names = [tasks] if isinstance(tasks, str) else sorted(tasks or ())
    choice = Choice(subtitles, context_seconds, preset, names, limit)
    planned = Replay(
        benchmark, Path(annotations), None if videos is None else Path(videos), choice, shard, protocol
    )
    if dry_run:
        return planned.describe()
    if videos is None or out is None:
        raise InputError(f"{'--out' if videos else '--videos'} is needed, except with --dry-run")
    check_unedited(config.policy)
    results = planned.run(config, place, Path(out))
    return score(
        benchmark,
        results,
        time_limits=time_limits,
        judge_url=judge_url,
        judge_model=judge_model,
        judge_cache=judge_cache,
    )


def _refuse_with_live(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if value is not None:
            flag = name.replace("_", "-")
            raise InputError(
                f"--{flag} can't go with --live, where the server samples frames and runs the model"
            )
