"""What Qwen2.5-VL and Qwen3-VL share: frames in pairs, at their own aspect ratio, on a grid of positions."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from longwatch.engine._backbones.base import Backbone
from longwatch.engine._backbones.features import Features
from longwatch.engine._backbones.pixels import normalize, resize
from longwatch.engine._backbones.siglip import own_copy
from longwatch.engine._base import Pixels, Steps

MAX_PAIR_TOKENS = 384  # 640x480 nearly whole; a segment is then about as long as LLaVA-OneVision's
MIN_PAIR_TOKENS = 4
STOP_TOKENS = ("<|im_end|>", "<|endoftext|>")
FIRST_QUESTION = "{question}<|im_end|>\n<|im_start|>assistant\n"
LATER_QUESTION = "<|im_end|>\n<|im_start|>user\n" + FIRST_QUESTION


class Qwen(Backbone):
    frames_per_unit = 2

    def _take_vision(self, source: Any) -> None:
        self._vision: Any = own_copy(source.visual)
        self._patch_size: int = source.config.vision_config.patch_size
        self._merge: int = source.config.vision_config.spatial_merge_size

    def patches(self, frames: Sequence[Pixels]) -> tuple[Tensor, int, int]:
        """(patches, values) in the encoder's order, and the grid of tokens. A lone frame is doubled."""
        patch, merge = self._patch_size, self._merge
        rows, columns = token_grid(frames[-1].shape[0], frames[-1].shape[1], patch * merge)
        height, width = rows * patch * merge, columns * patch * merge
        pair = torch.stack([resize(frame, height, width, "bicubic") for frame in (frames[0], frames[-1])])
        pixels = normalize(pair, next(self._vision.parameters()), self.statistics)
        patches = pixels.reshape(2, 3, rows, merge, patch, columns, merge, patch).permute(
            2, 5, 3, 6, 1, 0, 4, 7
        )
        return patches.reshape(rows * columns * merge**2, -1), rows, columns

    def see_each(self, frames: Sequence[Pixels]) -> Steps[list[Features]]:
        """Takes one pair, since pairs differ in size."""
        patches, rows, columns = self.patches(frames)
        grid = torch.tensor([[1, rows * self._merge, columns * self._merge]], device=patches.device)
        output = self._vision(patches, grid_thw=grid)
        yield None
        deepstack = output.get("deepstack_features")
        return [Features(output.pooler_output, rows, columns, torch.stack(deepstack) if deepstack else None)]


def token_grid(height: int, width: int, token_pixels: int) -> tuple[int, int]:
    """Rows and columns of tokens, as Qwen's processors choose them."""
    rows, columns = round(height / token_pixels), round(width / token_pixels)
    if rows * columns > MAX_PAIR_TOKENS:
        shrink = math.sqrt(height * width / (MAX_PAIR_TOKENS * token_pixels**2))
        rows, columns = (max(1, math.floor(side / shrink / token_pixels)) for side in (height, width))
    elif rows * columns < MIN_PAIR_TOKENS:
        grow = math.sqrt(MIN_PAIR_TOKENS * token_pixels**2 / (height * width))
        rows, columns = (math.ceil(side * grow / token_pixels) for side in (height, width))
    return min(rows, MAX_PAIR_TOKENS), min(columns, MAX_PAIR_TOKENS)  # only a sliver is cut short here


def grid_offsets(features: Features) -> Tensor:
    """(3, tokens): time, height and width."""
    index = torch.arange(features.rows * features.columns)
    return torch.stack([torch.zeros_like(index), index // features.columns, index % features.columns])
