"""Whether two keyframes show the same things. Dusk, night vision and noise all move the index's vectors."""

import cv2
import numpy as np

from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.pictures import (
    CELLS,
    LEAST_RELIGHTING,
    Sketch,
    changed_cells,
    decoded,
    sketch_of,
)
from longwatch.engine._journal.ticking import MARGIN, could_be_a_tick

OTHER_SHAPES, IF_RELIT, IF_INFRARED = 0.1, 0.2, 0.3  # root mean square difference of a cell's contrasts
EDGE, BLACK = 128, 16.0  # pixels; added to each, out of 255, since noise is large beside black


def is_same_light(first: Keyframe, second: Keyframe) -> bool:
    darker, brighter = sorted((first.light.level, second.light.level))
    return brighter <= LEAST_RELIGHTING * darker and first.light.is_grey == second.light.is_grey


def is_same_scene(first: Keyframe, second: Keyframe) -> bool:
    """In the same light a colour counts, and in another only shapes can."""
    if first.light.is_blank or second.light.is_blank:
        return False
    one, other = (sketch_of(decoded(each.picture)) for each in (first, second))
    is_relit = not is_same_light(first, second)
    if not (is_relit or first.light.is_dim):
        return could_be_a_tick(changed_cells(one, other))
    squares = np.square(_contrasts(one) - _contrasts(other))
    cells = np.asarray(cv2.resize(squares, (CELLS, CELLS), interpolation=cv2.INTER_AREA))
    if is_relit:  # then all of a camera's writing stands out otherwise
        is_infrared = first.light.is_grey != second.light.is_grey  # in which things reflect otherwise
        return bool(cells[MARGIN:-MARGIN].max() < (IF_INFRARED if is_infrared else IF_RELIT) ** 2)
    return could_be_a_tick(cells > OTHER_SHAPES**2)


def _contrasts(sketch: Sketch) -> Sketch:
    """Each pixel's brightness against that of its surroundings."""
    small = cv2.resize(cv2.cvtColor(sketch, cv2.COLOR_RGB2GRAY), (EDGE, EDGE), interpolation=cv2.INTER_AREA)
    return np.asarray((cv2.blur(small, (3, 3)) + BLACK) / (cv2.blur(small, (17, 17)) + BLACK), np.float32)
