"""The SigLIP vision transformer, able to re-encode just some of a picture's patches."""

from typing import Any

import torch
from torch import Tensor, nn

from longwatch.engine._linear import fuse
from longwatch.engine._steps import Steps


class _Layer:
    def __init__(self, source: Any, int8: bool) -> None:
        attention = source.self_attn
        self._heads = attention.num_heads
        self._attention_norm, self._mlp_norm = own_copy(source.layer_norm1), own_copy(source.layer_norm2)
        self._qkv = fuse(attention.q_proj, attention.k_proj, attention.v_proj, int8=int8)
        self._attention_out = fuse(attention.out_proj, int8=int8)
        self._up, self._down = fuse(source.mlp.fc1, int8=int8), fuse(source.mlp.fc2, int8=int8)
        # The erf form is within 0.0005 of the tanh form, far below int8's rounding, and five times faster.
        self._activation = nn.functional.gelu if int8 else source.mlp.activation_fn

    def project(self, hidden: Tensor) -> Tensor:
        """Queries, keys and values as (3, heads, patches, head_dim)."""
        heads = self._qkv(self._attention_norm(hidden)).view(len(hidden), 3, self._heads, -1)
        return heads.permute(1, 2, 0, 3)

    def attend(self, hidden: Tensor, queries: Tensor, keys_and_values: Tensor) -> Tensor:
        attended = nn.functional.scaled_dot_product_attention(queries[None], *keys_and_values[:, None])[0]
        return self._attention_out(attended.transpose(0, 1).reshape(hidden.shape)).add_(hidden)

    def feed_forward(self, hidden: Tensor) -> Tensor:
        return self._down(self._activation(self._up(self._mlp_norm(hidden)))).add_(hidden)


class Siglip:
    def __init__(self, source: Any, int8: bool) -> None:
        embeddings = source.embeddings
        self.image_size: int = embeddings.image_size
        self.patch_size: int = embeddings.patch_size
        self.side: int = self.image_size // self.patch_size  # patches along an edge
        self.patch_weight: Tensor = embeddings.patch_embedding.weight.detach().flatten(1).clone()
        self._patch_offsets = (
            embeddings.position_embedding.weight + embeddings.patch_embedding.bias
        ).detach()
        self.layers = [_Layer(layer, int8) for layer in source.encoder.layers]

    def patches(self, image: Tensor) -> Tensor:
        """(3, size, size) to (patches, 3 * patch_size ** 2), row by row."""
        size = self.patch_size
        return (
            image.unfold(1, size, size).unfold(2, size, size).permute(1, 2, 0, 3, 4).reshape(self.side**2, -1)
        )

    def encode(
        self, patches: Tensor, chosen: Tensor | slice = slice(None), cache: list[Tensor] | None = None
    ) -> Steps[Tensor]:
        """The last states of the chosen patches, which attend to the cached keys and values of the rest.

        An empty `cache` is filled, with (2, heads, patches, head_dim) a layer; a filled one is updated.
        """
        hidden = torch.addmm(self._patch_offsets[chosen], patches[chosen], self.patch_weight.T)
        for index, layer in enumerate(self.layers):
            heads = layer.project(hidden)
            keys_and_values = heads[1:]
            if cache is not None:
                if index == len(cache):
                    cache.append(keys_and_values.new_empty(keys_and_values.shape))
                cache[index][:, :, chosen] = keys_and_values
                keys_and_values = cache[index]
            hidden = layer.attend(hidden, heads[0], keys_and_values)
            yield None
            hidden = layer.feed_forward(hidden)
            yield None
        return hidden


def own_copy(module: nn.Module) -> nn.Module:
    """Detach a small module's weights from the checkpoint file, so that the file can be unmapped."""
    for parameter in module.parameters():
        parameter.data = parameter.data.clone()
    return module
