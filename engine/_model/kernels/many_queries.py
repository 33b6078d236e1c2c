"""Attention for a prefill or a picture. Each query is a lane, so softmax never sums across a vector."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._model.kernels.compiling import Kernel, Processor, checked, compiled
from longwatch.engine._model.kernels.language import Code, Pointer, Value, Variable
from longwatch.engine._model.kernels.spans import (
    LOG2_E,
    TILE,
    UNSEEN,
    Slots,
    count_parts,
    group_size,
    merged,
    record,
)
from longwatch.engine._model.span import Span

ROWS = 4  # slots or channels whose sums are in registers together


def attend_many(queries: Tensor, spans: Sequence[Span]) -> Tensor:
    """Queries are (heads, n, head_dim), and so is the result."""
    (heads, count, head_dim), kv_heads = queries.shape, spans[0].keys.shape[0]
    kernel, group = many_queries_kernel(head_dim), group_size(heads, kv_heads)
    blocks = math.ceil(count * group / kernel.target.tile_lanes)
    parts = count_parts(kv_heads * blocks)
    partials = queries.new_empty(parts, count, heads, head_dim + 2)
    kernel(
        kv_heads * parts * blocks, checked(queries, torch.float32, *queries.shape), *queries.stride()[:2],
        count, heads, group, parts, blocks, partials.data_ptr(), len(spans),
        records=b"".join(record(span, kv_heads, head_dim, count) for span in spans),
    )  # fmt: skip
    return merged(partials)


def many_queries_kernel(head_dim: int) -> Kernel:
    return compiled(_attend, head_dim)


def _attend(code: Code, target: Processor, head_dim: int) -> None:
    """A task also has one block of queries."""
    given, width = code.arguments, target.tile_lanes
    queries, head_stride, token_stride = given.pointer("float"), given.integer(), given.integer()
    count, heads, group, parts, blocks = (given.integer() for _ in range(5))
    partials, spans = given.pointer("float"), given.integer()
    for task in code.tasks():
        kv_head, part = task / blocks / parts, task / blocks % parts
        lanes = _Lanes(task % blocks * width, count * group, group, kv_head)
        block = _Block(code, head_dim, width)
        for lane, token, head in lanes.each(width):
            block.take_query(lane, queries + head * head_stride + token * token_stride)
        for index in code.range(0, spans):
            span = Slots.at(given.rest, index, kv_head)
            for first, size, bias in span.tiles(part, parts, lanes.fill_ends(span, block.ends, width)):
                block.gather(size, block.score(span, first, size, bias))
        for lane, token, head in lanes.each((lanes.total - lanes.first).min(width)):
            block.give_partial(lane, partials + ((part * count + token) * heads + head) * (head_dim + 2))


class _Lanes(NamedTuple):
    """A block of one KV head's queries, which run token by token. Spare lanes repeat the last query."""

    first: Value
    total: Value
    group: Value
    kv_head: Value

    def each(self, lanes: Value | int) -> Iterator[tuple[Value, Value, Value]]:
        """The lane, its token and its head."""
        for lane in self.first.code.range(0, lanes):
            query = (self.first + lane).min(self.total - 1)
            yield lane, query / self.group, self.kv_head * self.group + query % self.group

    def fill_ends(self, span: Slots, ends: Pointer, lanes: int) -> Value:
        """Store how many of the span's slots each lane sees, and return the most that any does."""
        code, furthest = ends.code, Variable(span.length)
        ends.store(span.length.to("i32").copies(lanes))
        with code.when(span.ends.is_given):
            furthest.value = code.constant(0, "i64")
            for lane, token, _ in self.each(lanes):
                (ends + lane).store(end := (span.ends + token).load())
                furthest.value = furthest.value.max(end.to("i64"))
        return furthest.value.min(span.length)


class _Block:
    """The running softmax of `width` queries, a tile of slots at a time."""

    def __init__(self, code: Code, head_dim: int, width: int) -> None:
        self._code, self._head_dim, self._width = code, head_dim, width
        self.ends = code.scratch("i32", width)
        # These three hold rows of `width` lanes.
        self._queries = code.scratch("float", head_dim * width)
        self._scores = code.scratch("float", TILE * width)
        self._partials = code.scratch("float", (head_dim + 2) * width)
        self._highest, self._weight = (self._partials + row * width for row in (head_dim, head_dim + 1))
        self._keys, self._values = (code.scratch("float", slots * head_dim) for slots in (ROWS, TILE))
        for row in code.range(0, head_dim + 2):
            (self._partials + row * width).store(code.zeros(width))
        self._highest.store(code.zeros(width) + UNSEEN)

    def take_query(self, lane: Value, query: Pointer) -> None:
        for channel in self._code.range(0, self._head_dim):
            scaled = (query + channel).load() * (LOG2_E / math.sqrt(self._head_dim))
            (self._queries + channel * self._width + lane).store(scaled)

    def give_partial(self, lane: Value, partial: Pointer) -> None:
        for row in self._code.range(0, self._head_dim + 2):
            (partial + row).store((self._partials + row * self._width + lane).load())

    def score(self, span: Slots, first: Value, size: Value, bias: Value) -> Value:
        """Returns the highest scores so far. The tile's values are widened on the way."""
        code, head_dim, width = self._code, self._head_dim, self._width
        biases, highest = code.scratch("float", TILE), Variable(self._highest.load(width))
        biases.store(bias)
        for at in code.range(0, size, ROWS):
            for row in range(ROWS):
                slot = first + (at + row).min(size - 1)
                (self._keys + row * head_dim).store(span.keys.read(slot, range(head_dim)))
                (self._values + (at + row) * head_dim).store(span.values.read(slot, range(head_dim)))
            sums = [Variable((biases + at + row).load().copies(width)) for row in range(ROWS)]
            self._add_products(sums, self._keys, (head_dim, 1), self._queries, head_dim)
            for row, total in enumerate(sums):
                seen = (self.ends.load(width) > (first + at + row).to("i32")).choose(total.value, UNSEEN)
                (self._scores + (at + row) * width).store(seen)
                highest.value = highest.value.max(seen)
        return highest.value

    def gather(self, size: Value, highest: Value) -> None:
        code, head_dim, width = self._code, self._head_dim, self._width
        fading = (self._highest.load(width) - highest).exp2()
        weight = Variable(self._weight.load(width) * fading)
        for slot in code.range(0, size):
            scores = self._scores + slot * width
            scores.store(shares := (scores.load(width) - highest).exp2())
            weight.value += shares
        self._highest.store(highest)
        self._weight.store(weight.value)
        for channel in code.range(0, head_dim, channels := math.gcd(head_dim, ROWS)):
            places = [self._partials + (channel + row) * width for row in range(channels)]
            sums = [Variable(place.load(width) * fading) for place in places]
            self._add_products(sums, self._values + channel, (1, head_dim), self._scores, size)
            for place, total in zip(places, sums, strict=True):
                place.store(total.value)

    def _add_products(
        self,
        sums: list[Variable],
        left: Pointer,
        strides: tuple[int, int],
        right: Pointer,
        depth: Value | int,
    ) -> None:
        """The matrix product of `left`, which has a row for each sum, and `right`."""
        for index in self._code.range(0, depth):
            vector, column = (right + index * self._width).load(self._width), left + index * strides[1]
            for row, total in enumerate(sums):
                total.value = vector.times_plus((column + row * strides[0]).load(), total.value)
