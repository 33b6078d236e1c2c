"""Giving back a checkpoint's memory while it is taken apart, so that two whole copies are never resident."""

import ctypes
import mmap
import platform
import sys
import weakref

import torch
from torch import Tensor, nn


def free_pages_with_weights(model: nn.Module) -> None:
    """Weights share one mapping of their file, whose pages would stay resident until the last is dropped."""
    if sys.platform != "linux":
        return
    for parameter in model.parameters():
        if parameter.is_cpu and parameter.is_contiguous():
            # This array lives exactly as long as some view of the weight does.
            alias = parameter.data.view(-1).view(torch.uint8).numpy()
            weakref.finalize(alias, _free_pages, parameter.data).atexit = False
            parameter.data = torch.from_numpy(alias).view(parameter.dtype).view(parameter.shape)


def trim_heap() -> None:
    if platform.libc_ver()[0] == "glibc":  # it would otherwise keep the freed float32 copies
        ctypes.CDLL(None).malloc_trim(0)


def _free_pages(weight: Tensor) -> None:
    """Only those that lie wholly inside it, since its neighbours may be in use."""
    first = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
    length = (weight.data_ptr() + weight.nbytes - first) // mmap.PAGESIZE * mmap.PAGESIZE
    if length > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(first), ctypes.c_size_t(length), mmap.MADV_DONTNEED)
