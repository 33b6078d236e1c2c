"""Attention over keys that lie in several places, merged by their log-sum-exp.

Nothing is copied together and nothing is masked out, so the work is only what each query really sees.
"""

import functools
import math
from collections.abc import Sequence

import torch
from torch import Tensor

from longwatch.engine._model.kernels import attend_many
from longwatch.engine._model.span import Span


def attend(queries: Tensor, context: Sequence[Span], own: Span) -> Tensor:
    """Queries (heads, n, head_dim) see all of `context`, and `own` causally. Returns their shape.

    `own` holds the queries' own slots; a single query sees all of it, however long. If it has `ends`, they
    alone say what each query sees.
    """
    count = queries.shape[1]
    is_causal = count > 1 and own.ends is None
    if queries.dtype != own.keys.dtype:  # the CPU's fast path
        if all(span.is_plain for span in context):
            ends = torch.arange(1, count + 1, dtype=torch.int32) if is_causal else own.ends
            return attend_many(queries, [*context, own._replace(ends=ends)])
        *context, own = (
            each._replace(keys=each.keys.float(), values=each.values.float()) for each in (*context, own)
        )
    output, log_weight = _attend_causally(queries, own) if is_causal else _attend_to_all(queries, own)
    spans = [span for span in context if span.keys.shape[1]]
    for index, span in enumerate(spans, 1):
        part, part_log_weight = _attend_to_all(queries, span)
        share = torch.sigmoid(part_log_weight - log_weight).unsqueeze(-1)
        output = torch.lerp(output, part, share.to(output.dtype))
        if index < len(spans):
            log_weight = torch.logaddexp(log_weight, part_log_weight)
    return output


def attend_both_ways(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Every query sees all keys of its picture. All are (pictures, heads, n, head_dim)."""
    if queries.dtype == keys.dtype:
        return torch.nn.functional.scaled_dot_product_attention(queries, keys, values)
    everything = Span(keys.flatten(0, 1), values.flatten(0, 1))
    return attend_many(queries.flatten(0, 1), [everything]).view(queries.shape)


def attention_weights(queries: Tensor, keys: Tensor) -> Tensor:
    """(heads, n, slots): how each query would divide its attention among these keys alone."""
    scores = _fold(queries, keys).float() / math.sqrt(queries.shape[-1]) @ keys.float().mT
    return scores.softmax(-1).view(*queries.shape[:2], -1)


def _fold(queries: Tensor, keys: Tensor) -> Tensor:
    # Heads that share a KV head become more queries of that head, so the keys are read once.
    return queries.reshape(keys.shape[0], -1, queries.shape[-1])


def _attend_to_all(queries: Tensor, span: Span) -> tuple[Tensor, Tensor]:
    factor = 1 / (math.sqrt(queries.shape[-1]) * span.temperature)
    bias = span.slot_bias
    if span.ends is not None:
        is_unseen = torch.arange(span.keys.shape[1]) >= span.ends[:, None]
        bias = torch.where(is_unseen, -math.inf, 0.0 if bias is None else bias).repeat(
            len(queries) // len(span.keys), 1
        )
    output, log_weight = _kernel(_fold(queries, span.keys), span.keys, span.values, factor, False, bias)
    if span.scale * span.temperature != 1:
        log_weight = log_weight * (span.scale * span.temperature)
    if span.bias:
        log_weight = log_weight + span.bias
    return output.reshape(queries.shape), log_weight.reshape(queries.shape[:2])


def _attend_causally(queries: Tensor, own: Span) -> tuple[Tensor, Tensor]:
    group = queries.shape[0] // own.keys.shape[0]
    keys, values = own.keys.repeat_interleave(group, 0), own.values.repeat_interleave(group, 0)
    return _kernel(queries, keys, values, 1 / math.sqrt(queries.shape[-1]), is_causal=True)


def _kernel(
    queries: Tensor, keys: Tensor, values: Tensor, factor: float, is_causal: bool, bias: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    # torch's public attention drops the log-sum-exp, so its fused kernels are called directly.
    inputs = (queries[None], keys[None], values[None], 0.0, is_causal)
    if queries.is_cpu:
        mask = None if bias is None else torch.atleast_2d(bias).to(queries.dtype)
        fused = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu.default
        output, log_weight = fused(*inputs, attn_mask=mask, scale=factor)
    elif queries.is_cuda and queries.dtype != torch.float32 and bias is None and _has_flash(queries.device):
        output, log_weight, *_ = torch.ops.aten._scaled_dot_product_flash_attention.default(
            *inputs, scale=factor
        )
    else:
        return unfused_kernel(queries, keys, values, factor, is_causal, bias)
    return output[0], log_weight[0]


def unfused_kernel(
    queries: Tensor, keys: Tensor, values: Tensor, factor: float, is_causal: bool, bias: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    scores = (
        queries.float() * factor @ keys.float().mT
    )  # 16 bits would overflow, or lose large scores' digits
    if bias is not None:
        scores += bias
    if is_causal:
        scores += torch.full(scores.shape[-2:], -math.inf, device=scores.device).triu(1)
    return scores.softmax(-1).to(values.dtype) @ values, scores.logsumexp(-1)


@functools.cache
def _has_flash(device: torch.device) -> bool:
    return (
        torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device)[0] >= 8
    )
