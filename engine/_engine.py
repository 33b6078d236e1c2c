"""The public face of the loaded model."""

import logging
import os
import weakref
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from longwatch.engine._backbones import (
    Model,
    Setup,
    backbone_of,
    check_fit,
    load_model,
    pixel_statistics,
)
from longwatch.engine._base import (
    DEFAULT_BUDGET,
    DEFAULT_ENCODING,
    DEFAULT_JOURNAL_MB,
    DEFAULT_MODEL,
    DEFAULT_POLICY,
    POLICIES,
    Changes,
    ChangesFile,
    ClosedError,
    EngineConfig,
    EngineStats,
    InputError,
    Result,
    in_one_step,
    without_full_collections,
)
from longwatch.engine._journal import Index, load_index
from longwatch.engine._memory import ENCODINGS, Plan, Policy, StreamState
from longwatch.engine._model import (
    Stopwatch,
    choose_placement,
    find_description,
    find_weights,
    gpu_memory,
    release_cached_memory,
)
from longwatch.engine._policies import find_policy
from longwatch.engine._snapshots import AmendedSnapshot, Snapshot, blaming_the_snapshot, config_for
from longwatch.engine._stream import Stream
from longwatch.engine._worker import Job, Worker

logger = logging.getLogger(__name__)


class Engine:
    """One model on one device, shared by any number of streams.

    model: a Hugging Face name or a folder.
    policy: what stays when memory is over budget: a built-in name, or "module:Class" for your own `Policy`.
    encoding: what a new frame attends to.
    budget: video tokens that each layer keeps when a segment closes.
    fps: the rate at which sources should sample; by default the model's own.
    device: auto, cpu, mps, cuda or cuda:N.
    precision: auto takes every fast path; exact, float32, float16 and bfloat16 take none.
    reindex: close the gaps in positions only near the limit (lazy), or at every eviction (eager).
        A policy that keeps whole moments is always eager.
    sink_frames: frames that join the prompt in PEVLM's sink.
    block_tokens: close a segment at this many tokens, not at 16 frames.
    ape_temperature, ape_scale: T and S of the `ape` encoding.
    repetition_penalty: above 1, makes an answer less likely to repeat its own tokens.
    focus_present: a question with "now" or the like is answered from the newest frame.
    journal_mb: megabytes of keyframes for each stream. 0 turns the journal off, and loads no index.
    """

    @without_full_collections()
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
        journal_mb: float = DEFAULT_JOURNAL_MB,
    ) -> None:
        self.config = config = EngineConfig(
            os.fspath(model), policy, encoding, budget, fps, device, precision, reindex,
            sink_frames, block_tokens, ape_temperature, ape_scale, repetition_penalty, focus_present,
            journal_mb,
        )  # fmt: skip
        self._named_policies = set(POLICIES)  # a snapshot may name these, and no other module
        policy_class = self._find_policy(config)
        self._placement = placement = choose_placement(device, precision)
        description = find_description(config.model)
        family = backbone_of(config.model, description)
        check_fit(config.model, description, placement)
        folder = find_weights(config.model, description)
        self.fps = fps or family.default_fps
        setup = Setup(placement, self.fps, pixel_statistics(folder))
        self.device = str(placement.device)
        self._stopwatch = Stopwatch(placement.device)
        self._worker = Worker()
        self._stop_worker = weakref.finalize(self, self._worker.close)
        self._model: Model | None = None
        self._index: Index | None = None
        self._has_sought_index = False
        try:
            # Loading on the worker too leaves one OpenMP pool; a second would slow every small operation.
            self._model = self._call(lambda: load_model(folder, family, setup))
            Plan.of(self._model, config, policy_class)
            self._index_for(config)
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
        journal_mb: float | None = None,
    ) -> Stream:
        """A stream with an empty memory. The arguments override the engine's for this stream alone."""
        given: dict[str, Any] = {
            "policy": policy,
            "encoding": encoding,
            "budget": budget,
            "focus_present": focus_present,
            "journal_mb": journal_mb,
        }
        config = replace(self.config, **{name: value for name, value in given.items() if value is not None})
        return self._open(config)

    def restore(self, source: str | os.PathLike[str] | BinaryIO) -> Stream:
        """The stream that `Stream.save` wrote with this model, on any device and at any precision."""
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                return self._restore(file, ChangesFile(Path(source)).read(file))
        return self._restore(source, None)

    def _restore(self, file: BinaryIO, changes: Changes | None) -> Stream:
        """`changes` are what a server has saved since."""
        with blaming_the_snapshot():
            rotary = self._loaded().decoder.rotary
            saved = Snapshot(file) if changes is None else AmendedSnapshot(file, changes, rotary)
            config = self._call(lambda: config_for(saved, self._loaded(), self.config))
        if config.policy not in self._named_policies:
            raise InputError(
                f"the snapshot was made with the policy {config.policy!r}. A file may not load code, "
                "so give the engine that policy"
            )
        with blaming_the_snapshot():
            return self._open(config, saved)

    def warm_up(self) -> None:
        """Run a frame and a question once, so that the first real ones don't pay for the kernels' set-up."""
        with self._open(self.config, is_timed=False) as stream:
            stream.add_frame(np.zeros((480, 640, 3), np.uint8), time=0)
            stream.ask("What is in view?", max_tokens=2, scope="memory")
            stream.ask("Is anyone there?", max_tokens=2)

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
        self._model = self._index = None
        release_cached_memory(self._placement.device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _find_policy(self, config: EngineConfig) -> type[Policy]:
        policy = find_policy(config.policy)
        self._named_policies.add(config.policy)
        if ENCODINGS[config.encoding].is_baseline and policy.is_bounded:
            raise InputError(
                f"encoding '{config.encoding}' is a benchmark baseline and goes only with policy 'none', "
                f"not '{config.policy}'"
            )
        return policy

    def _index_for(self, config: EngineConfig) -> Index | None:
        def load_once() -> Index | None:
            if not self._has_sought_index:
                self._has_sought_index = True
                try:
                    self._index = load_index(self._placement)
                except InputError as error:
                    logger.warning("There is no journal, so the KV memory gives every answer: %s", error)
            return self._index

        return self._call(load_once) if config.journal_mb else None

    def _loaded(self) -> Model:
        if self._model is None:
            raise ClosedError("the engine is closed")
        return self._model

    def _open(self, config: EngineConfig, saved: Snapshot | None = None, is_timed: bool = True) -> Stream:
        model, stopwatch = (
            self._loaded(),
            Stopwatch(self._placement.device, self._stopwatch if is_timed else None),
        )
        plan = Plan.of(model, config, self._find_policy(config))
        return Stream(
            self,
            self._worker,
            self._call(lambda: StreamState(model, plan, stopwatch)),
            self._index_for(config),
            saved,
        )

    def _call(self, function: Callable[[], Result]) -> Result:
        result: Result = self._worker.submit(Job(self, in_one_step(function))).result()
        return result
