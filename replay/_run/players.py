"""What answers a run's questions: an engine in this process, or a running server."""

import contextlib
import dataclasses
import platform
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from longwatch.engine._base import EngineConfig, InputError
from longwatch.replay._datasets import Playback, Protocol
from longwatch.replay._run.asking import ask_questions, run_playback
from longwatch.replay._run.policy_source import policy_digest
from longwatch.replay._run.process_memory import watching_peak
from longwatch.replay._scoring import Result

if TYPE_CHECKING:
    from longwatch.engine import Engine
    from longwatch.replay._run.feature_cache import FeatureCache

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
    with warm_engine(config) as engine, player_on(engine, config, protocol) as player:
        yield player


@contextlib.contextmanager
def warm_engine(config: EngineConfig) -> Iterator["Engine"]:
    from longwatch.engine import Engine

    with Engine(**dataclasses.asdict(config)) as engine:
        engine.warm_up()
        yield engine


@contextlib.contextmanager
def player_on(
    engine: "Engine", config: EngineConfig, protocol: Protocol, cache: "FeatureCache | None" = None
) -> Iterator[Player]:
    """`config` may differ from the engine's in its policy and budget."""
    import torch

    options = dataclasses.asdict(config) | dataclasses.asdict(protocol) | {"fps": engine.fps}
    options["policy_digest"] = policy_digest(config.policy)
    # Shards of one run may each use another GPU.
    options["device"] = engine.device.partition(":")[0]
    _check_system_prompt(engine, protocol.system_prompt)
    environment: dict[str, Any] = {
        "hardware": _hardware(engine.device),
        "weights": engine._loaded().fingerprint[:16],
    }
    environment |= {name: version(name) for name in _LIBRARIES}
    with engine.open_stream(policy=config.policy, budget=config.budget) as stream:
        environment["has_budget"] = stream.policy.is_bounded
        if not stream.journal.is_on:  # also where its index is missing
            options["journal_mb"] = 0

    def play(playbacks: Iterable[Playback], replies: Mapping[str, str]) -> Results:
        for playback in playbacks:
            results = run_playback(engine, playback, protocol, replies, config, cache)
            with contextlib.closing(results):
                for result in results:
                    yield result if result.error else result.model_copy(update={"peak_process_bytes": peak()})

    if options["device"] == "cuda":  # or an earlier run's peak would count
        torch.cuda.reset_peak_memory_stats(engine.device)
    with watching_peak() as peak:
        yield Player(play, options, environment)


def _check_system_prompt(engine: "Engine", text: str | None) -> None:
    """The engine would read only its start, and the results would record all of it."""
    from longwatch.engine._reading import Question

    if text is not None:
        question = Question("?", 1, (), "", False, instructions=text)
        if text.strip() not in (read := question.instructed(engine._loaded().backbone, "")):
            fitting = len(read.strip())
            raise InputError(f"--system-prompt is too long: the model reads its first {fitting} characters")


@contextlib.contextmanager
def live_player(url: str, token: str | None, system_prompt: str | None) -> Iterator[Player]:
    from longwatch.replay._run.live import LiveViewer, connect

    def play(playbacks: Iterable[Playback], replies: Mapping[str, str]) -> Results:
        for playback in playbacks:
            viewer = LiveViewer(server, playback, system_prompt)
            yield from ask_questions(viewer, _unprefilled(playback), replies)

    with connect(url, token) as server:
        instructed = {"system_prompt": system_prompt} if system_prompt else {}
        yield Player(play, {"live": server.address} | instructed, {})


def _unprefilled(playback: Playback) -> Playback:
    """The chat route can't start an answer for the model."""
    questions = tuple(dataclasses.replace(question, prefill="") for question in playback.questions)
    return dataclasses.replace(playback, questions=questions)


def _hardware(device: str) -> str:
    import torch

    if device.startswith("cuda"):
        return torch.cuda.get_device_name(device)
    return f"{device}, {platform.machine()}, {torch.get_num_threads()} threads"
