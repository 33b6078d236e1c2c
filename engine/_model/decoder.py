"""The language model's layers, run over whatever keys and values the caller provides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from longwatch.engine._base import Steps, finish
from longwatch.engine._model.blocks import building_blocks
from longwatch.engine._model.blocks.base import Blocks, Mlp
from longwatch.engine._model.blocks.floats import float_norm
from longwatch.engine._model.device import sent
from longwatch.engine._model.kernels import (
    Pages,
    TokenContext,
    attend_one_each,
    many_queries_kernel,
    one_query_kernel,
    turn_heads,
)
from longwatch.engine._model.rotary import Rotary, Rotation


class Projection(NamedTuple):
    queries: Tensor  # (heads, n, head_dim), rotated
    keys: Tensor  # (kv_heads, n, head_dim), rotated
    unrotated_keys: Tensor
    values: Tensor


# Given a layer's index and its projection, returns the attention output in the queries' shape.
Attention = Callable[[int, Projection], Tensor]


@dataclass(eq=False)
class _WaitingToken:
    embedding: Tensor  # (1, hidden)
    position: Tensor  # (axes, 1)
    context: TokenContext
    result: tuple[Tensor, Tensor] | None = None


class Layer:
    """One Llama, Qwen2 or Qwen3 layer."""

    def __init__(self, source: Any, blocks: Blocks, has_kernels: bool) -> None:
        attention, mlp = source.self_attn, source.mlp
        self._has_kernels = has_kernels
        self.head_dim: int = attention.head_dim
        self.heads: int = attention.q_proj.out_features // self.head_dim
        self.kv_heads: int = attention.k_proj.out_features // self.head_dim
        self._qkv = blocks.project(
            source.input_layernorm, attention.q_proj, attention.k_proj, attention.v_proj
        )
        self._head_norms = (
            (float_norm(attention.q_norm), float_norm(attention.k_norm))
            if hasattr(attention, "q_norm")
            else None
        )
        self._rest = blocks.complete(
            attention.o_proj,
            Mlp(source.post_attention_layernorm, (mlp.gate_proj, mlp.up_proj), mlp.act_fn, mlp.down_proj),
        )

    def project(self, hidden: Tensor, rotation: Rotation) -> Projection:
        heads = self._qkv(hidden).view(len(hidden), -1, self.head_dim)
        if self._head_norms is not None:
            queries, keys, values = heads.split([self.heads, self.kv_heads, self.kv_heads], 1)
            heads = torch.cat([self._head_norms[0](queries), self._head_norms[1](keys), values], 1)
        if self._has_kernels:
            return Projection(*turn_heads(heads, rotation, self.kv_heads))
        turning, values = heads.transpose(0, 1).split([self.heads + self.kv_heads, self.kv_heads])
        turned = rotation.apply(turning)
        return Projection(turned[: self.heads], turned[self.heads :], turning[self.heads :], values)

    def complete(self, hidden: Tensor, attended: Tensor) -> Tensor:
        return self._rest(hidden, attended.transpose(0, 1).reshape(len(hidden), -1))


class Decoder:
    def __init__(self, language_model: Any, head: nn.Linear, channel_axes: Tensor | None, int8: bool) -> None:
        """Takes the layers out of `language_model`, so that only one copy of the weights is held."""
        table: Tensor = language_model.embed_tokens.weight.detach()
        self.device, self.dtype, self.has_kernels = table.device, table.dtype, int8
        self._waiting: list[_WaitingToken] = []
        self.layers = []
        blocks = building_blocks(int8)
        self.key_dtype = blocks.key_dtype or table.dtype  # and values'
        while language_model.layers:
            self.layers.append(Layer(language_model.layers.pop(0), blocks, int8))
        self._head = blocks.project(language_model.norm, head)
        if int8:  # compiled now, and not while the first frame or question waits
            first = self.layers[0]
            many_queries_kernel(first.head_dim)
            one_query_kernel(first.head_dim, first.heads // first.kv_heads)
        rotary = language_model.rotary_emb
        self.rotary = Rotary(rotary.inv_freq, rotary.attention_scaling, channel_axes)
        self.position_axes = 1 if channel_axes is None else 3
        self._table = table.to(torch.float16 if int8 else table.dtype, copy=table.is_cpu)

    def new_slots(self, slots: int) -> Tensor:
        """Room for a stream's keys, or its values: (layers, kv_heads, slots, head_dim)."""
        shape = len(self.layers), self.layers[0].kv_heads, slots, self.layers[0].head_dim
        if self.has_kernels:
            return Pages().zeros(shape, self.key_dtype)
        return torch.empty(shape, dtype=self.key_dtype, device=self.device)

    def embed(self, token_ids: list[int] | Tensor) -> Tensor:
        rows = sent(torch.as_tensor(token_ids, dtype=torch.long), self.device)
        return self._table[rows].to(self.dtype)

    def forward(
        self,
        embeddings: Tensor,
        positions: Tensor,
        attention: Attention,
        deepstack: Tensor | None = None,
        wanted: int = 1,
    ) -> Steps[Tensor]:
        """One layer a step. Returns the last tokens' states, (wanted, hidden)."""
        hidden, rotation = embeddings, self.rotary.at(positions)
        for index, layer in enumerate(self.layers):
            projection = layer.project(hidden, rotation)
            if layer is self.layers[-1]:  # only the keys and values of the other tokens are ever read
                hidden = hidden[-wanted:]
                projection = projection._replace(queries=projection.queries[:, -wanted:])
            hidden = layer.complete(hidden, attention(index, projection))
            if deepstack is not None and index < len(deepstack):
                hidden += deepstack[index, -len(hidden) :]
            yield None
        return hidden

    def logits(self, hidden: Tensor) -> Tensor:
        return self._head(hidden)[0].float()

    def read_token(
        self, embedding: Tensor, position: Tensor, context: TokenContext
    ) -> Steps[tuple[Tensor, Tensor]]:
        """The next logits, and this token's queries as (layers, heads, 1, head_dim). Needs `has_kernels`.

        It waits a step, and whichever answer goes on first takes all waiting tokens through the weights.
        """
        self._waiting.append(token := _WaitingToken(embedding, position, context))
        try:
            yield None
            if token.result is None:
                self._read_together([each for each in self._waiting if each.result is None])
        finally:
            self._waiting.remove(token)
        assert token.result is not None
        return token.result

    def _read_together(self, tokens: list[_WaitingToken]) -> None:
        contexts, queries = [token.context for token in tokens], []

        def attention(layer: int, projection: Projection) -> Tensor:
            queries.append(projection.queries)
            return attend_one_each(layer, projection.queries, projection.keys, projection.values, contexts)

        embeddings = torch.cat([token.embedding for token in tokens])
        positions = torch.cat([token.position for token in tokens], 1)
        logits = self._head(finish(self.forward(embeddings, positions, attention, wanted=len(tokens))))
        by_token = torch.stack(queries).split(1, 2)
        for token, own_logits, own_queries in zip(tokens, logits, by_token, strict=True):
            token.result = own_logits, own_queries
