"""Qwen3-VL: each pair follows a time stamp in text, and adds DeepStack features to the early layers."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from longwatch.engine._backbones.base import LATEST_TIME, ChatFormat
from longwatch.engine._backbones.features import Features
from longwatch.engine._backbones.qwen import (
    FIRST_QUESTION,
    LATER_QUESTION,
    MAX_PAIR_TOKENS,
    STOP_TOKENS,
    Qwen,
    grid_offsets,
)
from longwatch.engine._model import Tokens


class Qwen3Vl(Qwen):
    family = "Qwen3-VL"
    default_fps = 2.0
    chat = ChatFormat(
        opening="<|im_start|>user\n",
        first_question=FIRST_QUESTION,
        later_question=LATER_QUESTION,
        answer="{answer}",
        stop_tokens=STOP_TOKENS,
    )

    @classmethod
    def channel_axes(cls, rotary: Any) -> Tensor:
        axes = torch.zeros(len(rotary.inv_freq), dtype=torch.long)
        for axis in (1, 2):  # height and width take every third channel until they have their share
            axes[axis : 3 * rotary.mrope_section[axis] : 3] = axis
        return axes

    @property
    def unit_tokens(self) -> int:
        return len(self._header(LATEST_TIME)) + MAX_PAIR_TOKENS + 1

    def wrap(self, features: Features, times: Sequence[float]) -> Tokens:
        advance = max(features.rows, features.columns)
        grid = Tokens(features.embeddings, grid_offsets(features), advance, features.deepstack)
        header, footer = self._header(fmean(times)), self.text.markup("<|vision_end|>")
        return Tokens.join([self.text_tokens(header), grid, self.text_tokens(footer)])

    def _header(self, time: float) -> list[int]:
        return self.text.markup(f"<{time:.1f} seconds><|vision_start|>")
