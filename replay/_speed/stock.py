"""Stock transformers doing the same job: its own modules, a growing cache, 16 frames a prefill."""

import functools
import statistics
from pathlib import Path
from typing import Any

import torch
import transformers

from longwatch.engine._backbones.llava import LlavaOneVision
from longwatch.engine._backbones.smolvlm import SmolVlm
from longwatch.engine._config import SEGMENT_FRAMES
from longwatch.engine._device import Placement
from longwatch.replay._speed.clock import seconds
from longwatch.replay._speed.ours import ANSWER_TOKENS, REPEATS

FAMILIES = (SmolVlm, LlavaOneVision)


def load(folder: Path, placement: Placement) -> Any:
    loader: Any = transformers.AutoModelForImageTextToText
    return loader.from_pretrained(folder, dtype=placement.dtype).to(placement.device)


def measure_stock(
    model: Any, memory_tokens: int, question_tokens: int, frame_tokens: int
) -> dict[str, float]:
    """Inputs are random, which costs the same. It has no eviction to pay for."""
    device, dtype = model.device, model.dtype
    text, size = model.config.text_config, model.config.vision_config.image_size
    head_dim = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads

    def full_cache() -> Any:
        cache = transformers.DynamicCache(config=text)
        shape = (2, 1, text.num_key_value_heads, memory_tokens, head_dim)
        for layer in range(text.num_hidden_layers):
            keys, values = torch.randn(shape, device=device, dtype=dtype)
            cache.update(keys, values, layer)
        return cache

    def step(tokens: int, cache: Any) -> None:
        token_ids = torch.full((1, tokens), 100, device=device)
        int(model(input_ids=token_ids, cache=cache, use_cache=True, logits_to_keep=1).logits.argmax())

    def see(frames: int) -> None:
        is_llava = model.config.model_type == "llava_onevision"
        encode = model.model.get_video_features if is_llava else model.model.get_image_features
        encode(torch.rand(1, frames, 3, size, size, device=device, dtype=dtype))

    def prefill(tokens: int, repeats: int) -> float:
        """Each time over a cache of the same length."""
        return statistics.median(
            seconds(functools.partial(step, tokens, full_cache()), device) for _ in range(repeats)
        )

    # A GPU chooses kernels for each new shape, so it needs a median. A CPU needs a minute for each sample.
    samples = 1 if device.type == "cpu" else REPEATS
    see(1)
    step(question_tokens, cache := full_cache())  # warm-up
    vision = seconds(lambda: see(SEGMENT_FRAMES), device, samples)
    ingest = (vision + prefill(SEGMENT_FRAMES * frame_tokens, samples)) / SEGMENT_FRAMES
    return {
        "ingest_fixed_camera": ingest,
        "ingest_all_changing": ingest,
        "tpot": seconds(lambda: step(1, cache), device, ANSWER_TOKENS),
        "ttft": prefill(question_tokens, REPEATS),
    }
