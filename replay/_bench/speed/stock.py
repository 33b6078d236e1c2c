"""Stock transformers doing the same job: its own modules, a growing cache, several frames a prefill."""

import functools
import inspect
import statistics
from pathlib import Path
from typing import Any

import torch
import transformers

from longwatch.engine._backbones import LlavaOneVision, SmolVlm
from longwatch.engine._base import SEGMENT_FRAMES
from longwatch.engine._model import Placement
from longwatch.replay._bench.speed.machine import head_dim
from longwatch.replay._bench.speed.ours import ANSWER_TOKENS, REPEATS
from longwatch.replay._bench.speed.timing import Figures, seconds

FAMILIES = (SmolVlm, LlavaOneVision)
CPU_FRAMES = 4  # enough to keep a CPU busy


def load(folder: Path, placement: Placement) -> Any:
    loader: Any = transformers.AutoModelForImageTextToText
    return loader.from_pretrained(folder, dtype=placement.dtype).to(placement.device)


class Stock:
    """Inputs are random, which costs the same. It has no eviction to pay for."""

    def __init__(self, model: Any, memory_tokens: int, question_tokens: int, frame_tokens: int) -> None:
        self._config = model.config
        self._model, self._device = model, model.device
        self._memory_tokens = memory_tokens
        self._question_tokens = question_tokens
        self._frame_tokens = frame_tokens
        # Older releases would silently ignore the newer name.
        self._cache_name = (
            "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        )
        self._see(1)  # warm-up
        self._step(question_tokens, self._full_cache())

    def ingest(self) -> Figures:
        # A GPU chooses kernels for each new shape, so it needs a median, and it gains from a batch of frames.
        samples, frames = (1, CPU_FRAMES) if self._device.type == "cpu" else (REPEATS, SEGMENT_FRAMES)
        vision = seconds(lambda: self._see(frames), self._device, samples)
        ingest = (vision + self._prefill(frames * self._frame_tokens, samples)) / frames
        return {"ingest_fixed_camera": ingest, "ingest_all_changing": ingest}

    def answers(self) -> Figures:
        ttft, cache = self._prefill(self._question_tokens, REPEATS), self._full_cache()
        self._step(self._question_tokens, cache)
        return {"ttft": ttft, "tpot": seconds(lambda: self._step(1, cache), self._device, ANSWER_TOKENS)}

    def _full_cache(self) -> Any:
        text = self._config.text_config
        cache = transformers.DynamicCache(config=text)
        shape = (2, 1, text.num_key_value_heads, self._memory_tokens, head_dim(text))
        keys, values = torch.randn(shape, device=self._device, dtype=self._model.dtype)
        for layer in range(text.num_hidden_layers):
            cache.update(keys.clone(), values.clone(), layer)
        return cache

    def _step(self, tokens: int, cache: Any) -> None:
        token_ids = torch.full((1, tokens), 100, device=self._device)
        output = self._model(
            input_ids=token_ids, use_cache=True, logits_to_keep=1, **{self._cache_name: cache}
        )
        int(output.logits.argmax())

    def _see(self, frames: int) -> None:
        inner, size = self._model.model, self._config.vision_config.image_size
        is_llava = self._config.model_type == "llava_onevision"
        encode = inner.get_video_features if is_llava else inner.get_image_features
        encode(torch.rand(1, frames, 3, size, size, device=self._device, dtype=self._model.dtype))

    def _prefill(self, tokens: int, repeats: int) -> float:
        """Each time over a cache of the same length."""
        return statistics.median(
            seconds(functools.partial(self._step, tokens, self._full_cache()), self._device)
            for _ in range(repeats)
        )
