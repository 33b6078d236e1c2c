"""The SigLIP vision transformer, able to re-encode just some of a picture's patches."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from longwatch.engine._backbones.pixels import Statistics, normalize, resize
from longwatch.engine._base import Pixels, Steps
from longwatch.engine._model import Blocks, Mlp, attend_both_ways


class SiglipLayer:
    def __init__(self, source: Any, blocks: Blocks) -> None:
        attention, mlp = source.self_attn, source.mlp
        self._heads = attention.num_heads
        self._qkv = blocks.project(source.layer_norm1, attention.q_proj, attention.k_proj, attention.v_proj)
        self.complete = blocks.complete(
            attention.out_proj, Mlp(source.layer_norm2, (mlp.fc1,), mlp.activation_fn, mlp.fc2)
        )

    def project(self, hidden: Tensor, pictures: int) -> Tensor:
        """Queries, keys and values as (3, pictures, heads, patches, head_dim)."""
        heads = self._qkv(hidden).view(pictures, len(hidden) // pictures, 3, self._heads, -1)
        return heads.permute(2, 0, 3, 1, 4)


class Siglip:
    def __init__(self, source: Any, blocks: Blocks) -> None:
        embeddings = source.embeddings
        self.image_size: int = embeddings.image_size
        self.patch_size: int = embeddings.patch_size
        self.side: int = self.image_size // self.patch_size  # patches along an edge
        self.patch_weight: Tensor = embeddings.patch_embedding.weight.detach().flatten(1).clone()
        self._patch_offsets = (
            embeddings.position_embedding.weight + embeddings.patch_embedding.bias
        ).detach()
        self._key_dtype = blocks.key_dtype or self.patch_weight.dtype
        self.layers = []
        while source.encoder.layers:  # taken out, so that only one copy of the weights is held
            self.layers.append(SiglipLayer(source.encoder.layers.pop(0), blocks))

    def image(self, rgb: Pixels, mode: str) -> Tensor:
        return resize(rgb, self.image_size, self.image_size, mode)

    def patches(self, image: Tensor, statistics: Statistics) -> Tensor:
        """uint8 (3, size, size) to (patches, 3 * patch_size ** 2), row by row."""
        image, size = normalize(image, self.patch_weight, statistics), self.patch_size
        return (
            image.unfold(1, size, size).unfold(2, size, size).permute(1, 2, 0, 3, 4).reshape(self.side**2, -1)
        )

    def encode_frames(self, frames: Sequence[Pixels], mode: str, statistics: Statistics) -> Steps[Tensor]:
        """(frames, patches, width)."""
        patches = []
        for rgb in frames:
            patches.append(self.patches(self.image(rgb, mode), statistics))
            yield None
        return (yield from self.encode(torch.stack(patches)))

    def encode(
        self, patches: Tensor, chosen: Tensor | slice = slice(None), cache: list[Tensor] | None = None
    ) -> Steps[Tensor]:
        """The last states of the chosen patches, which attend to the cached keys and values of the rest.

        `patches` may hold several pictures along a first axis. An empty `cache` is filled, with
        (2, pictures, heads, patches, head_dim) a layer; a filled one is updated.
        """
        embedded = (patches[..., chosen, :] @ self.patch_weight.T).add_(self._patch_offsets[chosen])
        hidden, pictures = embedded.flatten(0, -2), embedded.shape[:-2].numel()
        for index, layer in enumerate(self.layers):
            heads = layer.project(hidden, pictures)
            keys_and_values = heads[1:].to(self._key_dtype)
            if cache is not None:
                if index == len(cache):
                    cache.append(keys_and_values.new_empty(keys_and_values.shape))
                cache[index][..., chosen, :] = keys_and_values
                keys_and_values = cache[index]
            attended = attend_both_ways(heads[0], *keys_and_values)
            yield None
            hidden = layer.complete(hidden, attended.transpose(1, 2).reshape(hidden.shape))
            yield None
        return hidden.view(embedded.shape)


def own_copy(module: nn.Module) -> nn.Module:
    """Detach a small module's weights from the checkpoint file, so that the file can be unmapped."""
    for parameter in module.parameters():
        parameter.data = parameter.data.clone()
    return module
