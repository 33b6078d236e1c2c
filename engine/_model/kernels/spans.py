"""What both attention kernels share. Queries are float32; float16 keys and values are read in place.

A task takes one KV head and one *part*, an equal share of every span. For each query it leaves a *partial*:
the weighted sum of values, the highest score and the sum of weights. Scores are in powers of two.
"""

import math
import struct
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._model.kernels.compiling import CACHE_LINE, Processor, checked, compiled
from longwatch.engine._model.kernels.language import Code, Fields, Pointer, Value, Variable
from longwatch.engine._model.span import Span

TILE = 64  # slots that go through softmax together; the next tile is fetched meanwhile
UNSEEN = -1e30  # a score; finite, so that differences stay numbers
LOG2_E = math.log2(math.e)
RECORD = struct.Struct("qQqqQqqQQd")  # a span, as `Slots.at` reads it
RECORD_FIELDS = RECORD.size // 8


def record(span: Span, kv_heads: int, head_dim: int, queries: int) -> bytes:
    """It holds addresses, so the span must outlive it."""
    slots = span.keys.shape[1]
    fields: list[float] = [slots]
    for rows in (span.keys, span.values):
        fields += checked(rows, torch.float16, kv_heads, slots, head_dim), *rows.stride()[:2]
    fields.append(0 if span.slot_bias is None else checked(span.slot_bias, torch.float32, slots))
    fields.append(0 if span.ends is None else checked(span.ends, torch.int32, queries))
    return RECORD.pack(*fields, span.bias)


def group_size(heads: int, kv_heads: int) -> int:
    if heads % kv_heads:
        raise ValueError(f"{heads} heads can't share {kv_heads} KV heads evenly")
    return heads // kv_heads


def count_parts(tasks: int) -> int:
    """As many as give every thread about the same work."""
    threads = torch.get_num_threads()
    return 1 if tasks >= 8 * threads else threads // math.gcd(tasks, threads)


def merged(partials: Tensor) -> Tensor:
    """(parts, n, heads, head_dim + 2) to (heads, n, head_dim)."""
    parts, count, heads, width = partials.shape
    outputs = partials.new_empty(count, heads, width - 2)
    compiled(_merge, width - 2)(count, partials.data_ptr(), parts, count, heads, outputs.data_ptr())
    return outputs.transpose(0, 1)


class Rows(NamedTuple):
    """One head's keys, or its values."""

    start: Pointer
    stride: Value

    def at(self, slot: Value) -> Pointer:
        return self.start + slot * self.stride

    def read(self, slot: Value, channels: range) -> Value:
        for channel in channels:
            if channel % (CACHE_LINE // 2) == 0:
                (self.at(slot + TILE) + channel).prefetch()
        return (self.at(slot) + channels.start).load(len(channels)).to("float")


class Slots(NamedTuple):
    """A span, as one head sees it."""

    length: Value
    keys: Rows
    values: Rows
    slot_bias: Pointer
    ends: Pointer
    bias: Value

    @staticmethod
    def at(records: Pointer, index: Value | int, head: Value) -> "Slots":
        fields = Fields(records + index * RECORD_FIELDS)
        length = fields.integer()
        keys = Rows(fields.pointer("half") + fields.integer() * head, fields.integer())
        values = Rows(fields.pointer("half") + fields.integer() * head, fields.integer())
        return Slots(length, keys, values, fields.pointer("float"), fields.pointer("i32"), fields.number())

    def tiles(self, part: Value, parts: Value, end: Value) -> Iterator[tuple[Value, Value, Value]]:
        """For each tile of this part before `end`: its first slot, its number of slots, and their biases."""
        code, stop = part.code, end * (part + 1) / parts
        for first in code.range(end * part / parts, stop, TILE):
            size, bias = (stop - first).min(TILE), Variable(self.bias.copies(TILE))
            with code.when(self.slot_bias.is_given):
                bias.value += (self.slot_bias + first).load(TILE, size)
            yield first, size, code.first(size, TILE).choose(bias.value * LOG2_E, UNSEEN)


def _merge(code: Code, _: Processor, head_dim: int) -> None:
    """A task is a token."""
    given = code.arguments
    partials, parts, count, heads = given.pointer("float"), given.integer(), given.integer(), given.integer()
    outputs = given.pointer("float")
    for token in code.tasks():
        for query in code.range(token * heads, (token + 1) * heads):
            highest, weight = Variable(code.constant(UNSEEN)), Variable(code.constant(0))
            total = Variable(code.zeros(head_dim))
            for part in code.range(0, parts):
                partial = partials + (part * count * heads + query) * (head_dim + 2)
                own_highest, before = (partial + head_dim).load(), highest.value
                highest.value = before.max(own_highest)
                fading, share = ((each - highest.value).exp2() for each in (before, own_highest))
                total.value = total.value * fading + partial.load(head_dim) * share
                weight.value = weight.value * fading + (partial + (head_dim + 1)).load() * share
            (outputs + query * head_dim).store(total.value / weight.value)
