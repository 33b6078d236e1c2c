"""Blocks whose products are in 8-bit integers, each run by ONNX Runtime in one call. For CPUs with AVX2.

Weights are rounded per output and inputs per token, so a token's result doesn't depend on its batch.
A few channels of a transformer are far larger than the rest and would use up all eight bits, so inputs and
weights are both mixed by an orthogonal matrix first, which leaves their product as it was.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from longwatch.engine._base import InputError
from longwatch.engine._model.blocks.base import Complete, Mlp, Project, joined
from longwatch.engine._model.blocks.runtime import INPUTS, Bundle, Graph

MIXED_CHANNELS = 64
BUNDLE_BLOCKS = 16  # few, to start few thread pools; not all, since loading holds two copies of a bundle
LEVELS = 127  # on each side of zero
INPUT_ZERO = np.uint8(128)  # inputs are unsigned
TINY = 1e-20  # a step for rows of zeros


class IntegerBlocks:
    def __init__(self) -> None:
        self._bundle = Bundle()

    def project(self, norm: nn.Module | None, *layers: nn.Linear) -> Project:
        graph, inputs = Graph(), INPUTS[0]
        _product(graph, inputs if norm is None else _norm(graph, inputs, norm), *layers)
        return self._add(graph)

    def complete(self, attention_out: nn.Linear, mlp: Mlp) -> Complete:
        graph, (hidden, attended) = Graph(), INPUTS
        hidden = graph.add("Add", _product(graph, attended, attention_out), hidden)
        first, *gated = _products(graph, _norm(graph, hidden, mlp.norm), [joined(up) for up in mlp.ups])
        inner = _activation(graph, first, mlp.activation)
        graph.add(
            "Add", _product(graph, graph.add("Mul", inner, *gated) if gated else inner, mlp.down), hidden
        )
        return self._add(graph)

    def finish(self) -> None:
        self._bundle.load()

    def _add(self, graph: Graph) -> Callable[..., Tensor]:
        if len(self._bundle) == BUNDLE_BLOCKS:
            self._bundle.load()
            self._bundle = Bundle()
        return self._bundle.add(graph)


def _norm(graph: Graph, inputs: str, norm: Any) -> str:
    weight, bias = joined(norm)
    if isinstance(norm, nn.LayerNorm):
        return graph.add("LayerNormalization", inputs, weight, bias, epsilon=norm.eps)
    return graph.add("RMSNormalization", inputs, weight, epsilon=norm.variance_epsilon)


def _activation(graph: Graph, inputs: str, activation: Callable[[Tensor], Tensor]) -> str:
    """Known by its values, since transformers has several classes for each."""
    probe = torch.linspace(-4, 4, 17)
    if torch.allclose(activation(probe), nn.functional.silu(probe), atol=1e-3):
        return graph.add("com.microsoft:QuickGelu", inputs, alpha=1.0)
    # GELU's two forms are within 0.0005 of each other, far below int8's rounding.
    if torch.allclose(activation(probe), nn.functional.gelu(probe), atol=1e-3):
        return graph.add("Gelu", inputs)
    raise InputError(f"this model's activation, {activation}, has no int8 form: use precision exact")


def _product(graph: Graph, inputs: str, *layers: nn.Linear) -> str:
    return _products(graph, inputs, [joined(*layers)])[0]


def _products(graph: Graph, inputs: str, layers: list[tuple[Tensor, Tensor | None]]) -> list[str]:
    """The inputs are rounded once, for all these weights and biases."""
    width = layers[0][0].shape[1]
    mixer = _hadamard(math.gcd(width, MIXED_CHANNELS))
    groups = graph.add("Reshape", inputs, [-1, len(mixer)])
    mixed = graph.add("Reshape", graph.add("MatMul", groups, mixer), [-1, width])
    peaks = graph.add("ReduceMax", graph.add("Abs", mixed), [1])
    steps = graph.add("Max", graph.add("Div", peaks, np.float32(LEVELS)), np.float32(TINY))
    levels = graph.add("QuantizeLinear", graph.add("Div", mixed, steps), np.float32(1), INPUT_ZERO)
    results = []
    for weight, bias in layers:
        weight_levels, weight_steps = _rounded(weight, mixer)
        operands = levels, weight_levels, np.float32(1), weight_steps, INPUT_ZERO
        outputs = graph.add("Mul", graph.add("com.microsoft:MatMulIntegerToFloat", *operands), steps)
        results.append(outputs if bias is None else graph.add("Add", outputs, bias))
    return results


def _rounded(weight: Tensor, mixer: Tensor) -> tuple[Tensor, Tensor]:
    """int8 (inputs, outputs), and the value of one step in each output."""
    mixed = (weight.reshape(-1, len(mixer)) @ mixer).view(weight.shape)
    # Without VNNI, the products of two neighbouring inputs are summed in 16 bits. So their weights must
    # fit in eight bits together, too.
    pairs = mixed[:, :-1:2] + mixed[:, 1::2]
    steps = torch.cat([mixed, pairs], 1).abs_().amax(1, keepdim=True).add_(TINY).div_(LEVELS)
    return mixed.div_(steps).round_().to(torch.int8).T.contiguous(), steps.flatten()


@functools.cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2), _hadamard(size // 2))
