"""Blocks whose products are in 8-bit integers. For CPUs with AVX2."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from longwatch.engine._base import InputError
from longwatch.engine._model.blocks.base import Complete, Mlp, Project, joined
from longwatch.engine._model.kernels import Pages, Preparation, Product


class IntegerBlocks:
    key_dtype: torch.dtype | None = torch.float16

    def __init__(self) -> None:
        self._pages = Pages()

    def project(self, norm: Any, *layers: nn.Linear) -> Project:
        if norm is None:
            return Product(self._pages, *joined(*layers), Preparation())
        weight, bias = joined(norm)
        is_centred = isinstance(norm, nn.LayerNorm)
        preparation = (
            Preparation("layer_norm", norm.eps)
            if is_centred
            else Preparation("rms_norm", norm.variance_epsilon)
        )
        both = torch.stack([weight, torch.zeros_like(weight) if bias is None else bias])
        return Product(self._pages, *joined(*layers), preparation, both)

    def complete(self, attention_out: nn.Linear, mlp: Mlp) -> Complete:
        out, up = (
            Product(self._pages, *joined(attention_out), Preparation()),
            self.project(mlp.norm, *mlp.ups),
        )
        down = Product(
            self._pages, *joined(mlp.down), _activation(mlp.activation, is_gated=len(mlp.ups) == 2)
        )

        def run(hidden: Tensor, attended: Tensor) -> Tensor:
            hidden = out(attended, hidden)
            return down(up(hidden), hidden)

        return run


def _activation(activation: Callable[[Tensor], Tensor], is_gated: bool) -> Preparation:
    """Known by its values, since transformers has several classes for each."""
    probe = torch.linspace(-4, 4, 17)
    if torch.allclose(activation(probe), nn.functional.silu(probe), atol=1e-3):
        return Preparation("silu", is_gated=is_gated)
    # GELU's two forms are within 0.0005 of each other, far below int8's rounding.
    if torch.allclose(activation(probe), nn.functional.gelu(probe), atol=1e-3):
        return Preparation("gelu", is_gated=is_gated)
    raise InputError(f"this model's activation, {activation}, has no int8 form: use precision exact")
