from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn

Project = Callable[[Tensor], Tensor]  # (n, inputs) to (n, outputs)
Complete = Callable[[Tensor, Tensor], Tensor]  # a layer's input and its attention's output, to its output


class Mlp(NamedTuple):
    norm: nn.Module
    ups: tuple[nn.Linear, ...]  # two are a gate, which takes the activation, and what it multiplies
    activation: Callable[[Tensor], Tensor]
    down: nn.Linear


class Blocks(Protocol):
    """Blocks copy what they need of transformers' modules. A norm is a LayerNorm or an RMS norm."""

    key_dtype: torch.dtype | None  # of the keys and values that attention reads, unless it is the model's own

    def project(self, norm: nn.Module | None, *layers: nn.Linear) -> Project:
        """The norm, then the outputs of all these layers side by side."""

    def complete(self, attention_out: nn.Linear, mlp: Mlp) -> Complete:
        """All that follows attention in a layer, with both residual additions."""


def joined(*layers: Any) -> tuple[Tensor, Tensor | None]:
    """The weight and bias of one layer that does the work of all these. A single layer's are not copied."""
    weight = _join([layer.weight.detach() for layer in layers])
    has_bias = getattr(layers[0], "bias", None) is not None
    return weight, _join([layer.bias.detach() for layer in layers]) if has_bias else None


def _join(tensors: list[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else torch.cat(tensors)
