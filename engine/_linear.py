"""Matrix products with fixed weights: plain, packed for the CPU's caches, or in 8-bit integers."""

import functools
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

Linear = Callable[[Tensor], Tensor]  # (n, inputs) to (n, outputs)

TYPICAL_ROWS = 64  # a hint for oneDNN's choice of weight layout
MIXED_CHANNELS = 64


def fuse(*layers: nn.Linear, int8: bool) -> Linear:
    """One product that gives the outputs of all these layers side by side."""
    weight = _join([layer.weight.detach() for layer in layers])
    bias = None if layers[0].bias is None else _join([layer.bias.detach() for layer in layers])
    if int8:
        return Int8Linear(weight, bias)
    if weight.is_cpu and weight.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)
        return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
    return lambda inputs: nn.functional.linear(inputs, weight, bias)


def _join(tensors: list[Tensor]) -> Tensor:
    # On a CPU even one tensor is copied, or it would keep the whole checkpoint file mapped.
    return tensors[0] if len(tensors) == 1 and not tensors[0].is_cpu else torch.cat(tensors)


class Int8Linear:
    """Weights are rounded per output and inputs per token, so a token's result doesn't depend on its batch.

    A few channels of a transformer are far larger than the rest and would use up all eight bits.
    Inputs and weights are both mixed by an orthogonal matrix first, which leaves the product as it was.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._mixer = _hadamard(math.gcd(weight.shape[1], MIXED_CHANNELS))
        weight, step = self._mix(weight, _weight_levels())
        self._weight = torch.ops.onednn.qlinear_prepack(
            weight.div_(step).round_().to(torch.int8), [TYPICAL_ROWS, weight.shape[1]]
        )
        self._weight_steps = step.flatten()
        self._weight_zeros = torch.zeros(1, dtype=torch.long)
        self._offset = torch.tensor(128.5)  # to unsigned, and the half turns truncation into rounding
        self._bias = bias

    def __call__(self, inputs: Tensor) -> Tensor:
        mixed, step = self._mix(inputs, 127)
        levels = torch.addcdiv(self._offset, mixed, step, out=mixed).to(torch.uint8)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise.default(
            levels, 1.0, 128, self._weight, self._weight_steps, self._weight_zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        if self._bias is None:
            return outputs.mul_(step)
        return torch.addcmul(self._bias, outputs, step, out=outputs)

    def _mix(self, rows: Tensor, levels: int) -> tuple[Tensor, Tensor]:
        """The mixed rows, and the value of one integer step in each."""
        mixed = (rows.reshape(-1, len(self._mixer)) @ self._mixer).view(rows.shape)
        return mixed, mixed.abs().amax(-1, keepdim=True).add_(1e-20).div_(levels)


def _weight_levels() -> int:
    # Without VNNI, pairs of products are summed in 16 bits, and full-range weights would overflow that.
    features = torch.cpu.get_capabilities()
    return 127 if features.get("avx512_vnni") or features.get("avx_vnni") else 96


@functools.cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2), _hadamard(size // 2))
