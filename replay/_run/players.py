"""What answers a run's questions: an engine in this process, or a running server."""

import contextlib
import dataclasses
import platform
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from longwatch.engine._base import EngineConfig
from longwatch.replay._datasets import Playback, Protocol
from longwatch.replay._run.asking import ask_questions, run_playback
from longwatch.replay._run.process_memory import watching_peak
from longwatch.replay._scoring import Result

_LIBRARIES = ("torch", "transformers")

Results = Generator[Result, None, None]


@dataclass(frozen=True)
class Player:
    # Gives a result, in any order, for each question whose id has no reply yet.
    play: Callable[[Iterable[Playback], Mapping[str, str]], Results]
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
        with engine.open_stream() as stream:
            if not stream.journal.is_on:  # also where its index is missing
                options["journal_mb"] = 0
        environment = {"hardware": _hardware(engine.device)} | {name: version(name) for name in _LIBRARIES}

        def play(playbacks: Iterable[Playback], replies: Mapping[str, str]) -> Results:
            for playback in playbacks:
                with contextlib.closing(run_playback(engine, playback, protocol, replies)) as results:
                    for result in results:
                        yield (
                            result
                            if result.error
                            else result.model_copy(update={"peak_process_bytes": peak()})
                        )

        with watching_peak() as peak:
            yield Player(play, options, environment)


@contextlib.contextmanager
def live_player(url: str, token: str | None) -> Iterator[Player]:
    from longwatch.replay._run.live import LiveViewer, connect

    def play(playbacks: Iterable[Playback], replies: Mapping[str, str]) -> Results:
        for playback in playbacks:
            yield from ask_questions(LiveViewer(server, playback), _unprefilled(playback), replies)

    with connect(url, token) as server:
        yield Player(play, {"live": server.address}, {})


def _unprefilled(playback: Playback) -> Playback:
    """The chat route can't start an answer for the model."""
    questions = tuple(dataclasses.replace(question, prefill="") for question in playback.questions)
    return dataclasses.replace(playback, questions=questions)


def _hardware(device: str) -> str:
    import torch

    if device.startswith("cuda"):
        return torch.cuda.get_device_name(device)
    return f"{device}, {platform.machine()}, {torch.get_num_threads()} threads"
