"""A stream's keys and values, with the position and origin of every slot. Only the worker changes it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import torch
from torch import Tensor

from longwatch.engine._base import Steps
from longwatch.engine._model import Decoder, Projection, Span
from longwatch.engine._snapshots import Snapshot, StateDict

NO_ORIGIN = -1  # the prompt and summary tokens
REWRITE_COPIES = 8  # more than the temporary copies of one layer that an eviction or a rotation makes


@dataclass(frozen=True)
class Cursor:
    """Where the next tokens go. Appending changes nothing below an earlier cursor."""

    length: int = 0  # slots in use, prompt included; the same in every layer
    next_position: int = 0
    end_position: int = 0  # one past the highest position in use, where a question starts
    segment_frames: int = 0
    segment_tokens: int = 0


class Memory:
    """Slots run in time order: the prompt, closed segments, then the open segment."""

    def __init__(self, decoder: Decoder, slots: int, prompt_tokens: int) -> None:
        layers = len(decoder.layers)
        self.keys, self.values = decoder.new_slots(slots), decoder.new_slots(slots)
        # Rotating 16-bit keys again and again would pile up rounding errors, so they start afresh from these.
        self.unrotated_keys = None if decoder.key_dtype == torch.float32 else torch.empty_like(self.keys)
        self.positions = torch.zeros(layers, decoder.position_axes, slots, dtype=torch.long)
        self.origins = torch.full((layers, slots), NO_ORIGIN)  # ids of moments
        self.prompt_tokens = prompt_tokens
        self.cursor = Cursor()
        self.block_start = prompt_tokens  # the open segment's first slot that is not in the sink
        self.sink: list[Span] | None = None
        self.sink_end_position = 0
        self._rotary = decoder.rotary

    @property
    def video_tokens(self) -> int:
        return max(0, self.cursor.length - self.prompt_tokens)

    @property
    def video(self) -> slice:
        return slice(self.prompt_tokens, self.cursor.length)

    @property
    def bytes_held(self) -> int:
        return 2 * self.keys[:, :, self.video].nbytes

    def span(self, layer: int, start: int, stop: int) -> Span:
        return Span(self.keys[layer, :, start:stop], self.values[layer, :, start:stop])

    def write(self, start: int, layers: Sequence[Projection], positions: Tensor, origins: Tensor) -> None:
        """Fill slots. They count only once the cursor is moved past them."""
        slots = slice(start, start + len(origins))
        if slots.stop > self.keys.shape[2]:
            self._grow(max(slots.stop, self.keys.shape[2] * 3 // 2))
        for layer, projection in enumerate(layers):
            self.keys[layer, :, slots] = projection.keys
            self.values[layer, :, slots] = projection.values
            if self.unrotated_keys is not None:
                self.unrotated_keys[layer, :, slots] = projection.unrotated_keys
        self.positions[:, :, slots] = positions
        self.origins[:, slots] = origins

    def freeze_sink(self) -> None:
        """Copy all that is held into the sink, which eviction never touches."""
        keys, values = (buffer[:, :, : self.cursor.length].clone() for buffer in (self.keys, self.values))
        self.sink = [Span(*layer) for layer in zip(keys, values, strict=True)]
        self.sink_end_position = self.cursor.next_position
        self.block_start = self.cursor.length

    def clear(self) -> None:
        """Keep the prompt alone."""
        count = self.prompt_tokens
        self.cursor = Cursor(length=count, next_position=count, end_position=count)
        self.block_start, self.sink, self.sink_end_position = count, None, 0

    def evict(self, kept: Sequence[Tensor], summarized_layers: range) -> None:
        """Keep these video slots (ascending, per layer), and after them a summary in the given layers."""
        self._check_headroom()
        for layer, slots in enumerate(kept):
            if layer in summarized_layers:
                slots = torch.cat([slots, self._summarize_evicted(layer, slots)])
            self._compact(layer, slots + self.prompt_tokens)
        reserved = 1 if summarized_layers else 0
        self.cursor = replace(
            self.cursor,
            length=self.prompt_tokens + len(slots),
            next_position=self.cursor.next_position + reserved,
            end_position=self.cursor.end_position + reserved,
        )

    def reindex(self) -> None:
        """Close the gaps between positions, on each axis of each layer, and turn the keys to match."""
        self._check_headroom()
        for layer, positions in enumerate(self.positions[:, :, self.video]):
            unrotated = self._unrotated(layer, self.video)
            for axis in positions:
                axis.copy_(axis.unique(return_inverse=True)[1] + self.prompt_tokens)
            self.keys[layer, :, self.video] = self._rotary.at(positions).apply(unrotated)
        end = max(int(self.positions[:, :, : self.cursor.length].max()) + 1, self.sink_end_position)
        self.cursor = replace(self.cursor, next_position=end, end_position=end)

    def state_dict(self) -> StateDict:
        used = slice(self.cursor.length)
        state = {name: buffer[:, :, used] for name, buffer in self._slot_buffers().items()}
        if self.sink is not None:
            state["sink.keys"] = torch.stack([span.keys for span in self.sink])
            state["sink.values"] = torch.stack([span.values for span in self.sink])
        return state | {
            "origins": self.origins[:, used],
            "cursor": asdict(self.cursor),
            "prompt_tokens": self.prompt_tokens,
            "block_start": self.block_start,
            "sink_end_position": self.sink_end_position,
        }

    def load_state_dict(self, saved: Snapshot) -> Steps[None]:
        """From any device and precision, a layer a step."""
        self.cursor = Cursor(**saved["cursor"])
        self.prompt_tokens, self.block_start = saved["prompt_tokens"], saved["block_start"]
        self.sink_end_position, length = saved["sink_end_position"], self.cursor.length
        layers, kv_heads, slots, head_dim = self.keys.shape
        if (shape := saved.shape("keys")) != (layers, kv_heads, length, head_dim):
            raise ValueError(f"its keys have the shape {shape}")
        if length > slots:
            self._grow(length)
        self.origins[:, :length] = saved["origins"]
        for layer in range(layers):
            for name, buffer in self._slot_buffers().items():
                if name != "unrotated_keys" or name in saved:
                    buffer[layer, :, :length] = saved.tensor(name, layer)
                else:  # saved in float32
                    rotation = self._rotary.at(self.positions[layer, :, :length]).inverse()
                    buffer[layer, :, :length] = rotation.apply(saved.tensor("keys", layer).to(buffer.device))
            yield None
        if "sink.keys" in saved:
            keys, values = saved["sink.keys"].to(self.keys), saved["sink.values"].to(self.keys)
            self.sink = [Span(*layer) for layer in zip(keys, values, strict=True)]

    def _slot_buffers(self) -> dict[str, Tensor]:
        """Those whose third axis is the slots."""
        buffers = {"keys": self.keys, "values": self.values, "positions": self.positions}
        return buffers if self.unrotated_keys is None else buffers | {"unrotated_keys": self.unrotated_keys}

    def _check_headroom(self) -> None:
        """Rewriting goes layer by layer and can't be undone, so running out of memory must come before it."""
        self.keys.new_empty(REWRITE_COPIES, *self.keys.shape[1:], dtype=torch.float32)

    def _summarize_evicted(self, layer: int, kept: Tensor) -> Tensor:
        """Write the summary over one of the evicted slots, and return that slot."""
        is_evicted = torch.ones(self.video_tokens, dtype=torch.bool).index_fill_(0, kept, False)
        evicted = is_evicted.nonzero()[:, 0] + self.prompt_tokens
        last_kept = self.prompt_tokens + (int(kept[-1]) if len(kept) else -1)
        position, slot = self.positions[layer, :, last_kept, None] + 1, evicted[:1]
        key = self._unrotated(layer, evicted).mean(1, keepdim=True)
        self.values[layer][:, slot] = self.values[layer][:, evicted].mean(1, keepdim=True)
        self.keys[layer][:, slot] = self._rotary.at(position).apply(key)
        if self.unrotated_keys is not None:
            self.unrotated_keys[layer][:, slot] = key
        self.positions[layer][:, slot] = position
        self.origins[layer, slot] = NO_ORIGIN
        return slot - self.prompt_tokens

    def _compact(self, layer: int, slots: Tensor) -> None:
        front = slice(self.prompt_tokens, self.prompt_tokens + len(slots))
        for buffer in self._slot_buffers().values():
            buffer[layer, :, front] = buffer[layer].index_select(1, slots.to(buffer.device))
        self.origins[layer, front] = self.origins[layer, slots]

    def _unrotated(self, layer: int, slots: slice | Tensor) -> Tensor:
        if self.unrotated_keys is not None:
            return self.unrotated_keys[layer][:, slots]
        return self._rotary.at(self.positions[layer][:, slots]).inverse().apply(self.keys[layer][:, slots])

    def _grow(self, slots: int) -> None:
        """Only an unbounded policy comes here. Nothing is replaced until every allocation has succeeded."""

        def grown(buffer: Tensor, axis: int) -> Tensor:
            larger = buffer.new_empty(*buffer.shape[:axis], slots, *buffer.shape[axis + 1 :])
            larger.narrow(axis, 0, buffer.shape[axis]).copy_(buffer)
            return larger

        self.keys, self.values, self.unrotated_keys, self.positions, self.origins = (
            grown(self.keys, 2),
            grown(self.values, 2),
            None if self.unrotated_keys is None else grown(self.unrotated_keys, 2),
            grown(self.positions, 2),
            grown(self.origins, 1),
        )
