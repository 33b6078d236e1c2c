"""Stock transformers doing the same job: its own modules, a growing cache, 16 frames a prefill."""

from pathlib import Path
from typing import Any

import torch
import transformers

from longwatch.engine._config import SEGMENT_FRAMES
from longwatch.engine._device import Placement
from longwatch.replay._speed.clock import seconds
from longwatch.replay._speed.ours import ANSWER_TOKENS, REPEATS

MARKUP_TOKENS = 14  # a frame's time stamp and image markers


def measure_stock(
    folder: Path, placement: Placement, memory_tokens: int, question_tokens: int
) -> dict[str, Any]:
    """For SmolVLM2. Inputs are random, which costs the same; it has no eviction to pay for."""
    device, dtype = placement.device, placement.dtype
    loader: Any = transformers.AutoModelForImageTextToText
    model = loader.from_pretrained(folder, dtype=dtype).to(device)
    text, size = model.config.text_config, model.config.vision_config.image_size

    def full_cache() -> Any:
        cache = transformers.DynamicCache(config=text)
        shape = (2, 1, text.num_key_value_heads, memory_tokens, text.head_dim)
        for layer in range(text.num_hidden_layers):
            keys, values = torch.randn(shape, device=device, dtype=dtype)
            cache.update(keys, values, layer)
        return cache

    def step(tokens: int, cache: Any) -> None:
        token_ids = torch.full((1, tokens), 100, device=device)
        int(model(input_ids=token_ids, cache=cache, use_cache=True, logits_to_keep=1).logits.argmax())

    def see(frames: int) -> int:
        pixels = torch.rand(1, frames, 3, size, size, device=device, dtype=dtype)
        return len(model.model.get_image_features(pixels).pooler_output[0])

    frame_tokens = see(1) + MARKUP_TOKENS
    step(question_tokens, full_cache())  # warm-up
    cache = full_cache()
    vision = seconds(lambda: see(SEGMENT_FRAMES), device)
    prefill = seconds(lambda: step(SEGMENT_FRAMES * frame_tokens, cache), device)
    cache = full_cache()
    ingest = (vision + prefill) / SEGMENT_FRAMES
    return {
        "ingest_fixed_camera": ingest,
        "ingest_all_changing": ingest,
        "tpot": seconds(lambda: step(1, cache), device, ANSWER_TOKENS),
        "ttft": seconds(lambda: step(question_tokens, cache), device, REPEATS),
    }


def least_work(folder: Path, memory_tokens: int, question_tokens: int) -> dict[str, float]:
    """Multiplications and additions of a frame and a question, and the values read for each token."""
    config = transformers.AutoConfig.from_pretrained(folder)
    text, vision = config.text_config, config.vision_config
    query_width, key_width = (
        text.num_attention_heads * text.head_dim,
        text.num_key_value_heads * text.head_dim,
    )
    decoder = (
        text.num_hidden_layers
        * text.hidden_size
        * (2 * query_width + 2 * key_width + 3 * text.intermediate_size)
    )
    patches = (vision.image_size // vision.patch_size) ** 2
    encoder = (
        vision.num_hidden_layers
        * vision.hidden_size
        * (4 * vision.hidden_size + 2 * vision.intermediate_size)
    )
    frame_tokens = patches // config.scale_factor**2 + MARKUP_TOKENS
    return {
        "frame_products": 2 * (patches * encoder + frame_tokens * decoder),
        "frame_attention": 4 * vision.num_hidden_layers * patches**2 * vision.hidden_size,
        "question_products": 2 * question_tokens * decoder,
        "question_attention": 4 * text.num_hidden_layers * question_tokens * memory_tokens * query_width,
        "weights": decoder + text.vocab_size * text.hidden_size,
    }
