"""Rotary positions, and the narrowing of keys and values to float16, in one call."""

import torch
from torch import Tensor

from longwatch.engine._model.kernels.compiling import Processor, checked, compiled
from longwatch.engine._model.kernels.language import Code, Pointer, Value
from longwatch.engine._model.rotary import Rotation


def turn_heads(heads: Tensor, rotation: Rotation, kv_heads: int) -> tuple[Tensor, ...]:
    """From (n, all heads, head_dim): queries, keys, unrotated keys and values, each (heads, n, head_dim)."""
    count, total, head_dim = heads.shape
    heads, cos, sin = heads.contiguous(), rotation.cos.contiguous(), rotation.sin.contiguous()
    queries = heads.new_empty(total - 2 * kv_heads, count, head_dim)
    kept = heads.new_empty(3, kv_heads, count, head_dim, dtype=torch.float16)
    compiled(_turn, head_dim)(
        count, checked(heads, torch.float32, count, total, head_dim), count, total, kv_heads,
        checked(cos, torch.float32, count, head_dim), checked(sin, torch.float32, count, head_dim),
        queries.data_ptr(), kept.data_ptr(),
    )  # fmt: skip
    return queries, *kept.unbind()


def _turn(code: Code, _: Processor, head_dim: int) -> None:
    """A task is a token."""
    given = code.arguments
    heads, count, total, kv_heads = given.pointer("float"), given.integer(), given.integer(), given.integer()
    cosines, sines, queries = (given.pointer("float") for _ in range(3))
    kept, query_heads = given.pointer("half"), total - kv_heads * 2

    def read(token: Value, head: Value) -> Value:
        return (heads + (token * total + head) * head_dim).load(head_dim)

    def turned(token: Value, vector: Value) -> Value:
        cos, sin = ((table + token * head_dim).load(head_dim) for table in (cosines, sines))
        partners = vector.pick((lane + head_dim // 2) % head_dim for lane in range(head_dim))
        return partners.times_plus(sin, vector * cos)

    def write(token: Value, head: Value, start: Pointer, vector: Value) -> None:
        (start + (head * count + token) * head_dim).store(vector)

    for token in code.tasks():
        for head in code.range(0, query_heads):
            write(token, head, queries, turned(token, read(token, head)))
        for head in code.range(0, kv_heads):
            key, value = read(token, query_heads + head), read(token, query_heads + kv_heads + head)
            for index, vector in enumerate((turned(token, key), key, value)):
                write(token, kv_heads * index + head, kept, vector.to("half"))
