"""Writing in a camera's picture. There is less than on a screen, and a texture is easily taken for some."""

import re
import unicodedata
from typing import NamedTuple

import cv2
import numpy as np

from longwatch.engine._base import Pixels, Steps, Zone
from longwatch.engine._transcript.ocr import Box, Ocr

LEGIBLE_EDGE = 640  # pixels; a smaller picture is enlarged, since the finder misses small writing
MAX_LINES = 12  # the tallest
PLAINLY_READ, SURELY_READ = 0.8, 0.9  # the reader's scores
LONE_HEIGHT = 0.6  # of the picture; one character that is taller is a pole or a ring
MAX_LABEL = 12  # characters beside a figure; among more it is part of a sentence

WHOLE: Zone = (0, 0, 1, 1)

_STAMP = re.compile(r"\d+[./-]\d+[./-]\d|\d:\d\d:\d\d|\d\d\.\d{6}")  # the camera's date and time
# "21.5", "-4", an error's "E21", a timer's "1:25" or a score's "2-1".
_FIGURE = r"(?:\b[A-Za-z]|(?<!\w)-)?\d+(?:,\d{3})*(?:[.,:]\d+| ?- ?\d+)?"


class Writing(NamedTuple):
    text: str
    zone: Zone

    @property
    def height(self) -> float:
        return self.zone[3] - self.zone[1]

    @property
    def figure(self) -> str:
        """Empty unless the line is one figure, with at most a label or a unit."""
        found = re.findall(_FIGURE, self.text, re.ASCII)
        is_alone = len(found) == 1 and len(self.text) - len(found[0]) <= MAX_LABEL
        return found[0].replace(" ", "").upper() if is_alone else ""


def legible(rgb: Pixels) -> Pixels:
    scale = max(1, LEGIBLE_EDGE / max(rgb.shape))
    return np.asarray(cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC), np.uint8)


def writing_in(
    ocr: Ocr, rgb: Pixels, zone: Zone = WHOLE, least_score: float = PLAINLY_READ
) -> Steps[list[Writing]]:
    """Tallest first."""
    within, found = _box_of(rgb, zone), []
    boxes = ocr.find(rgb[within.top : within.bottom, within.left : within.right])
    for box in sorted(boxes, key=lambda each: -each.height)[:MAX_LINES]:
        yield None
        edges = np.add(box, within[:2] * 2) / (rgb.shape[1::-1] * 2)
        found.append(writing_at(ocr, rgb, tuple(edges.tolist()), least_score))
    return [each for each in found if each.text]


def writing_at(ocr: Ocr, rgb: Pixels, zone: Zone, least_score: float = PLAINLY_READ) -> Writing:
    """Of a zone that holds one line or none."""
    box = _box_of(rgb, zone)
    crop = rgb[box.top : box.bottom, box.left : box.right]
    text = ocr.read(crop, least_score) if crop.size else ""
    line = Writing(unicodedata.normalize("NFKC", text), zone)  # it has one character for "°C"
    is_a_shape = len(line.text) == 1 and line.height > LONE_HEIGHT
    return Writing("", zone) if is_a_shape or _STAMP.search(line.text) else line


def _box_of(rgb: Pixels, zone: Zone) -> Box:
    return Box(*np.rint(np.clip(zone, 0, 1) * (rgb.shape[1::-1] * 2)).astype(int).tolist())
