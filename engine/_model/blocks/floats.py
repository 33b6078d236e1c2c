"""Blocks in the model's own number format, on any device."""

from typing import Any

import torch
from torch import Tensor, nn

from longwatch.engine._model.blocks.base import Complete, Mlp, Project, joined

TYPICAL_ROWS = 64  # a hint for oneDNN's choice of weight layout


class FloatBlocks:
    key_dtype: torch.dtype | None = None

    def project(self, norm: nn.Module | None, *layers: nn.Linear) -> Project:
        product = _product(*joined(*layers))
        if norm is None:
            return product
        normalize = float_norm(norm)
        return lambda inputs: product(normalize(inputs))

    def complete(self, attention_out: nn.Linear, mlp: Mlp) -> Complete:
        out, down = self.project(None, attention_out), self.project(None, mlp.down)
        up, activation, is_gated = self.project(mlp.norm, *mlp.ups), mlp.activation, len(mlp.ups) == 2

        def run(hidden: Tensor, attended: Tensor) -> Tensor:
            hidden = out(attended).add_(hidden)
            if is_gated:
                gate, gated = up(hidden).chunk(2, -1)
                return down(activation(gate).mul_(gated)).add_(hidden)
            return down(activation(up(hidden))).add_(hidden)

        return run


def float_norm(norm: Any) -> Project:
    weight, bias = map(_owned, joined(norm))
    if isinstance(norm, nn.LayerNorm):
        epsilon = norm.eps
        return lambda inputs: nn.functional.layer_norm(inputs, weight.shape, weight, bias, epsilon)
    epsilon = norm.variance_epsilon
    return lambda inputs: nn.functional.rms_norm(inputs, weight.shape, weight, epsilon)


def _product(weight: Tensor, bias: Tensor | None) -> Project:
    bias = _owned(bias)
    if weight.is_cpu and weight.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)
        return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
    weight = _owned(weight)
    return lambda inputs: nn.functional.linear(inputs, weight, bias)


def _owned(tensor: Any) -> Any:
    """On a CPU, a checkpoint's own tensor would keep its whole file mapped."""
    return tensor.clone() if tensor is not None and tensor.is_cpu else tensor
