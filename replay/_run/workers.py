"""A run spread over a Ray cluster. Each worker takes the next playback; only the driver writes results."""

import contextlib
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

from longwatch.engine._base import EngineConfig, LongwatchError
from longwatch.replay._cluster import cluster_machines, connect, for_workers, plan_workers
from longwatch.replay._datasets import Playback, Protocol
from longwatch.replay._run.players import Player, Results, engine_player
from longwatch.replay._scoring import Result

logger = logging.getLogger(__name__)

MOST_DEATHS = 3  # in a row, on one playback or while loading: a cause that no further worker would survive
_WAITING_LOG_SECONDS = 60

Description = tuple[dict[str, Any], dict[str, Any]]  # a player's config and environment


class ReplayWorker:
    """The actor. It asks one question a call, so a result is on disk before its next is asked."""

    def load(self, config: EngineConfig, protocol: Protocol) -> Description:
        self._opened = contextlib.ExitStack()
        self._player = self._opened.enter_context(engine_player(config, protocol))
        return self._player.config, self._player.environment

    def begin(self, playback: Playback, replies: Mapping[str, str]) -> Result | None:
        self._results = self._player.play([playback], replies)
        return self.advance()

    def advance(self) -> Result | None:
        return next(self._results, None)


@dataclass
class _Job:
    playback: Playback
    replies: dict[str, str]  # from which another worker rebuilds the history and the memory
    reported: set[str] = field(default_factory=set)  # questions with a result, failures included
    num_deaths: int = 0


@dataclass
class _Seat:
    """One worker's place in the cluster, which a new actor takes when it dies."""

    actor: Any
    job: _Job | None = None
    num_failed_loads: int = 0


@contextlib.contextmanager
def ray_player(
    config: EngineConfig, protocol: Protocol, address: str, count: int | None, num_playbacks: int
) -> Iterator[Player]:
    with connect(address):
        plan = plan_workers(cluster_machines(), config.device, count)
        count = max(min(plan.count, num_playbacks), 1)
        logger.info("starting %d worker(s), each with %d core(s) and %g GPU", count, plan.cores, plan.gpus)
        pool = _Pool(lambda: plan.start(ReplayWorker), count, for_workers(config), protocol)
        options, environment = pool.describe()
        # With the model as the user named it, a run resumes with or without Ray.
        options |= {"model": config.model}
        yield Player(pool.play, options, environment | {"ray": version("ray"), "workers": count})


class _Pool:
    def __init__(
        self, start: Callable[[], Any], count: int, config: EngineConfig, protocol: Protocol
    ) -> None:
        self._start, self._config, self._protocol = start, config, protocol
        self._calls: dict[Any, _Seat] = {}  # a seat has one call under way, or is idle
        self._idle: list[_Seat] = []
        self._waiting: deque[_Job] = deque()
        self._description: Description | None = None
        for _ in range(count):
            self._load(num_failed_loads=0)

    def describe(self) -> Description:
        """Waits for the first worker only: the others may be queued behind somebody else's job."""
        while self._description is None:
            self._take_reply()
        return self._description

    def play(self, playbacks: Iterable[Playback], replies: Mapping[str, str]) -> Results:
        for playback in playbacks:
            known = {each.id: replies[each.id] for each in playback.questions if each.id in replies}
            if len(known) < len(playback.questions):
                self._waiting.append(_Job(_with_whole_paths(playback), known, set(known)))
        while self._waiting or any(seat.job for seat in self._calls.values()):
            while self._waiting and self._idle:
                seat = self._idle.pop()
                seat.job = job = self._waiting.popleft()
                self._calls[seat.actor.begin.remote(job.playback, job.replies)] = seat
            results, playing = self._take_reply()
            yield from results
            if playing:
                self._calls[playing.actor.advance.remote()] = playing

    def _load(self, num_failed_loads: int) -> None:
        seat = _Seat(self._start(), num_failed_loads=num_failed_loads)
        self._calls[seat.actor.load.remote(self._config, self._protocol)] = seat

    def _take_reply(self) -> tuple[list[Result], _Seat | None]:
        """The new results of the next call to end, and its seat if that has more of its playback to do."""
        import ray

        while not (ended := ray.wait(list(self._calls), timeout=_WAITING_LOG_SECONDS)[0]):
            if not any(seat.job for seat in self._calls.values()):
                logger.info("no worker is ready yet: each is loading the model or waiting for room on Ray")
        seat = self._calls.pop(ended[0])
        try:
            reply = ray.get(ended[0])
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, LongwatchError):
                raise error.cause from None
            raise
        except ray.exceptions.RayError as error:
            ray.kill(seat.actor)  # one that is only unreachable would keep its GPU
            return self._replace(seat, str(error).strip().rpartition("\n")[2]), None
        if seat.job is None or reply is None:
            self._description = self._description or reply
            seat.job = None
            self._idle.append(seat)
            return [], None
        job = seat.job
        if reply.id in job.reported:  # it failed under a worker that has died since
            return [], seat
        job.reported.add(reply.id)
        job.num_deaths = 0
        if reply.reply is not None:
            job.replies[reply.id] = reply.reply
        return [reply], seat

    def _replace(self, seat: _Seat, cause: str) -> list[Result]:
        if (job := seat.job) is None:
            logger.warning("a worker died while loading the model: %s", cause)
            if seat.num_failed_loads + 1 < MOST_DEATHS:
                self._load(seat.num_failed_loads + 1)
            elif not self._calls and not self._idle:
                raise LongwatchError(f"no Ray worker could load the model: {cause}")
            return []
        logger.warning("a worker died on %s: %s", job.playback.video.name, cause)
        self._load(num_failed_loads=0)
        job.num_deaths += 1
        if job.num_deaths < MOST_DEATHS:
            self._waiting.appendleft(job)
            return []
        error = f"{MOST_DEATHS} workers in a row died on this video"
        left = (question for question in job.playback.questions if question.id not in job.reported)
        return [Result.of(job.playback, question, error=error) for question in left]


def _with_whole_paths(playback: Playback) -> Playback:
    """Workers run in another directory."""
    video = playback.video
    images = tuple(image.absolute() for image in video.images)
    return replace(playback, video=replace(video, path=video.path and video.path.absolute(), images=images))
