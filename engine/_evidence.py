"""Which moments an answer drew on, judged by where its tokens looked."""

import torch
from torch import Tensor

from longwatch.engine._attention import attention_weights
from longwatch.engine._state import StreamState
from longwatch.engine._steps import Steps
from longwatch.engine._types import Evidence

MAX_EVIDENCE = 3
MAX_QUERIES = 64  # the last of the question's tokens, and again the first of the answer's


def evidence_layers(layers: int) -> range:
    return range(layers // 2, max(layers * 7 // 8, layers // 2 + 1))


def gather_evidence(
    state: StreamState, length: int, queries: dict[int, Tensor]
) -> Steps[tuple[Evidence, ...]]:
    """`queries` holds (heads, n, head_dim) a layer; `length` is the number of slots that they saw."""
    memory, records = state.memory, state.moments.records
    ids, ranks = memory.origins[:, :length].unique(return_inverse=True)
    scores = torch.zeros(len(ids))
    for layer, layer_queries in queries.items():
        weights = attention_weights(layer_queries, memory.span(layer, 0, length).keys).flatten(0, 1)
        shares = weights.new_zeros(len(weights), len(ids)).index_add_(
            1, ranks[layer].to(weights.device), weights
        )
        # Most heads spread their attention thinly. The power lets the few that single a moment out decide.
        scores += (shares**4).sum(0).cpu()
        yield None
    ranked = sorted(
        ((score, key) for score, key in zip(scores.tolist(), ids.tolist(), strict=True) if key in records),
        reverse=True,
    )
    total = sum(score for score, _ in ranked) or 1
    return tuple(
        Evidence(key, records[key].moment.time, score / total) for score, key in ranked[:MAX_EVIDENCE]
    )
