import math

import numpy as np
import torch
from torch import Tensor

from longwatch.engine._model.kernels.compiling import CACHE_LINE

SLAB_BYTES = 2**26


class Pages:
    """Room for what every token reads, in slabs so large that numpy asks the system for huge pages."""

    def __init__(self) -> None:
        self._free = np.zeros(0, np.uint8)

    def zeros(self, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
        """They start on a cache line. A slab is freed with the last of its tensors."""
        if len(self._free) < (size := math.prod(shape) * dtype.itemsize) + CACHE_LINE:
            self._free = np.zeros(max(SLAB_BYTES, size + CACHE_LINE), np.uint8)
        start = -self._free.ctypes.data % CACHE_LINE
        taken, self._free = self._free[start : start + size], self._free[start + size :]
        return torch.from_numpy(taken).view(dtype).view(shape)
