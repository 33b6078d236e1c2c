"""The decoder over buffers of fixed shape and address, so that a GPU replays a whole pass in one launch.

A reader's context is copied in once, which takes a GPU far less time than one token does.
"""

import logging
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from longwatch.engine._base import finish
from longwatch.engine._model.decoder import Decoder, Projection
from longwatch.engine._model.span import Span

logger = logging.getLogger(__name__)

ROWS = (1, 32, 128)  # tokens in a pass; shorter input is padded in front
SLOT_STEP = 2048  # a pass attends to the next multiple of this many slots
SUM_SLOTS = 256  # one token sums values in runs of this many, side by side; it divides SLOT_STEP
# cuDNN's is off elsewhere, since it is planned for each shape. These shapes are planned once.
CAPTURED_KERNELS = [SDPBackend.CUDNN_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

Shape = tuple[int, int]  # rows and slots


class Outputs(NamedTuple):
    """The next pass overwrites these."""

    logits: Tensor
    queries: list[Tensor]  # by layer, (heads, rows, head_dim)


class StaticPass:
    """Serves one reader at a time. Only the worker uses it."""

    def __init__(self, decoder: Decoder, slots: int) -> None:
        self.slots = slots
        self.reader: object = None  # whose context is loaded
        self._decoder = decoder
        self._length = 0
        layers, layer = len(decoder.layers), decoder.layers[0]
        # Zeros, because a masked slot must still hold finite numbers.
        self._embeddings = torch.zeros_like(decoder.embed([0] * ROWS[-1]))
        self._keys = self._embeddings.new_zeros(layers, layer.kv_heads, slots + 1, layer.head_dim)
        self._values = torch.zeros_like(self._keys)
        self._bias = self._keys.new_zeros(layers, slots)
        # For each token: the slot it fills, the last slot it sees, and its position on each axis.
        self._indices = self._keys.new_zeros(2 + decoder.position_axes, ROWS[-1], dtype=torch.long)
        shapes = [(rows, visible) for rows in reversed(ROWS) for visible in range(slots, 0, -SLOT_STEP)]
        self._graphs = _capture(self._forward, shapes, decoder.device) if self._keys.is_cuda else {}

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
        shape = min(rows for rows in ROWS if rows >= count), _rounded_up(own.stop)
        if self._graphs:
            graph, outputs = self._graphs[shape]
            graph.replay()
        else:
            outputs = self._forward(*shape)
        self._length = own.stop
        queries = [layer[:, -count:] for layer in outputs.queries]
        return Outputs(outputs.logits, queries), Span(self._keys[:, :, own], self._values[:, :, own])

    def _forward(self, rows: int, slots: int) -> Outputs:
        indices, queries = self._indices[:, -rows:], []
        is_unseen = torch.arange(slots, device=indices.device) > indices[1, :, None]
        causal_bias = self._bias.new_zeros(rows, slots).masked_fill_(is_unseen, -math.inf)

        def attention(layer: int, projection: Projection) -> Tensor:
            queries.append(projection.queries)
            keys = self._keys[layer].index_copy_(1, indices[0], projection.keys)[:, :slots]
            values = self._values[layer].index_copy_(1, indices[0], projection.values)[:, :slots]
            count = projection.queries.shape[1]
            kernel = _attend_alone if count == 1 else _attend_together
            grouped = projection.queries.unflatten(0, (len(keys), -1))
            return kernel(grouped, keys, values, causal_bias[-count:] + self._bias[layer, :slots]).flatten(
                0, 1
            )

        hidden = finish(self._decoder.forward(self._embeddings[-rows:], indices[2:], attention))
        return Outputs(self._decoder.logits(hidden), queries)


class StaticPasses:
    """A model's largest static pass. A reader keeps the one that it began with."""

    def __init__(self, decoder: Decoder, is_enabled: bool) -> None:
        self.largest: StaticPass | None = None
        self._decoder = decoder
        self._slots_tried = 0 if is_enabled else math.inf

    def reserve(self, slots: int) -> None:
        if slots <= self._slots_tried:
            return
        self._slots_tried = slots = _rounded_up(slots)
        try:
            self.largest = StaticPass(self._decoder, slots)
        except RuntimeError as error:  # out of memory, or a kernel that can't be captured
            cause = str(error).partition("\n")[0]
            logger.warning("No CUDA graphs for %d tokens, so such answers are slower: %s", slots, cause)

    def for_context(self, context: Sequence[Span], own_slots: int) -> StaticPass | None:
        """`context` is one layer's."""
        slots = own_slots + sum(span.keys.shape[1] for span in context)
        is_plain = all(span.is_plain for span in context)
        return self.largest if self.largest and is_plain and slots <= self.largest.slots else None


def _rounded_up(slots: int) -> int:
    return -(-slots // SLOT_STEP) * SLOT_STEP


def _attend_together(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Queries are (kv_heads, group, n, head_dim)."""
    keys, values = (each[:, None].expand(-1, queries.shape[1], -1, -1) for each in (keys, values))
    return nn.functional.scaled_dot_product_attention(queries, keys, values, bias)


def _attend_alone(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """For one token. The fused kernel that takes a bias would give a KV head just one of the GPU's blocks."""
    scores = queries[:, :, 0].float() @ keys.float().mT / math.sqrt(keys.shape[2]) + bias
    weights = scores.softmax(-1).to(values.dtype).unflatten(2, (-1, SUM_SLOTS)).transpose(1, 2)
    return torch.matmul(weights, values.unflatten(1, (-1, SUM_SLOTS))).sum(1)[:, :, None]


def _capture(
    forward: Callable[[int, int], Outputs], shapes: list[Shape], device: torch.device
) -> dict[Shape, tuple[torch.cuda.CUDAGraph, Outputs]]:
    """The largest shape should come first, so that the others fit in its memory."""
    graphs, pool, stream = {}, torch.cuda.graph_pool_handle(), torch.cuda.Stream(device)
    torch.cuda.synchronize(device)
    # A failed capture would leave its stream current.
    with torch.cuda.stream(stream), sdpa_kernel(CAPTURED_KERNELS):
        for shape in shapes:
            forward(*shape)  # kernels are chosen and loaded on first use, which can't be captured
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
                graphs[shape] = graph, forward(*shape)
    torch.cuda.synchronize(device)
    return graphs
