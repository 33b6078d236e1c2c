"""Frames as the vision encoders take them."""

import json
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor, nn

from longwatch.engine._base import Pixels
from longwatch.engine._model import sent

Statistics = tuple[tuple[float, ...], tuple[float, ...]]  # each channel's mean and deviation, from 0 to 1
PLAIN_STATISTICS = ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))
CLIP_STATISTICS = ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711))
PROCESSOR_FILES = ("processor_config.json", "video_preprocessor_config.json", "preprocessor_config.json")


def pixel_statistics(folder: Path) -> Statistics | None:
    """The mean and deviation that the checkpoint's video processor would use."""
    for name in PROCESSOR_FILES:
        with suppress(OSError, ValueError, KeyError):
            settings = json.loads((folder / name).read_bytes())
            settings = settings.get("video_processor", settings)
            return tuple(settings["image_mean"]), tuple(settings["image_std"])
    return None


def resize(rgb: Pixels, height: int, width: int, mode: str) -> Tensor:
    """(3, height, width) uint8, filtered as transformers' processors do it. OpenCV's filters would alias."""
    image = torch.tensor(rgb).permute(2, 0, 1)[None]
    resized: Tensor = nn.functional.interpolate(image, (height, width), mode=mode, antialias=True)[0]
    return resized


def normalize(image: Tensor, like: Tensor, statistics: Statistics) -> Tensor:
    """uint8 (..., 3, height, width) to the device and type of `like`."""
    mean, deviation = 255 * sent(torch.tensor(statistics), like.device).view(2, 3, 1, 1)
    return torch.sub(sent(image, like.device), mean).div_(deviation).to(like.dtype)
