"""Which moments an answer drew on, judged by where its tokens looked."""

from collections.abc import Sequence

import torch
from torch import Tensor

from longwatch.engine._backbones import Backbone
from longwatch.engine._base import Evidence, Steps
from longwatch.engine._memory import StreamState
from longwatch.engine._model import attention_weights

MAX_EVIDENCE = 3
MAX_QUERIES = 64  # the last of the question's tokens, and again the first of the answer's


def evidence_layers(backbone: Backbone) -> Sequence[int]:
    layers = len(backbone.decoder.layers)
    return backbone.retrieval_layers or range(layers // 2, max(layers * 7 // 8, layers // 2 + 1))


def peak_attention(queries: Tensor, keys: Tensor, ranks: Tensor, moments: int) -> Tensor:
    """How strongly some head of some query singles out each moment. `ranks` gives each slot's moment."""
    weights = attention_weights(queries, keys).flatten(0, 1)
    shares = weights.new_zeros(len(weights), moments).scatter_add_(1, ranks.expand_as(weights), weights)
    return shares.pow(4).sum(0)  # most heads spread their attention thinly; the power silences them


def gather_evidence(
    state: StreamState, length: int, queries: dict[int, Tensor]
) -> Steps[tuple[Evidence, ...]]:
    """`queries` holds (heads, n, head_dim) a layer; `length` is the number of slots that they saw."""
    memory, records = state.memory, state.moments.records
    ids, ranks = memory.origins[:, :length].unique(return_inverse=True)
    scores = torch.zeros(len(ids))
    for layer, layer_queries in queries.items():
        keys = memory.span(layer, 0, length).keys
        scores += peak_attention(layer_queries, keys, ranks[layer].to(keys.device), len(ids)).cpu()
        yield None
    ranked = sorted(
        ((score, key) for score, key in zip(scores.tolist(), ids.tolist(), strict=True) if key in records),
        reverse=True,
    )
    total = sum(score for score, _ in ranked) or 1
    return tuple(
        Evidence(key, records[key].moment.time, score / total) for score, key in ranked[:MAX_EVIDENCE]
    )
