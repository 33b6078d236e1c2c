"""What the hardware can do, and so how fast a model could at best run on it."""

import contextlib
import platform
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from longwatch.engine._model import Placement, building_blocks
from longwatch.replay._bench.speed.timing import seconds

CPU_SHAPE, GPU_SHAPE = (1024, 2048), (8192, 8192)  # rows and width; a GPU's must outlast its launch
READ_BYTES = 2**29  # far more than any cache


def measure_machine(placement: Placement) -> dict[str, Any]:
    device = placement.device
    rows, width = CPU_SHAPE if device.type == "cpu" else GPU_SHAPE
    layer = nn.Linear(width, width, bias=False, device=device, dtype=placement.dtype)
    inputs = torch.randn(rows, width, device=device, dtype=placement.dtype)

    def gigaflops(int8: bool) -> float:
        blocks = building_blocks(int8)
        product = blocks.project(None, layer)
        return 2 * rows * width**2 / seconds(lambda: product(inputs), device, repeats=15) / 1e9

    block = torch.from_numpy(np.ones(READ_BYTES // 4, np.float32)).to(device)  # numpy asks for huge pages
    return {
        "name": torch.cuda.get_device_name(device) if device.type == "cuda" else _processor(),
        "threads": torch.get_num_threads(),
        "gigaflops": gigaflops(int8=False),
        "int8_gigaops": gigaflops(int8=True) if placement.int8 else None,
        "gigabytes_per_second": READ_BYTES / seconds(block.sum, device, repeats=7) / 1e9,
    }


def _processor() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def head_dim(text: Any) -> int:
    size: int = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
    return size


def floor(
    config: Any, ours: dict[str, Any], machine: dict[str, Any], placement: Placement
) -> dict[str, float]:
    """`config` is transformers'; `ours` and `machine` are those parts of the report."""
    text, vision = config.text_config, config.vision_config
    query_width = text.num_attention_heads * head_dim(text)
    key_width = text.num_key_value_heads * head_dim(text)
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
