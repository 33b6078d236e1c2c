"""The language model's layers, run over whatever keys and values the caller provides."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from longwatch.engine._base import Steps
from longwatch.engine._model.blocks import building_blocks
from longwatch.engine._model.blocks.base import Blocks, Mlp
from longwatch.engine._model.blocks.floats import float_norm
from longwatch.engine._model.device import sent
from longwatch.engine._model.rotary import Rotary, Rotation


class Projection(NamedTuple):
    queries: Tensor  # (heads, n, head_dim), rotated
    keys: Tensor  # (kv_heads, n, head_dim), rotated
    unrotated_keys: Tensor
    values: Tensor


# Given a layer's index and its projection, returns the attention output in the queries' shape.
Attention = Callable[[int, Projection], Tensor]


class Layer:
    """One Llama, Qwen2 or Qwen3 layer."""

    def __init__(self, source: Any, blocks: Blocks) -> None:
        attention, mlp = source.self_attn, source.mlp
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
        heads = self._qkv(hidden).view(len(hidden), -1, self.head_dim).transpose(0, 1)
        turning, values = heads[: -self.kv_heads], heads[-self.kv_heads :]
        if self._head_norms is not None:
            query_norm, key_norm = self._head_norms
            turning = torch.cat([query_norm(turning[: self.heads]), key_norm(turning[self.heads :])])
        turned = rotation.apply(turning)
        return Projection(turned[: self.heads], turned[self.heads :], turning[self.heads :], values)

    def complete(self, hidden: Tensor, attended: Tensor) -> Tensor:
        return self._rest(hidden, attended.transpose(0, 1).reshape(len(hidden), -1))


class Decoder:
    def __init__(self, language_model: Any, head: nn.Linear, channel_axes: Tensor | None, int8: bool) -> None:
        """Takes the layers out of `language_model`, so that only one copy of the weights is held."""
        self.layers = []
        with building_blocks(int8) as blocks:
            while language_model.layers:
                self.layers.append(Layer(language_model.layers.pop(0), blocks))
            self._head = blocks.project(language_model.norm, head)
        rotary = language_model.rotary_emb
        self.rotary = Rotary(rotary.inv_freq, rotary.attention_scaling, channel_axes)
        self.position_axes = 1 if channel_axes is None else 3
        table: Tensor = language_model.embed_tokens.weight.detach()
        self.device, self.dtype = table.device, table.dtype
        self._table = table.to(torch.float16 if int8 else table.dtype, copy=table.is_cpu)

    def embed(self, token_ids: list[int] | Tensor) -> Tensor:
        rows = sent(torch.as_tensor(token_ids, dtype=torch.long), self.device)
        return self._table[rows].to(self.dtype)

    def forward(
        self, embeddings: Tensor, positions: Tensor, attention: Attention, deepstack: Tensor | None = None
    ) -> Steps[Tensor]:
        """One layer a step. Returns the last token's state, (1, hidden)."""
        hidden, rotation = embeddings, self.rotary.at(positions)
        for index, layer in enumerate(self.layers):
            projection = layer.project(hidden, rotation)
            if layer is self.layers[-1]:  # only the keys and values of the other tokens are ever read
                hidden, projection = hidden[-1:], projection._replace(queries=projection.queries[:, -1:])
            hidden = layer.complete(hidden, attention(index, projection))
            if deepstack is not None and index < len(deepstack):
                hidden += deepstack[index, -len(hidden) :]
            yield None
        return hidden

    def logits(self, hidden: Tensor) -> Tensor:
        return self._head(hidden)[0].float()
