"""Rotary positions on one axis, or on time, height and width (M-RoPE)."""

from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._model.device import sent


class Rotation(NamedTuple):
    cos: Tensor  # (n, head_dim), float32
    sin: Tensor  # the first half is negated, so that a roll by half a head does the pairing

    def apply(self, vectors: Tensor) -> Tensor:
        """Rotate (..., n, head_dim)."""
        partners = vectors.roll(vectors.shape[-1] // 2, -1)
        return torch.addcmul(vectors * self.cos, partners, self.sin).to(vectors.dtype)

    def inverse(self) -> "Rotation":
        squared_gain = self.cos**2 + self.sin**2  # not 1 under YaRN
        return Rotation(self.cos / squared_gain, -self.sin / squared_gain)


class Rotary:
    def __init__(self, frequencies: Tensor, gain: float, channel_axes: Tensor | None) -> None:
        """`channel_axes` gives the axis that turns each of the head_dim / 2 channel pairs."""
        self._frequencies = frequencies.float()
        self._gain = gain
        axes = torch.zeros(len(frequencies), dtype=torch.long) if channel_axes is None else channel_axes
        self._channel_axes = axes.to(frequencies.device)

    def at(self, positions: Tensor) -> Rotation:
        """`positions` is (axes, n)."""
        angles = sent(positions, self._frequencies.device)[self._channel_axes].T * self._frequencies
        cos, sin = angles.cos() * self._gain, angles.sin() * self._gain
        return Rotation(torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1))
