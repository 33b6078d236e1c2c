"""Running a dialogue over a stream's memory, with scratch keys and values that are dropped afterwards."""

import math
from typing import Literal

import torch
from torch import Tensor

from longwatch.engine._answer.retrieval import Retrieval
from longwatch.engine._base.steps import Steps, finish
from longwatch.engine._memory.state import StreamState
from longwatch.engine._model.attention import Span, attend
from longwatch.engine._model.decoder import Projection
from longwatch.engine._model.static_pass import ROWS, StaticPass
from longwatch.engine._model.tokens import Tokens

CHUNK_TOKENS = 256  # a long question takes several steps, so that other answers keep flowing
PAST_WEIGHT = 0.1  # in a question about the present, all of memory weighs this much of the newest frame

View = Literal["memory", "mostly newest", "newest"]


class Reading:
    """Sees memory as it was when this was made. The caller keeps it from being rewritten meanwhile."""

    def __init__(
        self, state: StreamState, slots: int, view: View = "memory", retrieval: Retrieval | None = None
    ) -> None:
        memory, self._decoder = state.memory, state.model.decoder
        layers, kv_heads, _, head_dim = memory.keys.shape
        self._context = _context(state, view)
        self._keys = memory.keys.new_empty(layers, kv_heads, slots, head_dim)
        self._values = torch.empty_like(self._keys)
        self._start_position = memory.cursor.end_position
        self._used = 0
        self._retrieval = retrieval
        self._is_at_question = False  # the last chunk of the first read
        self._static_pass = state.model.static_passes.for_context(self._context[0], slots)
        self._name = object()  # for the static pass to know us by, without keeping our memory alive
        self.last_queries: dict[int, Tensor] = {}  # by layer, of the last chunk; valid for this step

    def read(self, tokens: Tokens) -> Steps[Tensor]:
        """Take these tokens in, a chunk a step, and return the logits of the next."""
        positions = tokens.positions(self._start_position + self._used)
        is_first_read = self._used == 0
        must_observe = is_first_read and self._retrieval is not None
        if self._static_pass is not None and len(tokens) <= ROWS[-1] and not must_observe:
            return self._read_statically(self._static_pass, tokens.embeddings, positions)
        # The odd part goes first, so that the last chunk holds the whole question.
        stops = range(len(tokens) % CHUNK_TOKENS or CHUNK_TOKENS, len(tokens) + 1, CHUNK_TOKENS)
        for stop in stops:
            self._is_at_question = is_first_read and stop == stops[-1]
            chunk = slice(max(0, stop - CHUNK_TOKENS), stop)
            hidden = finish(self._forward(tokens.embeddings[chunk], positions[:, chunk]))
            if stop != stops[-1]:
                yield None
        return self._decoder.logits(hidden)

    def read_gently(self, tokens: Tokens) -> Steps[Tensor]:
        """Like `read`, but a layer a step, for work that must not hold up a question."""
        positions = tokens.positions(self._start_position + self._used)
        return self._decoder.logits((yield from self._forward(tokens.embeddings, positions)))

    def _read_statically(self, static_pass: StaticPass, embeddings: Tensor, positions: Tensor) -> Tensor:
        if static_pass.reader is not self._name:
            layers = range(len(self._context))
            static_pass.load(self._name, [[*self._held(layer), self._scratch(layer)] for layer in layers])
        outputs, own = static_pass.run(embeddings, positions)
        slots = slice(self._used, self._used + len(embeddings))
        self._keys[:, :, slots], self._values[:, :, slots] = (
            own.keys,
            own.values,
        )  # another reader may come next
        self._used, self.last_queries = slots.stop, dict(enumerate(outputs.queries))
        return outputs.logits

    def _held(self, layer: int) -> list[Span]:
        context = self._context[layer]
        return (
            context
            if self._retrieval is None
            else [context[0]._replace(slot_bias=self._retrieval.bias(layer))]
        )

    def _scratch(self, layer: int, new: int = 0) -> Span:
        return Span(self._keys[layer, :, : self._used + new], self._values[layer, :, : self._used + new])

    def _forward(self, embeddings: Tensor, positions: Tensor) -> Steps[Tensor]:
        hidden = yield from self._decoder.forward(embeddings, positions, self._attention)
        self._used += len(embeddings)
        return hidden

    def _attention(self, layer: int, projection: Projection) -> Tensor:
        count = projection.keys.shape[1]
        own = self._scratch(layer, count)
        own.keys[:, -count:], own.values[:, -count:] = projection.keys, projection.values
        self.last_queries[layer] = projection.queries
        context = self._held(layer)
        if self._retrieval is not None and self._is_at_question:
            self._retrieval.observe(layer, projection.queries, context[0].keys)
        if projection.queries.shape[1] == 1:
            return attend(projection.queries, context, own)
        return attend(
            projection.queries, [*context, self._scratch(layer)], Span(projection.keys, projection.values)
        )


def _context(state: StreamState, view: View) -> list[list[Span]]:
    memory, present = state.memory, state.present
    held = [
        state.encoding.question_context(memory, layer, memory.cursor.length)
        for layer in range(len(memory.keys))
    ]
    if view == "memory" or present is None:
        return held
    newest = present.with_prompt(memory, state.model.decoder.rotary)
    if view == "newest":
        return [[span] for span in newest]
    bias = math.log(PAST_WEIGHT * present.values.shape[2] / memory.cursor.length)
    return [
        [span, *(each._replace(bias=bias) for each in spans)]
        for span, spans in zip(newest, held, strict=True)
    ]
