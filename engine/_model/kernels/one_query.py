"""Attention for the next token of each of several answers, at the speed of reading memory."""

import math
import struct
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from longwatch.engine._model.kernels.compiling import Kernel, Processor, checked, compiled
from longwatch.engine._model.kernels.language import Code, Fields, Pointer, Value, Variable
from longwatch.engine._model.kernels.spans import (
    LOG2_E,
    RECORD_FIELDS,
    TILE,
    UNSEEN,
    Slots,
    count_parts,
    group_size,
    merged,
    record,
)
from longwatch.engine._model.span import Span


class TokenContext:
    """What the tokens of one answer attend to, described once for all layers."""

    def __init__(self, layers: Sequence[Sequence[Span]]) -> None:
        """Each layer's last span is the answer's own, with room for its tokens to come."""
        self._layers = layers  # keeps the addresses valid
        kv_heads, _, head_dim = layers[0][-1].keys.shape
        self.shape = len(layers), kv_heads, head_dim
        records = [[record(span, kv_heads, head_dim, 1) for span in spans] for spans in layers]
        self._table = np.array([[np.frombuffer(each, np.int64) for each in layer] for layer in records])
        self._room = self._table[:, -1, 0].min()
        self.record = struct.pack("Qq", self._table.ctypes.data, len(layers[0]))
        self.put_next_in(0)

    def put_next_in(self, slot: int) -> None:
        if not 0 <= slot < self._room:
            raise ValueError(f"an answer with {self._room} slots has no slot {slot}")
        self._table[:, -1, 0] = slot + 1


def attend_one_each(
    layer: int, queries: Tensor, keys: Tensor, values: Tensor, contexts: Sequence[TokenContext]
) -> Tensor:
    """A token for each context, which takes its key and value first. Tensors are (heads, n, head_dim).

    A token's result is the same whatever the others are.
    """
    (heads, count, head_dim), (kv_heads, new, _) = queries.shape, keys.shape
    fits = all(each.shape[0] > layer >= 0 and each.shape[1:] == (kv_heads, head_dim) for each in contexts)
    if not fits or not count == new == len(contexts):
        raise ValueError("the tokens do not match their contexts")
    records = [record(Span(keys, values), kv_heads, head_dim, 1), *(each.record for each in contexts)]
    parts = count_parts(kv_heads)
    partials = queries.new_empty(parts, count, heads, head_dim + 2)
    one_query_kernel(head_dim, group_size(heads, kv_heads))(
        kv_heads * parts * count, checked(queries, torch.float32, *queries.shape), *queries.stride()[:2],
        count, heads, parts, layer, partials.data_ptr(), records=b"".join(records),
    )  # fmt: skip
    return merged(partials)


def one_query_kernel(head_dim: int, group: int) -> Kernel:
    """`group` heads share a KV head."""
    return compiled(_attend, head_dim, group)


