"""Which patches of a frame are worth encoding again."""

import torch
from torch import Tensor

CHANGE_LEVELS = 6.0  # root mean square difference of a patch, out of 255; sensor noise stays below it
BLUR = 2  # pixels averaged along each edge first, which halves the noise
CHANGED_NEIGHBOURS = 3  # of eight; such a patch's state still describes what stood beside it
WHOLE_FRAME_SHARE = 0.75  # above this share of changed patches, the rest are too stale to keep
REFRESH_FRAMES = 64  # a patch is also encoded again this often, since its surroundings change


class ChangeDetector:
    """Compares with the pixels last encoded, not with the last frame, so that slow drift is caught."""

    def __init__(self, patch_size: int, token_patches: int = 1) -> None:
        """`token_patches` lie along a token's edge. A refresh takes whole tokens, so as to touch few."""
        self._cell, self._token_patches = patch_size // BLUR, token_patches
        self._encoded: Tensor | None = None  # (3, rows, cell, columns, cell)
        self._changed_frames = 0

    def reset(self) -> None:
        self._encoded = None

    def take(self, image: Tensor) -> Tensor:
        """Indices of the patches to encode from this uint8 (3, size, size) image, which now count as seen."""
        edge = image.shape[1] - image.shape[1] % (self._cell * BLUR)  # the encoder sees only whole patches
        cells = torch.nn.functional.avg_pool2d(image[:, :edge, :edge].float(), BLUR)
        cells = cells.unflatten(2, (-1, self._cell)).unflatten(1, (-1, self._cell))
        if self._encoded is not None:
            is_changed: Tensor = ((cells - self._encoded) ** 2).mean((0, 2, 4)) > CHANGE_LEVELS**2
            if not is_changed.any():
                return is_changed.nonzero()[:, 0]
            self._changed_frames += 1
            is_chosen = _with_borders(is_changed).flatten() | self._is_due(side=cells.shape[1])
            if is_chosen.float().mean() <= WHOLE_FRAME_SHARE:
                self._encoded = cells.where(is_chosen.view(cells.shape[1], 1, -1, 1), self._encoded)
                return is_chosen.nonzero()[:, 0]
        self._encoded = cells
        return torch.arange(cells.shape[1] * cells.shape[3])

    def _is_due(self, side: int) -> Tensor:
        """Tokens take turns, in a scattered order."""
        along_edge = torch.arange(side) // self._token_patches
        tokens = (along_edge[:, None] * (side // self._token_patches) + along_edge).flatten()
        return (tokens * 37 + self._changed_frames) % REFRESH_FRAMES == 0


def _with_borders(is_changed: Tensor) -> Tensor:
    """(rows, columns). Adds the patches along and within a changed area, but none around a speck."""
    nearby = torch.nn.functional.avg_pool2d(is_changed[None].float(), 3, 1, 1, divisor_override=1)[0]
    return is_changed | (nearby >= CHANGED_NEIGHBOURS)
