"""A stream as a snapshot's bytes. docs/state.md describes the format, which every later release must read.

The worker copies a little ahead of whoever takes the bytes. Questions go on; the stream's frames wait.
"""

import math
import queue
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from typing import Any

import torch
from torch import Tensor

from longwatch.engine._base.steps import Steps
from longwatch.engine._engine import Engine
from longwatch.engine._memory.state import StreamState
from longwatch.engine._model.identity import rotary_sines
from longwatch.engine._snapshots.file import Entry, encode
from longwatch.engine._stream import Stream
from longwatch.engine._watches.watches import Trigger, Watches
from longwatch.engine._worker import Job

AHEAD_BYTES = 32 * 2**20
PATIENCE_SECONDS = 2.0  # then the rest is copied at once: a slow disk costs memory for a while, not frames

DTYPES = {
    torch.int64: "I64",
    torch.float32: "F32",
    torch.float16: "F16",
    torch.bfloat16: "BF16",
    torch.uint8: "U8",
}
# The options that shape a memory, and the cursor's fields. Spelled out, as they are part of the format.
OPTIONS = (
    *("policy", "encoding", "budget", "reindex"),
    *("sink_frames", "block_tokens", "ape_temperature", "ape_scale"),
)
CURSOR = ("length", "next_position", "end_position", "segment_frames", "segment_tokens")


def snapshot(engine: Engine, stream: Stream, note: dict[str, float]) -> Generator[bytes, None, None]:
    """The stream after the frames already handed in. Restoring gives `note` back."""
    copy = _Copy()
    future = stream._submit(Job(stream, copy.steps(stream._state, stream._watches), is_brief=True))
    future.add_done_callback(lambda _: copy.ready.put(None))

    def pieces() -> Iterator[bytes]:
        while (piece := copy.ready.get()) is not None:
            copy.taken_bytes += len(piece)
            engine._worker.wake()
            yield piece
        future.result()

    # A write that hangs takes no piece, and an idle worker would never see that its patience has run out.
    alarm = threading.Timer(PATIENCE_SECONDS, engine._worker.wake)
    alarm.daemon = True
    try:
        next(copied := pieces())
        alarm.start()
        model = {"name": engine.config.model, "fingerprint": engine._fingerprint}
        yield from encode({"model": model, "note": note, **copy.description}, copy.entries, copied)
    finally:
        alarm.cancel()
        engine._worker.interrupt(lambda job: job.future is future, CancelledError())


class _Copy:
    """One of the stream's ingest jobs, so nothing changes its memory until it ends."""

    def __init__(self) -> None:
        self.ready: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.taken_bytes = 0
        # Both are set before the first piece, which is empty.
        self.description: dict[str, Any] = {}
        self.entries: list[Entry] = []
        self._copied_bytes = 0

    def steps(self, state: StreamState, watches: Watches) -> Steps[None]:
        # The widest first, so that each is aligned in the file.
        tensors = sorted(_tensors(state).items(), key=lambda named: -named[1].itemsize)
        self.description = _describe(state, watches)
        self.entries = [Entry(name, DTYPES[t.dtype], tuple(t.shape), t.nbytes) for name, t in tensors]
        deadline = time.monotonic() + PATIENCE_SECONDS  # before the alarm starts
        self.ready.put(b"")
        for _, tensor in tensors:
            for part in [head for layer in tensor for head in layer] if tensor.ndim == 4 else [tensor]:
                self.ready.put(part.contiguous().cpu().flatten().view(torch.uint8).numpy().tobytes())
                self._copied_bytes += part.nbytes
                yield lambda: self._is_wanted() or time.monotonic() > deadline

    def _is_wanted(self) -> bool:
        return self._copied_bytes - self.taken_bytes < AHEAD_BYTES


def _tensors(state: StreamState) -> dict[str, Tensor]:
    memory, used = state.memory, slice(state.memory.cursor.length)
    tensors = {
        "keys": memory.keys[:, :, used],
        "values": memory.values[:, :, used],
        "positions": memory.positions[:, :, used],
        "origins": memory.origins[:, used],
    }
    if memory.unrotated_keys is not None:
        tensors["unrotated_keys"] = memory.unrotated_keys[:, :, used]
    if memory.sink is not None:
        tensors["sink.keys"] = torch.stack([span.keys for span in memory.sink])
        tensors["sink.values"] = torch.stack([span.values for span in memory.sink])
    if (present := state.present) is not None:
        tensors["present.unrotated_keys"] = present.unrotated_keys
        tensors["present.values"] = present.values
        tensors["present.offsets"] = present.offsets
    for moment_id, record in state.moments.records.items():
        if record.signature is not None:
            tensors[f"signature.{moment_id}"] = record.signature
        if record.thumbnail is not None:
            jpeg = bytearray(record.thumbnail)
            tensors[f"thumbnail.{moment_id}"] = torch.frombuffer(jpeg, dtype=torch.uint8)
    return tensors


def _describe(state: StreamState, watches: Watches) -> dict[str, Any]:
    memory, present = state.memory, state.present
    triggers, next_watch_id = watches.saved()
    return {
        "rotary_sines": rotary_sines(state.model.decoder),
        "options": {name: getattr(state.config, name) for name in OPTIONS},
        "cursor": {name: getattr(memory.cursor, name) for name in CURSOR},
        "prompt_tokens": memory.prompt_tokens,
        "block_start": memory.block_start,
        "sink_end_position": memory.sink_end_position,
        "present": present and {"moment_id": present.moment_id, "is_anchored": present.is_anchored},
        "moments": [
            {"id": each.moment.id, "time": each.moment.time, "held": each.moment.held, "tokens": each.tokens}
            for each in state.moments.records.values()
        ],
        "next_moment_id": state.moments.next_id,
        "watches": [_describe_trigger(trigger) for trigger in triggers],
        "next_watch_id": next_watch_id,
        "last_exchange": state.last_exchange,
        "seen_until": state.seen_until,
        "latest_time": state.latest_time,
        "frames_ingested": state.frames_ingested,
    }


def _describe_trigger(trigger: Trigger) -> dict[str, Any]:
    watch = trigger.watch
    return {
        "id": watch.id,
        "condition": watch.condition,
        "threshold": watch.threshold,
        "debounce": watch.debounce,
        "cooldown": watch.cooldown,
        "probability": _finite(watch.probability),
        "alerts": watch.alerts,
        "streak": trigger.streak,
        "is_armed": trigger.is_armed,
        "last_alert_time": _finite(trigger.last_alert_time),
    }


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None
