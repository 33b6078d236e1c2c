"""Which patches of a frame are worth encoding again."""

import torch
from torch import Tensor

CHANGE_LEVELS = 6.0  # root mean square difference of a patch, out of 255; sensor noise stays below it
BLUR = 2  # pixels averaged along each edge first, which halves the noise
WHOLE_FRAME_SHARE = 0.75  # above this share of changed patches, the rest are too stale to keep
REFRESH_FRAMES = 64  # a patch is also encoded again this often, since its surroundings change


class ChangeDetector:
    """Compares with the pixels last encoded, not with the last frame, so that slow drift is caught."""

    def __init__(self, patch_size: int) -> None:
        self._cell = patch_size // BLUR
        self._encoded: Tensor | None = None  # (3, rows, cell, columns, cell)
        self._age = torch.zeros(0)  # (patches,), in frames

    def reset(self) -> None:
        self._encoded = None

    def take(self, image: Tensor) -> Tensor:
        """Indices of the patches to encode from this uint8 (3, size, size) image, which now count as seen."""
        cells = torch.nn.functional.avg_pool2d(image.float(), BLUR)
        cells = cells.unflatten(2, (-1, self._cell)).unflatten(1, (-1, self._cell))
        if self._encoded is not None:
            is_chosen: Tensor = ((cells - self._encoded) ** 2).mean((0, 2, 4)).flatten() > CHANGE_LEVELS**2
            if not is_chosen.any():
                return is_chosen.nonzero()[:, 0]
            self._age += 1
            is_chosen |= self._age >= REFRESH_FRAMES
            if is_chosen.float().mean() <= WHOLE_FRAME_SHARE:
                self._encoded = cells.where(is_chosen.view(cells.shape[1], 1, -1, 1), self._encoded)
                self._age[is_chosen] = 0
                return is_chosen.nonzero()[:, 0]
        everything = torch.arange(cells.shape[1] * cells.shape[3])
        self._encoded, self._age = cells, everything * 37 % REFRESH_FRAMES  # staggered, to spread the cost
        return everything
