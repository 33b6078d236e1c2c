"""LLaVA-OneVision: SigLIP patches pooled two by two, with no markers between frames."""

import math
from collections.abc import Sequence
from typing import Any

from torch import nn

from longwatch.engine._backbones.base import Backbone, ChatFormat
from longwatch.engine._backbones.features import Features
from longwatch.engine._backbones.siglip import Siglip, own_copy
from longwatch.engine._base import InputError, Pixels, Steps
from longwatch.engine._model import Tokens, building_blocks


class LlavaOneVision(Backbone):
    family = "LLaVA-OneVision"
    default_fps = 0.5
    chat = ChatFormat(
        opening="<|im_start|>user ",
        first_question="\n{question}<|im_end|><|im_start|>assistant\n",
        later_question="<|im_end|><|im_start|>user \n{question}<|im_end|><|im_start|>assistant\n",
        answer="{answer}",
        stop_tokens=("<|im_end|>", "<|endoftext|>"),
    )

    def _take_vision(self, source: Any) -> None:
        if (source.config.vision_feature_layer, source.config.vision_feature_select_strategy) != (-1, "full"):
            raise InputError(
                "this LLaVA-OneVision variant doesn't use all of SigLIP's last layer, as we need"
            )
        blocks = building_blocks(self.placement.int8)
        self._vision = Siglip(source.vision_tower, blocks)
        self._projector = own_copy(source.multi_modal_projector)
        self._newline = source.image_newline.detach().clone()
        self._side: int = math.ceil(self._vision.side / 2)

    @property
    def unit_tokens(self) -> int:
        return self._side**2

    def wrap(self, features: Features, times: Sequence[float]) -> Tokens:
        return Tokens.in_a_row(features.embeddings, axes=1)

    def after_video(self, dialogue: Tokens) -> Tokens:
        return Tokens.join([Tokens.in_a_row(self._newline[None], axes=1), dialogue])

    def see_each(self, frames: Sequence[Pixels]) -> Steps[list[Features]]:
        states = yield from self._vision.encode_frames(frames, "bicubic", self.statistics)
        grids = self._projector(states).mT.unflatten(2, (self._vision.side, -1))
        pooled = nn.functional.interpolate(grids, (self._side, self._side), mode="bilinear")
        return [Features(grid.flatten(1).T, self._side, self._side) for grid in pooled]
