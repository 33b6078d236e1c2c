"""Running a dialogue over a stream's memory, with scratch keys and values that are dropped afterwards."""

import torch
from torch import Tensor

from longwatch.engine._attention import Span, attend
from longwatch.engine._decoder import Projection
from longwatch.engine._state import StreamState
from longwatch.engine._steps import Steps, finish
from longwatch.engine._tokens import Tokens

CHUNK_TOKENS = 256  # a long question takes several steps, so that other answers keep flowing


class Reading:
    """Sees memory as it was when this was made. The caller keeps the stream's gate held meanwhile."""

    def __init__(self, state: StreamState, slots: int) -> None:
        memory, self._decoder = state.memory, state.model.decoder
        layers, kv_heads, _, head_dim = memory.keys.shape
        self._context = [
            state.encoding.question_context(memory, layer, memory.cursor.length) for layer in range(layers)
        ]
        self._keys = memory.keys.new_empty(layers, kv_heads, slots, head_dim)
        self._values = torch.empty_like(self._keys)
        self._start_position = memory.cursor.end_position
        self._used = 0

    def read(self, tokens: Tokens) -> Steps[Tensor]:
        """Take these tokens in, and return the logits of the next."""
        positions = tokens.positions(self._start_position + self._used)
        for start in range(0, len(tokens), CHUNK_TOKENS):
            if start:
                yield None
            embeddings = tokens.embeddings[start : start + CHUNK_TOKENS]
            chunk_positions = positions[:, start : start + CHUNK_TOKENS]
            hidden = finish(self._decoder.forward(embeddings, chunk_positions, self._attention))
            self._used += len(embeddings)
        return self._decoder.logits(hidden)

    def _attention(self, layer: int, projection: Projection) -> Tensor:
        keys, values, used = self._keys[layer], self._values[layer], self._used
        stop = used + projection.keys.shape[1]
        keys[:, used:stop], values[:, used:stop] = projection.keys, projection.values
        if projection.queries.shape[1] == 1:
            return attend(projection.queries, self._context[layer], Span(keys[:, :stop], values[:, :stop]))
        context = [*self._context[layer], Span(keys[:, :used], values[:, :used])]
        return attend(projection.queries, context, Span(projection.keys, projection.values))
