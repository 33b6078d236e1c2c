"""What the hardware can do, and so how fast a model could at best run on it."""

import contextlib
import platform
from pathlib import Path
from typing import Any

import torch
from torch import nn

from longwatch.engine._model import Placement, building_blocks
from longwatch.replay._bench.speed.clock import seconds

ROWS, WIDTH = 1024, 2048
READ_BYTES = 2**29  # far more than any cache


def measure_machine(placement: Placement) -> dict[str, Any]:
    device = placement.device
    layer = nn.Linear(WIDTH, WIDTH, bias=False, device=device, dtype=placement.dtype)
    inputs = torch.randn(ROWS, WIDTH, device=device, dtype=placement.dtype)

    def gigaflops(int8: bool) -> float:
        with building_blocks(int8) as blocks:
            product = blocks.project(None, layer)
        return 2 * ROWS * WIDTH**2 / seconds(lambda: product(inputs), device, repeats=15) / 1e9

    block = torch.ones(READ_BYTES // 4, device=device)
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
