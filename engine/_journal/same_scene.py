"""Whether two keyframes show the same things. Dusk, night vision and noise all move the index's vectors."""

import cv2
import numpy as np

from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.pictures import (
    CELLS,
    LEAST_RELIGHTING,
    Cells,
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
    if is_same_light(first, second) and not first.light.is_dim:
        return could_be_a_tick(changed_cells(_sketch(first), _sketch(second)))
    return could_be_a_tick(reshaped_cells(first, second))


def reshaped_cells(first: Keyframe, second: Keyframe) -> Cells:
    """Which a camera's exposure and a passing cloud leave alone."""
    differences = strengths(contrasts(first) - contrasts(second))
    if is_same_light(first, second):
        return differences > OTHER_SHAPES
    differences[:MARGIN] = differences[-MARGIN:] = 0  # all of a camera's writing stands out otherwise
    is_infrared = first.light.is_grey != second.light.is_grey  # in which things reflect otherwise
    return differences >= (IF_INFRARED if is_infrared else IF_RELIT)


def contrasts(keyframe: Keyframe) -> Sketch:
    """By what share each pixel is brighter than its surroundings."""
    grey = cv2.cvtColor(_sketch(keyframe), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (EDGE, EDGE), interpolation=cv2.INTER_AREA)
    return np.asarray((cv2.blur(small, (3, 3)) + BLACK) / (cv2.blur(small, (17, 17)) + BLACK) - 1, np.float32)


def strengths(values: Sketch) -> Sketch:
    """Their root mean square in each cell."""
    squares = cv2.resize(np.square(values), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    return np.sqrt(squares, dtype=np.float32)


def _sketch(keyframe: Keyframe) -> Sketch:
    return sketch_of(decoded(keyframe.picture))
