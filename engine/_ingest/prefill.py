"""New video tokens through the decoder, which gives the keys and values that memory keeps."""

from collections.abc import Sequence

import torch
from torch import Tensor

from longwatch.engine._base import Steps
from longwatch.engine._memory import Present, StreamState
from longwatch.engine._model import Projection, Span, Tokens, attend, join_deepstack


def prefill(
    state: StreamState, parts: Sequence[Tokens], positions: Tensor, visible: int
) -> Steps[list[Projection]]:
    """`visible` is the number of slots that come before these tokens."""
    layers = []

    def attention(layer: int, projection: Projection) -> Tensor:
        layers.append(projection)
        return _attend(state, layer, visible, projection.queries, Span(projection.keys, projection.values))

    embeddings = torch.cat([part.embeddings for part in parts])
    yield from state.model.decoder.forward(embeddings, positions, attention, join_deepstack(parts))
    return layers


def prefill_changes(
    state: StreamState, tokens: Tokens, positions: Tensor, visible: int, before: Present, same: Tensor
) -> Steps[list[Projection]]:
    """Like `prefill` for one frame, but its `same` tokens take the keys and values of the frame before.

    `same` counts back from the end of both frames, since their time stamps can differ in length.
    """
    decoder, layers = state.model.decoder, []
    rows = torch.arange(len(tokens))
    fresh = rows[torch.ones(len(tokens), dtype=torch.bool).index_fill_(0, rows[same], False)]
    ends = (fresh + 1).int()

    def widened(held: Tensor) -> Tensor:
        whole = held.new_zeros(*held.shape[:2], len(rows), held.shape[3])
        return whole.index_copy_(2, rows[same], held[:, :, same])

    unrotated_keys, values = widened(before.unrotated_keys), widened(before.values)
    keys = decoder.rotary.at(positions).apply(unrotated_keys)

    def attention(layer: int, part: Projection) -> Tensor:
        whole = Projection(
            part.queries,
            keys[layer].index_copy_(1, fresh, part.keys),
            unrotated_keys[layer].index_copy_(1, fresh, part.unrotated_keys),
            values[layer].index_copy_(1, fresh, part.values),
        )
        layers.append(whole)
        own = Span(whole.keys, whole.values, ends=ends[-part.queries.shape[1] :])
        return _attend(state, layer, visible, part.queries, own)

    yield from decoder.forward(tokens.embeddings[fresh], positions[:, fresh], attention)
    return layers


def _attend(state: StreamState, layer: int, visible: int, queries: Tensor, own: Span) -> Tensor:
    context = state.encoding.frame_context(state.memory, layer, visible) if visible else []
    with state.stopwatch.part("attention"):
        return attend(queries, context, own)
