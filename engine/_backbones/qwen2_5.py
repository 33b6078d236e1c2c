"""Qwen2.5-VL: the whole stream is one video, in which only the time axis moves on."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from longwatch.engine._backbones.base import ChatFormat
from longwatch.engine._backbones.features import Features
from longwatch.engine._backbones.pixels import CLIP_STATISTICS
from longwatch.engine._backbones.qwen import (
    FIRST_QUESTION,
    LATER_QUESTION,
    MAX_PAIR_TOKENS,
    STOP_TOKENS,
    Qwen,
    grid_offsets,
)
from longwatch.engine._model import Tokens


class Qwen25Vl(Qwen):
    family = "Qwen2.5-VL"
    default_fps = 1.0
    default_statistics = CLIP_STATISTICS
    chat = ChatFormat(
        opening="<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n"
        "<|im_start|>user\n<|vision_start|>",
        first_question="<|vision_end|>" + FIRST_QUESTION,
        later_question=LATER_QUESTION,
        answer="{answer}",
        stop_tokens=STOP_TOKENS,
    )

    @classmethod
    def channel_axes(cls, rotary: Any) -> Tensor:
        return torch.arange(3).repeat_interleave(torch.tensor(rotary.mrope_section))

    def _take_vision(self, source: Any) -> None:
        super()._take_vision(source)
        positions_per_pair = source.config.vision_config.tokens_per_second * 2 / self.fps
        self._pair_advance: int = min(max(1, round(positions_per_pair)), MAX_PAIR_TOKENS)

    @property
    def unit_tokens(self) -> int:
        return MAX_PAIR_TOKENS

    def wrap(self, features: Features, times: Sequence[float]) -> Tokens:
        return Tokens(features.embeddings, grid_offsets(features), self._pair_advance, is_anchored=True)
