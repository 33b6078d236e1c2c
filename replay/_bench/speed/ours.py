"""Longwatch as a live user gets it: frame by frame, with a full memory."""

import itertools
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from longwatch.engine import Engine, InputError, Stream
from longwatch.engine._base import SEGMENT_FRAMES, Pixels
from longwatch.replay._bench.speed.timing import Figures, median

# 20 tokens with SmolVLM2's markup.
QUESTION = "Describe in detail what the people in this video did and where."
ANSWER_TOKENS = 16
REPEATS = 3  # in a turn
ANSWERS_AT_ONCE = 4
BUSY_QUESTIONS = 20
MAX_FILL_FRAMES = 2000
RESEND_FRAMES = 4


def looped(video: Path | None, fps: float) -> Iterator[Pixels]:
    """With no video it is noise, which needs no PyAV."""
    if video is None:
        yield from ever_changing()
        return
    from longwatch.replay._media import read_frames

    while True:
        yield from (frame.rgb for frame in read_frames(video, fps))


def ever_changing() -> Iterator[Pixels]:
    rng = np.random.default_rng(0)
    while True:
        yield rng.integers(0, 256, (480, 640, 3), np.uint8)


class Ours:
    """One stream, whose memory is filled first."""

    def __init__(self, engine: Engine, stream: Stream, video: Path | None) -> None:
        self._engine, self._stream = engine, stream
        self._fixed, self._changing = looped(video, engine.fps), ever_changing()
        timed_ingest(stream, self._fixed, 1)
        self._frame_tokens = stream.memory_tokens
        while stream.memory_tokens < stream.budget:
            timed_ingest(stream, self._fixed, 1)
            if stream.frames_ingested > MAX_FILL_FRAMES:
                raise InputError(f"{video} changes too little to fill the memory")

    def sizes(self) -> dict[str, float]:
        """The process's memory is read after each kind of work, so ask before another model is loaded."""
        stream = self._stream
        stream.close_segment()
        answer = stream.ask(QUESTION, ANSWER_TOKENS, remember=False, scope="memory")
        sizes = {
            "memory_tokens": stream.memory_tokens,
            "question_tokens": answer.prompt_tokens,
            "frame_tokens": self._frame_tokens,
            "kv_bytes": stream.kv_bytes,
        }
        return sizes | {
            "ttft_p95_while_ingesting": _ttft_while_ingesting(stream, self._changing),
            "process_bytes": process_bytes(),
            "gpu_peak_bytes": sum(gpu.peak_bytes for gpu in self._engine.stats().gpus),
        }

    def fixed_camera(self) -> Figures:
        timed_ingest(self._stream, self._fixed, 1)  # the cut from other footage
        return {"ingest_fixed_camera": self._segment(self._fixed)}

    def all_changing(self) -> Figures:
        return {"ingest_all_changing": self._segment(self._changing)}

    def answers(self) -> Figures:
        self._stream.close_segment()
        answers = [
            self._stream.ask(QUESTION, ANSWER_TOKENS, remember=False, scope="memory") for _ in range(REPEATS)
        ]
        return {
            "ttft": statistics.median(answer.ttft for answer in answers),
            "tpot": median([answer.tpot for answer in answers]),
            "tpot_four_at_once": median([self._tpot_at_once() for _ in range(REPEATS)]),
        }

    def _tpot_at_once(self) -> float | None:
        """Seconds for each token of any answer, once all have begun: first tokens go ahead of others."""
        asked = [
            self._stream.ask_stream(QUESTION, ANSWER_TOKENS, remember=False, scope="memory")
            for _ in range(ANSWERS_AT_ONCE)
        ]
        tpot = [each.result() for each in asked][-1].tpot
        return tpot and tpot / ANSWERS_AT_ONCE

    def _segment(self, source: Iterator[Pixels]) -> float:
        self._stream.close_segment()
        return timed_ingest(self._stream, source, SEGMENT_FRAMES)


def measure_resend(engine: Engine, video: Path | None) -> dict[str, Any]:
    """No memory: the last frames are encoded when the question comes, with the same fast paths."""
    frames = list(itertools.islice(looped(video, engine.fps), RESEND_FRAMES))
    ttfts, answers = [], []
    for _ in range(REPEATS):
        with engine.open_stream(policy="none", encoding="full", journal_mb=0) as stream:
            started = time.perf_counter()
            stream.add_frames((rgb, index) for index, rgb in enumerate(frames))
            encoding = time.perf_counter() - started
            answers.append(stream.ask(QUESTION, ANSWER_TOKENS, scope="memory"))
            ttfts.append(encoding + answers[-1].ttft)
    return {"ttft": statistics.median(ttfts), "tpot": median([answer.tpot for answer in answers])}


def timed_ingest(stream: Stream, source: Iterator[Pixels], count: int) -> float:
    """Seconds a frame, evictions included and decoding left out."""
    frames = list(itertools.islice(source, count))
    started = time.perf_counter()
    for rgb in frames:
        stream.add_frame(rgb, stream.frames_ingested)
    return (time.perf_counter() - started) / count


def process_bytes() -> int:
    """Resident, without mapped files."""
    memory = psutil.Process().memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def _ttft_while_ingesting(stream: Stream, source: Iterator[Pixels]) -> float:
    done, rng, ttfts = threading.Event(), np.random.default_rng(0), []

    def keep_ingesting() -> None:
        while not done.is_set():
            timed_ingest(stream, source, 1)

    with ThreadPoolExecutor(1) as pool:
        ingesting = pool.submit(keep_ingesting)
        try:
            for _ in range(BUSY_QUESTIONS):
                ttfts.append(stream.ask(QUESTION, 1, remember=False, scope="memory").ttft)
                time.sleep(ttfts[-1] * rng.uniform(1, 3))  # so that questions land on every kind of step
        finally:
            done.set()
        ingesting.result()
    return float(np.percentile(ttfts, 95))
