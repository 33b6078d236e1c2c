"""PEVLM against causal full attention, for one layer."""

import functools
from typing import Any

import torch
from torch import Tensor

from longwatch.engine._model import Placement, Span, attend
from longwatch.replay._bench.speed.timing import seconds

HEADS, KV_HEADS, HEAD_DIM = 15, 5, 64  # SmolVLM2-500M's
BLOCK_TOKENS = 4096
SINK_TOKENS = 96  # the prompt and one frame
LENGTHS = (12_500, 25_000, 50_000)


def pevlm_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """The engine's own calls, a block at a time."""
    sink = Span(keys[:, :SINK_TOKENS], values[:, :SINK_TOKENS])
    outputs = [attend(queries[:, :SINK_TOKENS], [], sink)]
    for start in range(SINK_TOKENS, keys.shape[1], BLOCK_TOKENS):
        block = slice(start, start + BLOCK_TOKENS)
        outputs.append(attend(queries[:, block], [sink], Span(keys[:, block], values[:, block])))
    return torch.cat(outputs, 1)


def full_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    # With `enable_gqa`, some devices would fall back to a kernel that holds every score at once.
    keys, values = (part.repeat_interleave(HEADS // KV_HEADS, 0)[None] for part in (keys, values))
    return torch.nn.functional.scaled_dot_product_attention(queries[None], keys, values, is_causal=True)[0]


def measure_attention(placement: Placement, is_brief: bool) -> list[dict[str, Any]]:
    def timed(tokens: int) -> dict[str, Any]:
        inputs = [
            torch.randn(heads, tokens, HEAD_DIM, device=placement.device, dtype=placement.dtype)
            for heads in (HEADS, KV_HEADS, KV_HEADS)
        ]
        pevlm = seconds(functools.partial(pevlm_attention, *inputs), placement.device, repeats=3)
        full = seconds(functools.partial(full_attention, *inputs), placement.device, repeats=3)
        return {"tokens": tokens, "full_seconds": full, "pevlm_seconds": pevlm, "speedup": full / pevlm}

    timed(2 * SINK_TOKENS)  # warm-up
    return [timed(tokens) for tokens in (LENGTHS[:1] if is_brief else LENGTHS)]
