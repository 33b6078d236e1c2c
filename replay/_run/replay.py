"""A whole benchmark run: its playbacks, each result on disk before the next question."""

import contextlib
import logging
import platform
from collections import Counter
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from longwatch.engine._base import EngineConfig, InputError, LongwatchError
from longwatch.replay._datasets import Protocol, load_benchmark, parse_shard, select
from longwatch.replay._run.players import Player, engine_player, live_player
from longwatch.replay._run.progress_bar import progress
from longwatch.replay._run.workers import ray_player
from longwatch.replay._scoring import Header, ResultsFile

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    """Which questions are asked, and of what. Results record it, and a resumed run must match."""

    subtitles: bool
    context_seconds: float | None
    preset: str | None
    tasks: list[str]
    limit: int | None


@dataclass(frozen=True)
class Place:
    """Where questions are answered: by a running server, on a Ray cluster, or else in this process."""

    live: str | None
    token: str | None
    ray: str | None
    ray_workers: int | None

    def __post_init__(self) -> None:
        if self.ray_workers is not None and self.ray is None:
            raise InputError("--ray-workers needs --ray")


class Replay:
    """Making one reads the annotations, and loads no model."""

    def __init__(
        self,
        name: str,
        annotations: Path,
        videos: Path | None,
        choice: Choice,
        shard: str | None,
        protocol: Protocol,
    ) -> None:
        self._videos, self._choice, self._protocol = videos, choice, protocol
        self._shard = None if shard is None else parse_shard(shard)
        self._whole = load_benchmark(
            name, annotations, videos, choice.subtitles, choice.context_seconds, protocol.as_hermes
        )
        self._chosen = select(self._whole, choice.tasks, choice.limit, self._shard)
        for note in self._whole.notes:
            logger.warning("%s", note)

    def describe(self) -> dict[str, Any]:
        """What `run` would do."""
        chosen = self._chosen
        tasks = Counter(question.task for question in chosen.questions())
        return {
            "benchmark": chosen.name,
            "questions": tasks.total(),
            "videos": len({playback.video.name for playback in chosen.playbacks}),
            "playbacks": len(chosen.playbacks),
            "missing_videos": chosen.missing_videos() if self._videos else None,
            "tasks": dict(tasks),
        }

    def run(self, config: EngineConfig, place: Place, out: Path) -> Path:
        """Ask what `out` has no answer to yet, and return the file of results."""
        self.check_videos()
        if place.live is not None:
            playing = live_player(place.live, place.token, self._protocol.system_prompt)
        elif place.ray is not None:
            playing = ray_player(
                config, self._protocol, place.ray, place.ray_workers, len(self._chosen.playbacks)
            )
        else:
            playing = engine_player(config, self._protocol)
        with playing as player:
            return self.play(player, out)

    def play(self, player: Player, out: Path, must_answer: bool = True) -> Path:
        """With `must_answer`, a run in which no question could be asked is an error."""
        with contextlib.closing(self.open_results(player, out)) as results:
            total = len(list(self._chosen.questions()))
            self._ask_the_rest(player, results, total)
        if must_answer and total and not results.answered:
            raise LongwatchError(f"no question could be asked; {results.path} has each one's cause")
        return results.path

    def open_results(self, player: Player, out: Path) -> ResultsFile:
        """Refuses a folder that holds another run."""
        environment = {"longwatch": version("longwatch"), "platform": platform.platform()}
        options = player.config | asdict(self._choice)
        return ResultsFile(
            out, Header.describe(self._chosen, options, environment | player.environment, self._shard)
        )

    def check_videos(self) -> None:
        """Tells of missing videos before hours are spent. If all are missing, the folder is the wrong one."""
        missing, folder = self._whole.missing_videos(), self._videos
        if missing and all(playback.video.path is None for playback in self._whole.playbacks):
            raise InputError(f"{folder} holds none of the benchmark's videos, such as {missing[0]}")
        if missing:
            logger.warning("%d video(s) not found in %s, such as %s", len(missing), folder, missing[0])

    def _ask_the_rest(self, player: Player, results: ResultsFile, total: int) -> None:
        replies = {key: result.reply or "" for key, result in results.answered.items()}
        if replies:
            logger.info("resuming %s: %d of %d already answered", results.path, len(replies), total)
        failed: Counter[tuple[str, str]] = Counter()  # questions, by video and cause
        with (
            progress("questions", total, len(replies)) as advance,
            contextlib.closing(player.play(self._chosen.playbacks, replies)) as played,
        ):
            for result in played:
                results.append(result)
                advance()
                if result.error is not None:
                    failed[result.video, result.error] += 1
                    if failed[result.video, result.error] == 1:
                        logger.warning("question %s: %s", result.id, result.error)
        if failed and results.answered:
            logger.warning(
                "%d of %d questions could not be asked, on %d video(s); the same command tries them again",
                failed.total(),
                total,
                len({video for video, _ in failed}),
            )
