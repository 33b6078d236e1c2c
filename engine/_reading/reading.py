"""Running a dialogue over a stream's memory, with scratch keys and values that are dropped afterwards."""

import functools
import math
from typing import Literal

import torch
from torch import Tensor

from longwatch.engine._base import Steps, finish
from longwatch.engine._memory import StreamState
from longwatch.engine._model import (
    ROWS,
    Attention,
    Projection,
    Span,
    StaticPass,
    TokenContext,
    Tokens,
    attend,
)
from longwatch.engine._reading.retrieval import Retrieval

CHUNK_TOKENS = 256  # a long question takes several steps, so that other answers keep flowing
PAST_WEIGHT = 0.1  # in a question about the present, all of memory weighs this much of the newest frame

View = Literal["memory", "mostly newest", "nothing"]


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
        self._position = 0 if view == "nothing" else memory.cursor.end_position
        self._used = 0
        self._retrieval = retrieval  # until the question has been read
        self._static_pass = state.model.static_passes.for_context(self._context[0], slots)
        self._name = object()  # for the static pass to know us by, without keeping our memory alive
        self._token_context: TokenContext | None = None
        self._queries: dict[int, Tensor] = {}  # by layer, of the last chunk

    def read(self, tokens: Tokens) -> Steps[Tensor]:
        """Take these tokens in, a chunk a step, and return the logits of the next."""
        positions = self._place(tokens)
        if self._static_pass is not None and len(tokens) <= ROWS[-1] and self._retrieval is None:
            return self._read_statically(self._static_pass, tokens.embeddings, positions)
        # The odd part goes first, so that the last chunk holds the whole question.
        *stops, _ = range(len(tokens) % CHUNK_TOKENS or CHUNK_TOKENS, len(tokens) + 1, CHUNK_TOKENS)
        for stop in stops:
            chunk = slice(max(0, stop - CHUNK_TOKENS), stop)
            finish(self._forward(tokens.embeddings[chunk], positions[:, chunk], self._attention))
            yield None
        attention = functools.partial(self._attention, retrieval=self._retrieval)
        hidden = finish(
            self._forward(tokens.embeddings[-CHUNK_TOKENS:], positions[:, -CHUNK_TOKENS:], attention)
        )
        if self._retrieval is not None:
            self._context = [self._retrieval.steered(*layer) for layer in enumerate(self._context)]
            self._retrieval = None
        return self._decoder.logits(hidden)

    def read_next(self, token: Tokens) -> Steps[Tensor]:
        """Like `read` for an answer's token, after a step in which other answers' tokens may join it."""
        if not self._decoder.has_kernels or not all(span.is_plain for span in self._context[0]):
            yield None
            return (yield from self.read(token))
        if self._token_context is None:
            layers = zip(self._context, self._keys, self._values, strict=True)
            self._token_context = TokenContext([[*spans, Span(*own)] for spans, *own in layers])
        self._token_context.put_next_in(self._used)
        position = self._place(token)
        logits, queries = yield from self._decoder.read_token(token.embeddings, position, self._token_context)
        self._used, self._queries = self._used + 1, dict(enumerate(queries))
        return logits

    def last_queries(self, layer: int, count: int) -> Tensor:
        """(heads, count, head_dim), of the last tokens read."""
        queries = self._queries[layer][:, -count:]
        return queries if self._static_pass is None else queries.clone()  # its next run overwrites them

    def read_gently(self, tokens: Tokens) -> Steps[Tensor]:
        """Like `read`, but a layer a step, for work that must not hold up a question."""
        positions = self._place(tokens)
        return self._decoder.logits(
            (yield from self._forward(tokens.embeddings, positions, self._attention, tokens.deepstack))
        )

    def rewind(self, first: Tokens) -> None:
        """Forget all but the tokens that were read first, in a reading that sees no memory."""
        self._used, self._position, self._name = len(first), first.advance, object()

    def _place(self, tokens: Tokens) -> Tensor:
        start, self._position = self._position, self._position + tokens.advance
        return tokens.positions(start)

    def _read_statically(self, static_pass: StaticPass, embeddings: Tensor, positions: Tensor) -> Tensor:
        if static_pass.reader is not self._name:
            layers = range(len(self._context))
            static_pass.load(self._name, [[*self._context[layer], self._scratch(layer)] for layer in layers])
        outputs, own = static_pass.run(embeddings, positions)
        slots = slice(self._used, self._used + len(embeddings))
        # Another reader may have the static pass next.
        self._keys[:, :, slots], self._values[:, :, slots] = own.keys, own.values
        self._used, self._queries = slots.stop, dict(enumerate(outputs.queries))
        return outputs.logits

    def _scratch(self, layer: int, new: int = 0) -> Span:
        return Span(self._keys[layer, :, : self._used + new], self._values[layer, :, : self._used + new])

    def _forward(
        self, embeddings: Tensor, positions: Tensor, attention: Attention, deepstack: Tensor | None = None
    ) -> Steps[Tensor]:
        hidden = yield from self._decoder.forward(embeddings, positions, attention, deepstack)
        self._used += len(embeddings)
        return hidden

    def _attention(self, layer: int, projection: Projection, retrieval: Retrieval | None = None) -> Tensor:
        count = projection.keys.shape[1]
        own = self._scratch(layer, count)
        own.keys[:, -count:], own.values[:, -count:] = projection.keys, projection.values
        self._queries[layer] = projection.queries
        context = self._context[layer]
        if retrieval is not None:
            context = retrieval.steered(layer, context)
            retrieval.observe(layer, projection.queries, context[0].keys)
        if projection.queries.shape[1] == 1:
            return attend(projection.queries, context, own)
        return attend(
            projection.queries, [*context, self._scratch(layer)], Span(projection.keys, projection.values)
        )


def _context(state: StreamState, view: View) -> list[list[Span]]:
    memory, present = state.memory, state.present
    if view == "nothing":
        return [[] for _ in memory.keys]
    held = [
        state.encoding.question_context(memory, layer, memory.cursor.length)
        for layer in range(len(memory.keys))
    ]
    if view == "memory" or present is None:
        return held
    newest = present.with_prompt(memory, state.model.decoder.rotary)
    bias = math.log(PAST_WEIGHT * present.values.shape[2] / memory.cursor.length)
    return [
        [span, *(each._replace(bias=bias) for each in spans)]
        for span, spans in zip(newest, held, strict=True)
    ]
