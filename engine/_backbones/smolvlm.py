"""SmolVLM2: each frame is squashed to a square and follows a line that gives its time."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from longwatch.engine._backbones.base import LATEST_TIME, Backbone, ChatFormat
from longwatch.engine._backbones.changes import ChangeDetector
from longwatch.engine._backbones.features import Eye, Features
from longwatch.engine._backbones.siglip import Siglip, own_copy
from longwatch.engine._base import Pixels, Steps
from longwatch.engine._model import Tokens, building_blocks

# By layers and heads. Found on the recall benchmark's tuning footage, for the 500M model.
RETRIEVAL_LAYERS = {(32, 15): (17, 20, 23)}
# An older torch has no Lanczos filter, and transformers' processor then takes bicubic too.
RESIZING = "lanczos" if torch.__version__ >= "2.12" else "bicubic"
LEAST_SAME_SHARE = 0.25  # of a frame's tokens; fewer would save too little


class SmolVlm(Backbone):
    family = "SmolVLM2"
    default_fps = 1.0
    chat = ChatFormat(
        # The stock opening also states the number of frames and the duration, which a stream doesn't know.
        opening="<|im_start|>User: You are provided the following series of frames from a video.\n",
        first_question="\n\n{question}<end_of_utterance>\nAssistant:",
        later_question="<end_of_utterance>\nUser: {question}<end_of_utterance>\nAssistant:",
        answer=" {answer}",
        stop_tokens=("<end_of_utterance>", "<|im_end|>", "<|endoftext|>"),
    )

    @classmethod
    def decoder_of(cls, source: Any) -> Any:
        return source.text_model

    def _take_vision(self, source: Any) -> None:
        blocks = building_blocks(self.placement.int8)
        self.vision = Siglip(source.vision_model, blocks)
        self._projection = blocks.project(None, source.connector.modality_projection.proj)
        self._final_norm = own_copy(source.vision_model.post_layernorm)
        self.merge: int = source.connector.scale_factor  # patches along a token's edge
        self._side: int = self.vision.side // self.merge

    @property
    def unit_tokens(self) -> int:
        return len(self._header(LATEST_TIME)) + self._side**2 + 1

    @property
    def retrieval_layers(self) -> tuple[int, ...]:
        return RETRIEVAL_LAYERS.get((len(self.decoder.layers), self.decoder.layers[0].heads), ())

    def open_eye(self) -> Eye:
        return _PatchReusingEye(self) if self.placement.reuse_patches else super().open_eye()

    def wrap(self, features: Features, times: Sequence[float]) -> Tokens:
        header = self.decoder.embed(self._header(times[0]))
        footer = self.decoder.embed([self.text.special_id("<fake_token_around_image>")])
        return Tokens.in_a_row(torch.cat([header, features.embeddings, footer]), axes=1)

    def alone(self, features: Features) -> Tokens:
        opening = self.decoder.embed(
            self.text.markup("<|im_start|>User:<fake_token_around_image><global-img>")
        )
        footer = self.decoder.embed([self.text.special_id("<fake_token_around_image>")])
        return Tokens.in_a_row(torch.cat([opening, features.embeddings, footer]), axes=1)

    def about_picture(self, question: str, prefill: str) -> Tokens:
        template = self.chat.first_question.lstrip() + self.chat.answer * bool(prefill)
        return self.text_tokens(self.text.markup(template, question=question, answer=prefill))

    def features(self, states: Tensor) -> Features:
        squares = self._final_norm(states).view(self._side, self.merge, self._side, -1).transpose(1, 2)
        return Features(self._projection(squares.reshape(self._side**2, -1)), self._side, self._side)

    def see_each(self, frames: Sequence[Pixels]) -> Steps[list[Features]]:
        states = yield from self.vision.encode_frames(frames, RESIZING, self.statistics)
        return [self.features(frame) for frame in states]

    def same_tokens(self, features: Features, before: Features) -> Tensor | None:
        if not self.placement.reuse_patches:
            return None
        same = (features.embeddings == before.embeddings).all(1).nonzero()[:, 0]
        tokens = len(features.embeddings)
        return same - tokens - 1 if len(same) >= LEAST_SAME_SHARE * tokens else None  # 1: the footer

    def _header(self, time: float) -> list[int]:
        minutes, seconds = divmod(int(time), 60)
        return self.text.markup(
            f"\nFrame from {minutes:02}:{seconds:02}:<fake_token_around_image><global-img>"
        )


class _PatchReusingEye:
    """Encodes only the patches that changed, and keeps the states of the others."""

    def __init__(self, backbone: SmolVlm) -> None:
        self._backbone = backbone
        self._changes = ChangeDetector(backbone.vision.patch_size, backbone.merge)
        self._cache: list[Tensor] = []
        self._last: tuple[Tensor, Features] | None = None  # with the state of every patch

    def __call__(self, frames: Sequence[Pixels]) -> Steps[Features]:
        last, self._last = self._last, None  # an encoding that fails midway leaves nothing to reuse
        if last is None:
            self._changes.reset()
        vision = self._backbone.vision
        image = vision.image(frames[0], RESIZING)
        chosen = self._changes.take(image)
        if last is None or len(chosen):
            patches = vision.patches(image, self._backbone.statistics)
            states = yield from vision.encode(patches, chosen, self._cache)
            states = states if last is None else last[0].index_copy_(0, chosen, states)
            last = states, self._backbone.features(states)
        self._last = last
        return last[1]
