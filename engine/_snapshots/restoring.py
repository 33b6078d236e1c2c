"""A snapshot's way back into a stream, on any device and at any precision."""

import math
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import torch
from torch import Tensor

from longwatch.engine._base.options import EngineConfig
from longwatch.engine._base.steps import Steps
from longwatch.engine._base.types import Moment, Watch
from longwatch.engine._engine import Engine
from longwatch.engine._memory.buffers import Cursor
from longwatch.engine._memory.moments import Record
from longwatch.engine._memory.present import Present
from longwatch.engine._memory.state import StreamState
from longwatch.engine._model.attention import Span
from longwatch.engine._model.identity import rotary_sines
from longwatch.engine._model.stopwatch import Stopwatch
from longwatch.engine._snapshots.file import SnapshotError, SnapshotFile
from longwatch.engine._snapshots.saving import CURSOR, DTYPES, OPTIONS
from longwatch.engine._stream import Stream
from longwatch.engine._watches.watches import Trigger, Watches

TORCH_DTYPES = {name: dtype for dtype, name in DTYPES.items()}
ROTARY_TOLERANCE = 0.01  # wider than 16-bit rounding


class Restored(NamedTuple):
    stream: Stream
    note: dict[str, float]
    latest_time: float  # no frame may be earlier
    kept_options: dict[str, Any]  # those of the stream that are not the engine's


def restore(engine: Engine, file: BinaryIO) -> Restored:
    """Raises `SnapshotError` if the fault lies with the snapshot, and other errors if it may open later."""
    try:
        return _restore(engine, SnapshotFile(file))
    except SnapshotError:
        raise
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise SnapshotError(f"doesn't fit this model ({type(error).__name__}: {error})") from error


def _restore(engine: Engine, file: SnapshotFile) -> Restored:
    saved = file.description
    if saved["model"]["fingerprint"] != engine._fingerprint:
        raise SnapshotError(f"is from another model, {saved['model']['name']!r}")
    config = _config(engine.config, saved)
    stream = engine._open(config, Stopwatch(engine._placement.device, engine._stopwatch))
    try:
        stream._run(_fill(stream._state, stream._watches, file))
    except BaseException:
        stream.close()
        raise
    kept = {name: getattr(config, name) for name in OPTIONS}
    kept = {name: value for name, value in kept.items() if value != getattr(engine.config, name)}
    return Restored(stream, saved["note"], saved["latest_time"], kept)


def _config(current: EngineConfig, saved: dict[str, Any]) -> EngineConfig:
    """A memory keeps the options that built it. Only a larger budget can be taken on without loss."""
    if not saved["moments"] and saved["cursor"]["length"] == saved["prompt_tokens"]:
        return current
    config = replace(current, **{name: saved["options"][name] for name in OPTIONS})
    is_alike = (config.policy, config.block_tokens) == (current.policy, current.block_tokens)
    return replace(config, budget=max(config.budget, current.budget)) if is_alike else config


def _fill(state: StreamState, watches: Watches, file: SnapshotFile) -> Steps[None]:
    saved = file.description
    if not np.allclose(saved["rotary_sines"], rotary_sines(state.model.decoder), ROTARY_TOLERANCE, atol=0):
        raise SnapshotError("is from another model: the weights are the same, but not the rotary positions")
    yield from _fill_slots(state, file)
    memory = state.memory
    memory.cursor = Cursor(**{name: saved["cursor"][name] for name in CURSOR})
    memory.prompt_tokens, memory.block_start = saved["prompt_tokens"], saved["block_start"]
    memory.sink, memory.sink_end_position = None, saved["sink_end_position"]
    if "sink.keys" in file:
        keys, values = (_tensor(file, name).to(memory.keys) for name in ("sink.keys", "sink.values"))
        memory.sink = [Span(*layer) for layer in zip(keys, values, strict=True)]
    if present := saved["present"]:
        state.present = Present(
            present["moment_id"],
            _tensor(file, "present.unrotated_keys").to(memory.keys),
            _tensor(file, "present.values").to(memory.keys),
            _tensor(file, "present.offsets"),
            present["is_anchored"],
        )
    yield None
    state.moments.records = {each["id"]: _record(file, each, memory.keys.device) for each in saved["moments"]}
    state.moments.next_id = saved["next_moment_id"]
    watches.restore([_trigger(each) for each in saved["watches"]], saved["next_watch_id"])
    state.last_exchange = saved["last_exchange"] and tuple(saved["last_exchange"])
    state.seen_until, state.latest_time = saved["seen_until"], saved["latest_time"]
    state.frames_ingested = saved["frames_ingested"]


def _fill_slots(state: StreamState, file: SnapshotFile) -> Steps[None]:
    """A layer a step."""
    memory, length = state.memory, file.description["cursor"]["length"]
    layers, kv_heads, slots, head_dim = memory.keys.shape
    if (shape := file.entry("keys").shape) != (layers, kv_heads, length, head_dim):
        raise ValueError(f"its keys have the shape {shape}")
    if length > slots:
        memory._grow(length)
    memory.positions[:, :, :length] = _tensor(file, "positions")
    memory.origins[:, :length] = _tensor(file, "origins")
    for layer in range(layers):
        keys = _tensor(file, "keys", layer).to(memory.keys.device)
        memory.keys[layer, :, :length] = keys
        memory.values[layer, :, :length] = _tensor(file, "values", layer)
        if memory.unrotated_keys is not None and "unrotated_keys" in file:
            memory.unrotated_keys[layer, :, :length] = _tensor(file, "unrotated_keys", layer)
        elif memory.unrotated_keys is not None:
            rotation = state.model.decoder.rotary.at(memory.positions[layer, :, :length])
            memory.unrotated_keys[layer, :, :length] = rotation.inverse().apply(keys)
        yield None


def _tensor(file: SnapshotFile, name: str, layer: int | None = None) -> Tensor:
    _, dtype, shape, _ = file.entry(name)
    data = file.read(name) if layer is None else file.read(name, layer, shape[0])
    flat = torch.frombuffer(bytearray(data), dtype=TORCH_DTYPES[dtype])
    return flat.view(shape if layer is None else shape[1:])


def _record(file: SnapshotFile, saved: dict[str, Any], device: torch.device) -> Record:
    thumbnail_name, signature_name = f"thumbnail.{saved['id']}", f"signature.{saved['id']}"
    thumbnail = file.read(thumbnail_name) if thumbnail_name in file else None
    signature = _tensor(file, signature_name).to(device) if signature_name in file else None
    moment = Moment(saved["id"], saved["time"], tuple(saved["held"]), has_thumbnail=thumbnail is not None)
    return Record(moment, saved["tokens"], thumbnail, signature)


def _trigger(saved: dict[str, Any]) -> Trigger:
    fields = ("id", "condition", "threshold", "debounce", "cooldown", "probability", "alerts")
    last_alert_time = -math.inf if saved["last_alert_time"] is None else saved["last_alert_time"]
    watch = Watch(**{name: saved[name] for name in fields})
    return Trigger(watch, saved["streak"], saved["is_armed"], last_alert_time)
