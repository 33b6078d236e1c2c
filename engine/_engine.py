"""The public face of the loaded model."""

import os
import weakref
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from longwatch.engine._backbones.base import Backbone, Setup
from longwatch.engine._backbones.families import backbone_of
from longwatch.engine._backbones.loading import Model, check_fit, load_model
from longwatch.engine._backbones.pixels import pixel_statistics
from longwatch.engine._base.errors import ClosedError
from longwatch.engine._base.options import (
    DEFAULT_BUDGET,
    DEFAULT_ENCODING,
    DEFAULT_MODEL,
    DEFAULT_POLICY,
    EngineConfig,
)
from longwatch.engine._base.steps import Result, in_one_step
from longwatch.engine._base.types import EngineStats
from longwatch.engine._memory.state import StreamState
from longwatch.engine._model.checkpoint import find_description, find_weights
from longwatch.engine._model.device import choose_placement, gpu_memory, release_cached_memory
from longwatch.engine._model.identity import fingerprint
from longwatch.engine._model.stopwatch import Stopwatch
from longwatch.engine._stream import Stream
from longwatch.engine._worker import Job, Worker


class Engine:
    """One model on one device, shared by any number of streams.

    model: a Hugging Face name or a folder.
    policy: what stays when memory is over budget.
    encoding: what a new frame attends to.
    budget: video tokens that each layer keeps when a segment closes.
    fps: the rate at which sources should sample; by default the model's own.
    device: auto, cpu, mps, cuda or cuda:N.
    precision: auto takes every fast path; exact, float32, float16 and bfloat16 take none.
    reindex: close the gaps in positions only near the limit (lazy), or at every eviction (eager).
        Policy episodic is always eager.
    sink_frames: frames that join the prompt in PEVLM's sink.
    block_tokens: close a segment at this many tokens, not at 16 frames.
    ape_temperature, ape_scale: T and S of the `ape` encoding.
    repetition_penalty: above 1, makes an answer less likely to repeat its own tokens.
    focus_present: a question with "now" or the like attends mostly to the newest frame.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        policy: str = DEFAULT_POLICY,
        encoding: str = DEFAULT_ENCODING,
        budget: int = DEFAULT_BUDGET,
        *,
        fps: float | None = None,
        device: str = "auto",
        precision: str = "auto",
        reindex: str = "lazy",
        sink_frames: int = 1,
        block_tokens: int | None = None,
        ape_temperature: float = 1.0,
        ape_scale: float = 0.9,
        repetition_penalty: float = 1.0,
        focus_present: bool = True,
    ) -> None:
        self.config = config = EngineConfig(
            os.fspath(model), policy, encoding, budget, fps, device, precision, reindex,
            sink_frames, block_tokens, ape_temperature, ape_scale, repetition_penalty, focus_present,
        )  # fmt: skip
        self._placement = placement = choose_placement(device, precision)
        description = find_description(config.model)
        family = backbone_of(config.model, description)
        check_fit(config.model, description, placement)
        folder = self._find_weights(config.model, description)
        self.fps = fps or family.default_fps
        setup = Setup(placement, self.fps, pixel_statistics(folder))
        self.device = str(placement.device)
        self._stopwatch = Stopwatch(placement.device)
        self._worker = Worker()
        self._stop_worker = weakref.finalize(self, self._worker.close)
        self._model: Model | None = None
        try:
            # Loading on the worker too leaves one OpenMP pool; a second would slow every small operation.
            self._model = self._call(lambda: self._load(folder, family, setup))
            self._model.plan(config)  # refuses a budget that can't fit
            self._fingerprint = self._call(lambda: fingerprint(folder))  # now, as the files may change
        except BaseException:
            self.close()
            raise

    def open_stream(
        self,
        *,
        policy: str | None = None,
        encoding: str | None = None,
        budget: int | None = None,
        focus_present: bool | None = None,
    ) -> Stream:
        """A stream with an empty memory. The arguments override the engine's for this stream alone."""
        given: dict[str, Any] = {
            "policy": policy,
            "encoding": encoding,
            "budget": budget,
            "focus_present": focus_present,
        }
        config = replace(self.config, **{name: value for name, value in given.items() if value is not None})
        return self._open(config, Stopwatch(self._placement.device, self._stopwatch))

    def warm_up(self) -> None:
        """Run a frame and a question once, so that the first real ones don't pay for the kernels' set-up."""
        with self._open(self.config, Stopwatch(self._placement.device)) as stream:
            stream.add_frame(np.zeros((480, 640, 3), np.uint8), time=0)
            stream.ask("What is in view?", max_tokens=2)

    def stats(self) -> EngineStats:
        return EngineStats(
            questions_waiting=self._worker.questions_waiting,
            busy_step_seconds=self._worker.busy_step_seconds,
            stage_seconds=dict(self._stopwatch.seconds),
            gpus=gpu_memory(self._placement.device),
        )

    def close(self) -> None:
        """Stop the worker. Work under way ends with `ClosedError`."""
        self._stop_worker()
        self._model = None
        release_cached_memory(self._placement.device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @staticmethod
    def _find_weights(model: str, description: Path) -> Path:
        """This and `_load` are what the speed benchmark replaces, to run without a checkpoint."""
        return find_weights(model, description)

    @staticmethod
    def _load(folder: Path, family: type[Backbone], setup: Setup) -> Model:
        return load_model(folder, family, setup)

    def _open(self, config: EngineConfig, stopwatch: Stopwatch) -> Stream:
        if (model := self._model) is None:
            raise ClosedError("the engine is closed")
        return Stream(self, self._worker, self._call(lambda: StreamState(model, config, stopwatch)))

    def _call(self, function: Callable[[], Result]) -> Result:
        result: Result = self._worker.submit(Job(self, in_one_step(function))).result()
        return result
