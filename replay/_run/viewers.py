"""The two ways in which the engine watches a playback: with a memory, or by resending the newest frames."""

import hashlib
import itertools
import math
import random
import time
import typing
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from longwatch.engine._base import EngineConfig, Exchange, Frame
from longwatch.replay._datasets import Playback, Protocol
from longwatch.replay._media import TIME_TOLERANCE
from longwatch.replay._run.frames import Event, Sampling, Text, Timeline, playback_end, uniform_sampling

if TYPE_CHECKING:
    from longwatch.engine import Engine, Stream
    from longwatch.replay._run.feature_cache import FeatureCache

Outcome = dict[str, Any]  # `reply` and the measurements, named as in `Result`


@dataclass(frozen=True)
class Query:
    prompt: str
    max_tokens: int
    prefill: str = ""
    history: Sequence[Exchange] = ()
    remember: bool = False


class Viewer(typing.Protocol):
    def watch_until(self, seconds: float) -> None:
        """Take in the playback up to this time, which never falls. Infinity means all of it."""

    def ask(self, query: Query) -> Outcome: ...

    def close(self) -> None: ...


class _EngineViewer:
    def __init__(
        self,
        engine: "Engine",
        playback: Playback,
        protocol: Protocol,
        config: EngineConfig,
        cache: "FeatureCache | None",
    ) -> None:
        """`config` may differ from the engine's in its policy and budget."""
        self._engine = engine
        self._config = config
        self._cache = cache
        self._playback = playback
        self._protocol = protocol
        self._end: float | None = None
        self._sampling: Sampling | None = None
        self._opened = ExitStack()

    def watch_until(self, seconds: float) -> None:
        if self._protocol.as_hermes:
            seconds -= 2 * TIME_TOLERANCE  # leaves out a frame at the question's own time
        seconds = max(seconds, self._playback.start)
        sampling = self._sampling_for(seconds)
        if sampling != self._sampling:  # only `max_frames` makes this happen twice
            self._opened.close()
            self._sampling, self._timeline = sampling, Timeline(self._playback, sampling)
            self._opened.callback(self._timeline.close)
            self._begin()
        self._take(seconds)

    def close(self) -> None:
        self._opened.close()

    def _begin(self) -> None:
        raise NotImplementedError

    def _take(self, seconds: float) -> None:
        raise NotImplementedError

    def _open_stream(self) -> "Stream":
        if self._protocol.seed is not None:  # for each stream, so that shards and resumed runs draw the same
            _seed_generators(repr((self._protocol.seed, self._playback.video.name, self._playback.start)))
        return self._engine.open_stream(policy=self._config.policy, budget=self._config.budget)

    def _sampling_for(self, seconds: float) -> Sampling:
        start, max_frames = self._playback.start, self._protocol.max_frames
        if max_frames is None:
            return Sampling(start, self._engine.fps)
        if self._end is None:
            self._end = playback_end(self._playback)
        return uniform_sampling(start, self._end, seconds, self._engine.fps, max_frames)

    def _answer(self, stream: "Stream", query: Query) -> Outcome:
        answered_before, asked_at = stream.stage_seconds.get("answer", 0.0), time.perf_counter()
        answer = stream.ask(
            query.prompt,
            max_tokens=query.max_tokens,
            history=query.history,
            prefill=query.prefill,
            remember=query.remember,
            instructions=self._protocol.system_prompt or "",
        )
        answer_seconds, stages = time.perf_counter() - asked_at, stream.stage_seconds
        return {
            "reply": answer.text,
            "scope": answer.scope,
            "ttft": answer.ttft,
            "tpot": answer.tpot,
            "answer_seconds": answer_seconds,
            "stage_seconds": {**stages, "answer": stages["answer"] - answered_before},
            "prompt_tokens": answer.prompt_tokens,
            "output_tokens": answer.output_tokens,
            "frames_seen": stream.frames_ingested,
            "seen_until": answer.seen_until,
            "memory_tokens": stream.memory_tokens,
            "kv_bytes": stream.kv_bytes,
            "peak_gpu_bytes": sum(gpu.peak_bytes for gpu in self._engine.stats().gpus) or None,
        }


class MemoryViewer(_EngineViewer):
    """One stream takes each frame once, as on the live server."""

    def ask(self, query: Query) -> Outcome:
        cached = {"cached_frames": self._cache_use.num_frames} if self._cache_use else {}
        return self._answer(self._stream, query) | {"ingest_seconds": self._ingest_seconds} | cached

    def _begin(self) -> None:
        self._stream = self._opened.enter_context(self._open_stream())
        self._cache_use = self._cache.attach(self._stream, self._frames_again) if self._cache else None
        self._ingest_seconds = 0.0

    def _frames_again(self) -> Iterator[Frame]:
        assert self._sampling is not None
        with closing(Timeline(self._playback, self._sampling)) as timeline:
            yield from (event for event in timeline.until(math.inf) if isinstance(event, Frame))

    def _take(self, seconds: float) -> None:
        began = time.perf_counter()
        _feed(self._stream, self._timeline.until(seconds))
        if self._protocol.as_hermes or self._protocol.close_segment:
            self._stream.close_segment()
        self._ingest_seconds += time.perf_counter() - began


class ResendViewer(_EngineViewer):
    """Keeps only pixels. Encoding them is a part of each question, so it counts in the question's times."""

    def ask(self, query: Query) -> Outcome:
        began = time.perf_counter()
        with self._open_stream() as stream:
            _feed(stream, itertools.chain.from_iterable(self._newest))
            encoding_seconds = time.perf_counter() - began
            outcome = self._answer(stream, query)
        for name in ("ttft", "answer_seconds"):
            outcome[name] += encoding_seconds
        return outcome | {"ingest_seconds": 0.0}

    def _begin(self) -> None:
        self._newest: deque[list[Event]] = deque(maxlen=self._protocol.resend)  # a frame, then its subtitles

    def _take(self, seconds: float) -> None:
        for event in self._timeline.until(seconds):
            if isinstance(event, Frame):
                self._newest.append([event])
            elif self._newest:
                self._newest[-1].append(event)


def _seed_generators(text: str) -> None:
    import torch

    number = int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
    random.seed(number)
    np.random.seed(number)
    torch.manual_seed(number)


def _feed(stream: "Stream", events: Iterator[Event]) -> None:
    """Consecutive frames go in together, so that the engine can batch them."""
    for kind, run in itertools.groupby(events, type):
        if kind is Frame:
            stream.add_frames(event for event in run if isinstance(event, Frame))
        else:
            for text, seconds in (event for event in run if isinstance(event, Text)):
                stream.add_text(text, seconds)
