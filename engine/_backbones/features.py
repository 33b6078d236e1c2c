from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from longwatch.engine._base import Pixels, Steps


@dataclass(frozen=True)
class Features:
    """What the vision encoder made of one frame, or one pair."""

    embeddings: Tensor  # (rows * columns, hidden)
    rows: int
    columns: int
    deepstack: Tensor | None = None  # (k, rows * columns, hidden)


# One stream's vision encoder. It may return the very object it last returned, if nothing changed.
Eye = Callable[[Sequence[Pixels]], Steps[Features]]
