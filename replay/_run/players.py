"""A whole benchmark run: its playbacks, each result on disk before the next question."""

import contextlib
import dataclasses
import logging
import platform
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from longwatch.engine._config import EngineConfig
from longwatch.engine._errors import InputError, LongwatchError
from longwatch.replay._datasets.model import Benchmark, Playback
from longwatch.replay._datasets.protocol import Protocol
from longwatch.replay._datasets.selection import Shard
from longwatch.replay._run.asking import ask_questions, run_playback
from longwatch.replay._run.progress_bar import progress
from longwatch.replay._scoring.results import Header, Result, ResultsFile

logger = logging.getLogger(__name__)

Results = Generator[Result, None, None]
Play = Callable[[Iterable[Playback], Mapping[str, str]], Results]


@dataclass(frozen=True)
class Player:
    """Whatever answers a run's questions."""

    play: Play  # gives a result, in any order, for each question whose id has no reply yet
    config: dict[str, Any]  # all that can change an answer
    environment: dict[str, Any]


@contextlib.contextmanager
def engine_player(config: EngineConfig, protocol: Protocol) -> Iterator[Player]:
    from longwatch.engine import Engine

    with Engine(**dataclasses.asdict(config)) as engine:
        engine.warm_up()
        options = dataclasses.asdict(config) | dataclasses.asdict(protocol) | {"fps": engine.fps}
        # Shards of one run may each use another GPU.
        options["device"] = engine.device.partition(":")[0]
        yield Player(
            _in_turn(lambda playback, replies: run_playback(engine, playback, protocol, replies)),
            options,
            {"hardware": _hardware(engine.device)}
            | {name: version(name) for name in ("torch", "transformers")},
        )


@contextlib.contextmanager
def live_player(url: str, token: str | None) -> Iterator[Player]:
    from longwatch.replay._run.live import LiveViewer, connect

    with connect(url, token) as server:
        yield Player(
            _in_turn(
                lambda each, replies: ask_questions(LiveViewer(server, each), _unprefilled(each), replies)
            ),
            {"live": server.address},
            {},
        )


def replay(
    benchmark: Benchmark, player: Player, options: dict[str, Any], out: Path, shard: Shard | None
) -> Path:
    """Ask what `out` has no answer to yet, and return the file of results. `options` chose the questions."""
    environment = {"longwatch": version("longwatch"), "platform": platform.platform(), **player.environment}
    header = Header.describe(benchmark, player.config | options, environment, shard)
    with ResultsFile(out, header) as results:
        replies = {key: result.reply or "" for key, result in results.answered.items()}
        if replies:
            logger.info(
                "resuming %s: %d of %d already answered", results.path, len(replies), header.questions
            )
        failed: Counter[tuple[str, str]] = Counter()  # questions, by video and cause
        with (
            progress("questions", header.questions, len(replies)) as advance,
            contextlib.closing(player.play(benchmark.playbacks, replies)) as played,
        ):
            for result in played:
                results.append(result)
                advance()
                if result.error is not None:
                    failed[result.video, result.error] += 1
                    if failed[result.video, result.error] == 1:
                        logger.warning("question %s: %s", result.id, result.error)
    if failed and failed.total() == header.questions:
        raise LongwatchError(f"no question could be asked; {results.path} has each one's cause")
    if failed:
        logger.warning(
            "%d of %d questions could not be asked, on %d video(s); the same command tries them again",
            failed.total(),
            header.questions,
            len({video for video, _ in failed}),
        )
    return results.path


def describe(benchmark: Benchmark, *, with_videos: bool) -> dict[str, Any]:
    """What a run would do."""
    tasks = Counter(question.task for question in benchmark.questions())
    return {
        "benchmark": benchmark.name,
        "questions": tasks.total(),
        "videos": len({playback.video.name for playback in benchmark.playbacks}),
        "playbacks": len(benchmark.playbacks),
        "missing_videos": _missing_videos(benchmark) if with_videos else None,
        "tasks": dict(tasks),
    }


def _missing_videos(benchmark: Benchmark) -> list[str]:
    return sorted({playback.video.name for playback in benchmark.playbacks if playback.video.path is None})


def check_videos(benchmark: Benchmark, folder: Path) -> None:
    """Tells of missing videos before hours are spent. If all are missing, the folder is the wrong one."""
    missing = _missing_videos(benchmark)
    if missing and all(playback.video.path is None for playback in benchmark.playbacks):
        raise InputError(f"{folder} holds none of the benchmark's videos, such as {missing[0]}")
    if missing:
        logger.warning("%d video(s) not found in %s, such as %s", len(missing), folder, missing[0])


def _in_turn(play_one: Callable[[Playback, Mapping[str, str]], Results]) -> Play:
    def play(playbacks: Iterable[Playback], replies: Mapping[str, str]) -> Results:
        for playback in playbacks:
            yield from play_one(playback, replies)

    return play


def _unprefilled(playback: Playback) -> Playback:
    """The chat route can't start an answer for the model."""
    questions = tuple(dataclasses.replace(question, prefill="") for question in playback.questions)
    return dataclasses.replace(playback, questions=questions)


def _hardware(device: str) -> str:
    import torch

    if device.startswith("cuda"):
        return torch.cuda.get_device_name(device)
    return f"{device}, {platform.machine()}, {torch.get_num_threads()} threads"