def _attend(code: Code, target: Processor, head_dim: int, group: int) -> None:
    """A task also has one token. Neighbouring tasks read the same part, so answers share it in the cache."""
    given = code.arguments
    queries, head_stride, token_stride = given.pointer("float"), given.integer(), given.integer()
    count, heads, parts, layer = (given.integer() for _ in range(4))
    partials = given.pointer("float")
    held = max(1, target.sum_registers // group)  # for each head
    for task in code.tasks():
        kv_head, part, token = task / count / parts, task / count % parts, task % count
        context = Fields(given.rest + RECORD_FIELDS + token * 2)
        table, spans = context.pointer("i64"), context.integer()
        records = table + layer * spans * RECORD_FIELDS
        with code.when(part > parts - 2):  # only the last part reads the last slot
            new, own = Slots.at(given.rest, 0, kv_head), Slots.at(records, spans - 1, kv_head)
            own.keys.at(own.length - 1).store(new.keys.at(token).load(head_dim))
            own.values.at(own.length - 1).store(new.values.at(token).load(head_dim))
        members = [kv_head * group + member for member in range(group)]
        rows = [queries + head * head_stride + token * token_stride for head in members]
        softmaxes = [_Softmax(row.load(head_dim), target.lanes) for row in rows]
        for index in code.range(0, spans):
            span = Slots.at(records, index, kv_head)
            for first, size, bias in span.tiles(part, parts, span.length):
                _take_tile(softmaxes, span, first, size, bias, held)
        for softmax, head in zip(softmaxes, members, strict=True):
            softmax.give_partial(partials + ((part * count + token) * heads + head) * (head_dim + 2))


class _Softmax:
    """One query's, running over tiles of slots."""

    def __init__(self, query: Value, lanes: int) -> None:
        code, self._lanes, self._head_dim = query.code, lanes, query.lanes
        registers = [range(query.lanes)[at : at + lanes] for at in range(0, query.lanes, lanes)]
        scaled = query * (LOG2_E / math.sqrt(query.lanes))
        self._query = [_filled_up(scaled.pick(channels), lanes) for channels in registers]
        self._terms = code.scratch("float", TILE * lanes)  # for each slot, a vector that sums to its score
        self.shares = code.scratch("float", TILE)
        self.totals = {channels: Variable(code.zeros(len(channels))) for channels in registers}
        self._highest, self._weight = Variable(code.constant(UNSEEN)), Variable(code.constant(0))

    def take_key(self, at: Value, key: list[Value]) -> None:
        terms = at.code.zeros(self._lanes)
        for left, right in zip(self._query, key, strict=True):
            terms = left.times_plus(_filled_up(right, self._lanes), terms)
        (self._terms + at * self._lanes).store(terms)

    def weigh(self, size: Value, bias: Value) -> None:
        lanes, before = self._lanes, self._highest.value
        for at in size.code.range(0, size, lanes):
            terms = [(self._terms + (at + slot) * lanes).load(lanes) for slot in range(lanes)]
            (self.shares + at).store(_sums(terms))
        scores = self.shares.load(TILE, size) + bias
        self._highest.value = highest = scores.largest().max(before)
        self.shares.store(shares := (scores - highest).exp2())
        fading = (before - highest).exp2()
        self._weight.value = self._weight.value * fading + shares.sum()
        for total in self.totals.values():
            total.value *= fading

    def give_partial(self, partial: Pointer) -> None:
        for channels, total in self.totals.items():
            (partial + channels.start).store(total.value)
        (partial + self._head_dim).store(self._highest.value)
        (partial + (self._head_dim + 1)).store(self._weight.value)


def _take_tile(
    softmaxes: list[_Softmax], span: Slots, first: Value, size: Value, bias: Value, held: int
) -> None:
    """Values are taken a few channels at a time, so that each head's `held` sums stay in registers."""
    code, registers = size.code, list(softmaxes[0].totals)
    for at in code.range(0, size):
        key = [span.keys.read(first + at, channels) for channels in registers]
        for softmax in softmaxes:
            softmax.take_key(at, key)
    for softmax in softmaxes:
        softmax.weigh(size, bias)
    for start in range(0, len(registers), held):
        for at in code.range(0, size):
            shares = [(softmax.shares + at).load() for softmax in softmaxes]
            for channels in registers[start : start + held]:
                value = span.values.read(first + at, channels)
                for softmax, share in zip(softmaxes, shares, strict=True):
                    total = softmax.totals[channels]
                    total.value = value.times_plus(share, total.value)


def _filled_up(vector: Value, lanes: int) -> Value:
    """With zeros."""
    return vector.pick(min(lane, vector.lanes) for lane in range(lanes))


def _sums(vectors: list[Value]) -> Value:
    """A lane for each vector's sum. There are as many vectors as lanes."""
    lanes = len(vectors)
    # Shuffles within groups of four lanes are the cheap ones, so those groups are summed first.
    within = [four + side + lane for four in range(0, lanes, 4) for side in (0, lanes) for lane in (0, 2)]
    across = [eight + lane for eight in range(0, 2 * lanes, 8) for lane in range(4)]
    while len(vectors) > 1:
        evens, gap = (within, 1) if len(vectors) > lanes // 4 else (across, 4)
        odds, pairs = [lane + gap for lane in evens], zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [left.pick(evens, right) + left.pick(odds, right) for left, right in pairs]
    return vectors[0]
