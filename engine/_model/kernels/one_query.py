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
                _take_tile(softmaxes, span, first, size, bias, head_dim)
        for softmax, head in zip(softmaxes, members, strict=True):
            softmax.give_partial(partials + ((part * count + token) * heads + head) * (head_dim + 2))


class _Softmax:
    """One query's, running over tiles of slots."""

    def __init__(self, query: Value, lanes: int) -> None:
        code, self._lanes = query.code, lanes
        self._query = _in_registers(query * (LOG2_E / math.sqrt(query.lanes)), lanes)
        self._terms = code.scratch("float", TILE * lanes)  # for each slot, a vector that sums to its score
        self._shares = code.scratch("float", TILE)
        self._total = Variable(code.zeros(query.lanes))
        self._highest, self._weight = Variable(code.constant(UNSEEN)), Variable(code.constant(0))

    def take_key(self, at: Value, key: Value) -> None:
        terms = key.code.zeros(self._lanes)
        for left, right in zip(self._query, _in_registers(key, self._lanes), strict=True):
            terms = left.times_plus(right, terms)
        (self._terms + at * self._lanes).store(terms)

    def weigh(self, size: Value, bias: Value) -> None:
        lanes, before = self._lanes, self._highest.value
        for at in size.code.range(0, size, lanes):
            terms = [(self._terms + (at + slot) * lanes).load(lanes) for slot in range(lanes)]
            (self._shares + at).store(_sums(terms))
        scores = self._shares.load(TILE, size) + bias
        self._highest.value = highest = scores.largest().max(before)
        self._shares.store(shares := (scores - highest).exp2())
        fading = (before - highest).exp2()
        self._weight.value = self._weight.value * fading + shares.sum()
        self._total.value *= fading

    def take_value(self, at: Value, value: Value) -> None:
        self._total.value = value.times_plus((self._shares + at).load(), self._total.value)

    def give_partial(self, partial: Pointer) -> None:
        partial.store(total := self._total.value)
        (partial + total.lanes).store(self._highest.value)
        (partial + (total.lanes + 1)).store(self._weight.value)


def _take_tile(
    softmaxes: list[_Softmax], span: Slots, first: Value, size: Value, bias: Value, head_dim: int
) -> None:
    for at in size.code.range(0, size):
        key = span.keys.read(first + at, head_dim)
        for softmax in softmaxes:
            softmax.take_key(at, key)
    for softmax in softmaxes:
        softmax.weigh(size, bias)
    for at in size.code.range(0, size):
        value = span.values.read(first + at, head_dim)
        for softmax in softmaxes:
            softmax.take_value(at, value)


def _in_registers(vector: Value, lanes: int) -> list[Value]:
    """The last is filled up with zeros."""
    starts = range(0, vector.lanes, lanes)
    return [vector.pick(min(at + lane, vector.lanes) for lane in range(lanes)) for at in starts]


def _sums(vectors: list[Value]) -> Value:
    """A lane for each vector's sum. There are as many vectors as lanes."""
    evens, odds = (range(start, 2 * len(vectors), 2) for start in (0, 1))
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [left.pick(evens, right) + left.pick(odds, right) for left, right in pairs]
    return vectors[0]
