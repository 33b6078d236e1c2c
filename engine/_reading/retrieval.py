"""Steering a question towards the frames that it is about, in the same forward pass.

Some middle layers find the frame that a question's words name, but a small model's later layers then read
from every similar frame. So the layers after those are biased towards what they found.
"""

import torch
from torch import Tensor

from longwatch.engine._memory import NO_ORIGIN, Memory
from longwatch.engine._model import Span, sent
from longwatch.engine._reading.evidence import peak_attention

CLEAR_SCORE = 0.1  # far below this no frame stands out, as in "summarise", and all keep their weight
LEAST_WEIGHT = 0.02


class Retrieval:
    """For a memory whose layers all hold the same slots."""

    def __init__(self, memory: Memory, layers: tuple[int, ...], question_tokens: int) -> None:
        self._ids, ranks = memory.origins[0, : memory.cursor.length].unique(return_inverse=True)
        self._ranks = sent(ranks, memory.keys.device)
        self._is_frame = sent(self._ids != NO_ORIGIN, memory.keys.device)
        self._scores = torch.zeros(len(self._ids), device=memory.keys.device)
        self._layers, self._question_tokens = layers, question_tokens
        self._bias: Tensor | None = None

    def observe(self, layer: int, queries: Tensor, keys: Tensor) -> None:
        if layer in self._layers:
            found = peak_attention(queries[:, -self._question_tokens :], keys, self._ranks, len(self._ids))
            self._scores += found * self._is_frame
            weights = (self._scores + CLEAR_SCORE) / (self._scores.max() + CLEAR_SCORE)
            self._bias = weights.clamp_min(LEAST_WEIGHT).log().mul_(self._is_frame)[self._ranks]

    def steered(self, layer: int, context: list[Span]) -> list[Span]:
        """`context` is all of memory, as one span."""
        return [context[0]._replace(slot_bias=self._bias)] if layer > self._layers[0] else context
