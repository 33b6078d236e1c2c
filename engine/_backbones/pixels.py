"""Frames as the vision encoders take them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from longwatch.engine._types import Pixels


def resize(rgb: Pixels, height: int, width: int, mode: str) -> Tensor:
    """(3, height, width) uint8, filtered as transformers' processors do it. OpenCV's filters would alias."""
    image = torch.tensor(rgb).permute(2, 0, 1)[None]
    resized: Tensor = nn.functional.interpolate(image, (height, width), mode=mode, antialias=True)[0]
    return resized


def normalize(image: Tensor, mean: Sequence[float], deviation: Sequence[float], like: Tensor) -> Tensor:
    """uint8 (..., 3, height, width) to the device and type of `like`."""
    shift, scale = (
        255 * torch.tensor(values, device=like.device).view(3, 1, 1) for values in (mean, deviation)
    )
    return ((image.to(like.device) - shift) / scale).to(like.dtype)
