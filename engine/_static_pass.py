"""The decoder over buffers of fixed shape and address, so that a GPU replays a whole pass in one launch.

A reader's context is copied in once, which takes a GPU far less time than one token does.
"""

import functools
import logging
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from longwatch.engine._attention import Span
from longwatch.engine._decoder import Decoder, Projection
from longwatch.engine._steps import finish

logger = logging.getLogger(__name__)

ROWS = (1, 32, 128)  # tokens in a pass; shorter input is padded in front
SLOT_STEP = 2048  # a pass attends to the next multiple of this many slots


class Outputs(NamedTuple):
    """The next pass overwrites these."""

    logits: Tensor
    queries: list[Tensor]  # by layer, (heads, rows, head_dim)


class StaticPass:
    """Serves one reader at a time. Only the worker uses it."""

    def __init__(self, decoder: Decoder) -> None:
        self.slots = 0  # none until `reserve` has succeeded
        self.reader: object = None  # whose context is loaded
        self._decoder = decoder
        self._length = 0
        self._passes: dict[tuple[int, int], Callable[[], Outputs]] = {}  # by rows and slots
        self._has_failed = False

    def reserve(self, slots: int) -> None:
        if slots <= self.slots or self._has_failed:
            return
        self.slots, self.reader, self._passes = 0, None, {}
        try:
            self._prepare(_rounded_up(slots))
        except RuntimeError as error:  # out of memory, or a kernel that can't be captured
            self._has_failed, self._passes = True, {}
            self._allocate(0)
            logger.warning("CUDA graphs are off, so answers are slower: %s", str(error).partition("\n")[0])

    def load(self, reader: object, context: Sequence[Sequence[Span]]) -> None:
        """`context` holds each layer's spans, as many slots in every layer."""
        self._bias.zero_()
        for layer, spans in enumerate(context):
            stop = 0
            for span in spans:
                slots = slice(stop, stop := stop + span.keys.shape[1])
                self._keys[layer, :, slots], self._values[layer, :, slots] = span.keys, span.values
                if span.bias or span.slot_bias is not None:
                    self._bias[layer, slots] = span.bias + (0 if span.slot_bias is None else span.slot_bias)
        self.reader, self._length = reader, stop

    def run(self, embeddings: Tensor, positions: Tensor) -> tuple[Outputs, Span]:
        """Append these tokens to the loaded context. The span holds their keys and values, for all layers."""
        count = len(embeddings)
        own = slice(self._length, self._length + count)
        slots = torch.arange(own.start, own.stop)
        indices = torch.zeros(self._indices.shape, dtype=torch.long)
        indices[0] = self.slots  # padding is written to a spare slot, and sees only the first
        indices[:, -count:] = torch.cat([slots.expand(2, -1), positions])
        self._indices.copy_(indices, non_blocking=True)
        self._embeddings[-count:] = embeddings
        outputs = self._passes[min(rows for rows in ROWS if rows >= count), _rounded_up(own.stop)]()
        self._length = own.stop
        queries = [layer[:, -count:] for layer in outputs.queries]
        return Outputs(outputs.logits, queries), Span(self._keys[:, :, own], self._values[:, :, own])

    def _allocate(self, slots: int) -> None:
        decoder, layer = self._decoder, self._decoder.layers[0]
        # Zeros, because a masked slot must still hold finite numbers.
        self._embeddings = torch.zeros_like(decoder.embed([0] * ROWS[-1]))
        self._keys = self._embeddings.new_zeros(
            len(decoder.layers), layer.kv_heads, slots + 1, layer.head_dim
        )
        self._values = torch.zeros_like(self._keys)
        self._bias = self._keys.new_zeros(len(decoder.layers), slots)
        # For each token: the slot it fills, the last slot it sees, and its position on each axis.
        self._indices = torch.zeros(
            2 + decoder.position_axes, ROWS[-1], dtype=torch.long, device=decoder.device
        )

    def _prepare(self, slots: int) -> None:
        self._allocate(slots)
        pool = torch.cuda.graph_pool_handle() if self._keys.is_cuda else None
        for rows in reversed(ROWS):  # the largest first, so that the others fit in its memory
            for visible in range(slots, 0, -SLOT_STEP):
                work = functools.partial(self._forward, rows, visible)
                self._passes[rows, visible] = work if pool is None else _captured(work, pool)
        self.slots = slots

    def _forward(self, rows: int, slots: int) -> Outputs:
        indices, queries = self._indices[:, -rows:], []
        is_unseen = torch.arange(slots, device=indices.device) > indices[1, :, None]
        causal_bias = self._bias.new_zeros(rows, slots).masked_fill_(is_unseen, -math.inf)

        def attention(layer: int, projection: Projection) -> Tensor:
            queries.append(projection.queries)
            keys = self._keys[layer].index_copy_(1, indices[0], projection.keys)[:, None, :slots]
            values = self._values[layer].index_copy_(1, indices[0], projection.values)[:, None, :slots]
            grouped = projection.queries.unflatten(0, (len(keys), -1))  # (kv_heads, group, n, head_dim)
            keys, values = (each.expand(-1, grouped.shape[1], -1, -1) for each in (keys, values))
            bias = causal_bias[-grouped.shape[2] :] + self._bias[layer, :slots]
            return nn.functional.scaled_dot_product_attention(grouped, keys, values, bias).flatten(0, 1)

        hidden = finish(self._decoder.forward(self._embeddings[-rows:], indices[2:], attention))
        return Outputs(self._decoder.logits(hidden), queries)


def _rounded_up(slots: int) -> int:
    return -(-slots // SLOT_STEP) * SLOT_STEP


def _captured(work: Callable[[], Outputs], pool: "torch.cuda._POOL_HANDLE") -> Callable[[], Outputs]:
    work()  # kernels are chosen and loaded on first use, which can't be captured
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, pool=pool, capture_error_mode="thread_local"):
        outputs = work()

    def replay() -> Outputs:
        graph.replay()
        return outputs

    return replay
