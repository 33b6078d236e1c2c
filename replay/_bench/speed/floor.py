"""The least time that a model's arithmetic and memory traffic take on this machine."""

from typing import Any

from longwatch.engine._model import Placement


def head_dim(text: Any) -> int:
    size: int = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
    return size


def floor(
    config: Any, ours: dict[str, Any], machine: dict[str, Any], placement: Placement
) -> dict[str, float]:
    """`config` is transformers'; `ours` and `machine` are those parts of the report."""
    text, vision = config.text_config, config.vision_config
    query_width, key_width = (
        text.num_attention_heads * head_dim(text),
        text.num_key_value_heads * head_dim(text),
    )
    layer_width = 2 * query_width + 2 * key_width + 3 * text.intermediate_size
    decoder_weights = text.num_hidden_layers * text.hidden_size * layer_width
    vision_width = vision.num_hidden_layers * vision.hidden_size
    encoder_weights = vision_width * (4 * vision.hidden_size + 2 * vision.intermediate_size)
    patches = (vision.image_size // vision.patch_size) ** 2

    def arithmetic(products: int, attention: int) -> float:
        product_rate: float = machine["int8_gigaops"] or machine["gigaflops"]
        float_rate: float = machine["gigaflops"]
        return (2 * products / product_rate + 4 * attention / float_rate) / 1e9

    weight_bytes = 1 if placement.int8 else placement.dtype.itemsize
    read_bytes = (decoder_weights + text.vocab_size * text.hidden_size) * weight_bytes + ours["kv_bytes"]
    tpot = read_bytes / (machine["gigabytes_per_second"] * 1e9)
    question_pairs = ours["question_tokens"] * ours["memory_tokens"]
    question = arithmetic(
        ours["question_tokens"] * decoder_weights, text.num_hidden_layers * question_pairs * query_width
    )
    frame = arithmetic(
        patches * encoder_weights + ours["frame_tokens"] * decoder_weights, patches**2 * vision_width
    )
    return {"ingest_all_changing": frame, "ttft": max(tpot, question), "tpot": tpot}
