"""Where the model runs, and in which number format."""

import importlib.util
import logging
import math
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch

from longwatch.engine._base import GpuMemory, InputError

OTHER_BUILD = "For a build that suits the GPU, see TORCH_INDEX_URL in docs/models.md"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype
    int8: bool = False  # products in 8-bit integers
    reuse_patches: bool = False  # encode and prefill only the parts of a frame that changed
    batch_frames: bool = False  # encode the waiting frames of all streams together
    static_passes: bool = False  # read questions and answers at fixed shapes, as CUDA graphs


def choose_placement(device_name: str, precision: str) -> Placement:
    device = _choose_device(device_name)
    is_cpu = device.type == "cpu"
    if precision == "auto":
        return Placement(
            device,
            _natural_dtype(device),
            int8=is_cpu and _has_int8(),
            reuse_patches=is_cpu,
            batch_frames=not is_cpu,
            static_passes=device.type == "cuda",
        )
    if precision != "exact" and precision != "float32" and is_cpu and not _cpu_supports(precision):
        raise InputError(
            f"this CPU has no hardware for {precision}, which would be very slow: use auto or exact"
        )
    dtype = _natural_dtype(device) if precision == "exact" else getattr(torch, precision)
    return Placement(device, dtype)


def sent(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Without waiting for the device where that is safe. MPS would read a temporary after it is freed."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def release_cached_memory(device: torch.device) -> None:
    if device.type == "cuda":  # or `available_bytes` would count it as used
        torch.cuda.empty_cache()


def gpu_memory(device: torch.device) -> tuple[GpuMemory, ...]:
    if device.type == "cuda":
        allocated, reserved = torch.cuda.memory_allocated(device), torch.cuda.memory_reserved(device)
        total = torch.cuda.get_device_properties(device).total_memory
        return (GpuMemory(str(device), allocated, reserved, torch.cuda.max_memory_allocated(device), total),)
    if device.type == "mps":
        reserved = torch.mps.driver_allocated_memory()  # MPS records no peak; its pool is the nearest thing
        allocated, total = torch.mps.current_allocated_memory(), torch.mps.recommended_max_memory()
        return (GpuMemory(str(device), allocated, reserved, reserved, total),)
    return ()


def available_bytes(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    if device.type == "mps":
        return torch.mps.recommended_max_memory()
    limits = [math.inf]
    with suppress(AttributeError, ValueError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):  # a container's limit, or "max"
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def _choose_device(name: str) -> torch.device:
    if name == "auto":
        if torch.cuda.is_available():
            try:
                return _working_gpu("cuda", 0)
            except InputError as error:
                logger.warning("Running on the CPU, since %s", error)
        name = "mps" if torch.backends.mps.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if kind == "cuda" and (name == "cuda" or index.isdecimal()):
        return _working_gpu(name, int(index or 0))
    if name not in ("cpu", "mps"):
        raise InputError(f"unknown device {name!r}: choose from auto, cpu, mps, cuda, cuda:N")
    if name == "mps" and not torch.backends.mps.is_available():
        raise InputError("device 'mps' is not available on this machine")
    return torch.device(name)


def _working_gpu(name: str, index: int) -> torch.device:
    refusal = f"device {name!r} is not available"
    if not torch.backends.cuda.is_built():
        raise InputError(f"{refusal}: PyTorch {torch.__version__} was built without CUDA. {OTHER_BUILD}")
    if index >= torch.cuda.device_count():
        raise InputError(f"{refusal}: found {torch.cuda.device_count()} CUDA devices")
    device = torch.device("cuda", index)
    try:
        # Only a kernel can tell, since a build also runs on some GPUs that it doesn't list.
        with warnings.catch_warnings(action="ignore"):  # torch's own take a page
            torch.ones(1, device=device).item()
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        if "no kernel image" in cause:
            major, minor = torch.cuda.get_device_capability(device)
            cause = (
                f"PyTorch {torch.__version__} was built for {', '.join(torch.cuda.get_arch_list())}, and the "
                f"{torch.cuda.get_device_name(device)} is sm_{major}{minor}. {OTHER_BUILD}"
            )
        raise InputError(f"{refusal}: {cause}") from error
    return device


def _natural_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8:
        return torch.bfloat16  # Qwen's activations can overflow float16
    return torch.float32 if device.type == "cpu" else torch.float16


def _has_int8() -> bool:
    features = torch.cpu.get_capabilities()
    return bool(importlib.util.find_spec("llvmlite")) and all(map(features.get, ("avx2", "fma3", "f16c")))


def _cpu_supports(precision: str) -> bool:
    features = {
        "bfloat16": ("avx512_bf16", "amx_bf16", "bf16"),
        "float16": ("avx512_fp16", "amx_fp16", "fp16_arith"),
    }
    return any(torch.cpu.get_capabilities().get(feature) for feature in features[precision])
