"""Time spent in each stage of the engine."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import torch

from longwatch.engine._base import Result, Steps

STAGES = (
    "index",
    "vision",
    "prefill",
    "attention",
    "evict",
    "watch",
    "answer",
    "caption",
)  # attention is in prefill


class Stopwatch:
    """Written by the worker alone. Time counted here also counts towards the parent."""

    def __init__(self, device: torch.device, parent: "Stopwatch | None" = None) -> None:
        self.seconds = dict.fromkeys(STAGES, 0.0)
        self._device = device
        self._parent = parent
        self._gpu_events: list[tuple[str, torch.Event, torch.Event]] = []

    def steps(self, stage: str, steps: Steps[Result]) -> Steps[Result]:
        """The same work, timed without its pauses."""
        with closing(steps):
            while True:
                started = time.perf_counter()
                try:
                    condition = next(steps)
                except StopIteration as stop:
                    result: Result = stop.value
                    return result
                finally:
                    self._wait_for_gpu()
                    self._add(stage, time.perf_counter() - started)
                yield condition

    @contextmanager
    def part(self, stage: str) -> Iterator[None]:
        """Time a part of a step. CUDA runs behind the host, so there it takes events."""
        if self._device.type == "cuda":
            begin, end = (torch.Event(self._device, enable_timing=True) for _ in range(2))
            begin.record()
            yield
            end.record()
            self._gpu_events.append((stage, begin, end))
        else:
            self._wait_for_gpu()  # MPS
            started = time.perf_counter()
            yield
            self._wait_for_gpu()
            self._add(stage, time.perf_counter() - started)

    def _wait_for_gpu(self) -> None:
        # Without this a question would queue behind all the ingest that was launched before it.
        if self._device.type != "cpu":
            torch.accelerator.synchronize(self._device)
        while self._gpu_events:
            stage, begin, end = self._gpu_events.pop()
            self._add(stage, begin.elapsed_time(end) / 1000)

    def _add(self, stage: str, seconds: float) -> None:
        self.seconds[stage] += seconds
        if self._parent is not None:
            self._parent._add(stage, seconds)
