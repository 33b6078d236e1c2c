"""What the journal knows of a frame before it becomes a keyframe, and which later frames it can stand for."""

from typing import NamedTuple

from torch import Tensor

from longwatch.engine._journal.light import Light
from longwatch.engine._journal.pictures import Sketch, changed_cells
from longwatch.engine._journal.ticking import MARGIN, MAX_CELLS, MAX_STALE_SECONDS, Ticks, is_only_the_clock
from longwatch.engine._transcript import Screen


class Glimpse(NamedTuple):
    """A frame that differs from the newest keyframe."""

    sketch: Sketch
    vectors: Tensor  # the index's
    is_new_scene: bool
    screen: Screen | None
    time: float
    light: Light
    ticks: Ticks

    def stands_for(self, sketch: Sketch, light: Light, time: float) -> bool:
        if not light.is_like(self.light):
            return False
        changed = changed_cells(sketch, self.sketch)
        if light.is_black and self.screen is None:  # then only writing in a margin can change
            return bool(changed[:MARGIN].sum() + changed[-MARGIN:].sum() <= 2 * MAX_CELLS)
        is_fresh = time - self.time < MAX_STALE_SECONDS and self.screen is None
        return not changed.any() or (is_fresh and is_only_the_clock(self.ticks, changed))
