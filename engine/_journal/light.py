"""A picture's light, from its pixels. The models miss much in a dim one, and guess in a black or grey one."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from longwatch.engine._base import Pixels
from longwatch.engine._journal.pictures import Sketch

# Out of 255.
DIM_PEAK, BRIGHTENED_PEAK = 96.0, 200.0
BLACK_LEVEL, PAPER_LEVEL = 32.0, 180.0
LEAST_DETAIL, LEAST_COLOUR = 2.7, 4.0
MAX_GAIN = 12.0
OTHER_LIGHT = 1.5  # times as bright
EDGE, MARGIN = 96, 14  # pixels at which it is measured; a camera writes its clock into the margins


class Light(NamedTuple):
    """By default, that of an ordinary picture."""

    level: float = 128.0  # the mean, out of 255
    peak: float = 255.0  # of all but the brightest specks
    is_blank: bool = False  # it shows nothing at all, as under a cover
    is_grey: bool = False

    @classmethod
    def of(cls, sketch: Sketch) -> Self:
        small = cv2.resize(sketch, (EDGE, EDGE), interpolation=cv2.INTER_AREA)[MARGIN:-MARGIN]
        red, green, blue = cv2.split(small)
        grey, brightest = (red + green + blue) / 3, cv2.max(cv2.max(red, green), blue)
        detail = np.abs(cv2.blur(grey, (3, 3)) - cv2.blur(grey, (12, 12))).max()  # coarser than noise
        colour = (brightest - cv2.min(cv2.min(red, green), blue)).max()
        peak = float(np.percentile(brightest, 99.5))
        return cls(float(grey.mean()), peak, bool(detail < LEAST_DETAIL), bool(colour < LEAST_COLOUR))

    @property
    def is_black(self) -> bool:
        return self.is_blank and self.level < BLACK_LEVEL

    @property
    def is_dim(self) -> bool:
        return self.peak < DIM_PEAK

    @property
    def is_night_vision(self) -> bool:
        """And not a white page."""
        return self.is_grey and self.level < PAPER_LEVEL

    def is_like(self, other: "Light") -> bool:
        darker, brighter = sorted((self.level, other.level))
        is_as_strong = max(brighter, BLACK_LEVEL / 2) < OTHER_LIGHT * max(darker, BLACK_LEVEL / 2)
        return is_as_strong and self.is_black == other.is_black

    def brightened(self, rgb: Pixels) -> Pixels:
        """The same array, unless it is dim."""
        if not self.is_dim or self.is_blank:
            return rgb
        return np.asarray(
            cv2.convertScaleAbs(rgb, alpha=min(BRIGHTENED_PEAK / self.peak, MAX_GAIN)), np.uint8
        )
