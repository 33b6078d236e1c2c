"""Following a screen from frame to frame, and reading only the lines that changed."""

import math
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.engine._base import Pixels, Steps
from longwatch.engine._transcript.ocr import Box, Ocr, load_ocr
from longwatch.engine._transcript.transcript import Line, in_rows

LEAST_EDGE = 640  # pixels; the model itself reads a smaller picture
WORKING_EDGE = 960  # lines are found, and frames compared, at this size. They are read at the frame's own
CELL = 16  # pixels of the working size
STROKE_LEVELS, STROKE_PIXELS = 40, 2  # out of 255, in one cell; compression noise stays below
TINT_LEVELS = 12  # a cell's mean difference
POINTER_CELLS = 8  # a pointer or a caret changes no more, where it left and where it came
RESTLESS_MOVES, MOVE_DECAY = 2.5, 0.98  # a cell's recent moves, and their weight a frame later
RESTLESS_SHARE = 1 / 6  # of the picture; anything larger is the show itself
RESTLESS_SECONDS = 30.0  # a presenter's inset makes a keyframe this often
BAND_MARGIN = 12
MAX_LINES = 300

Cells = NDArray[np.bool_]


class Screen(NamedTuple):
    picture: Pixels  # at the working size
    lines: tuple[Line, ...]
    time: float

    @property
    def text(self) -> str:
        """Two readings of the same words may differ in where they split, and in their spaces."""
        return "".join(line.text for row in in_rows(self.lines) for line in row).replace(" ", "")


class ScreenReader:
    """All that it holds is a shortcut: a new one reads the next frame whole, and gives the same text."""

    def __init__(self, ocr: Ocr) -> None:
        self._ocr = ocr
        self._last_read: Screen | None = None
        self._previous = np.zeros((0, 0, 3), np.uint8)
        self._moves = np.zeros((0, 0))  # of each cell, in which no text was found

    @classmethod
    def if_installed(cls) -> Self | None:
        return cls(ocr) if (ocr := load_ocr()) else None

    def read(self, rgb: Pixels, time: float) -> Steps[Screen]:
        """The same object as before, while nothing that matters has changed."""
        picture, last = _reduced(rgb), self._last_read
        previous, self._previous = self._previous, picture
        if last is None or not last.picture.shape == previous.shape == picture.shape:
            self._moves = np.zeros([math.ceil(side / CELL) for side in picture.shape[:2]])
            lines = yield from self._lines(rgb, picture, np.ones(picture.shape[:2], np.bool_), (), time)
        else:
            self._moves *= MOVE_DECAY
            if not (changed := _changed_cells(picture, last.picture)).any():
                return last
            self._moves += _changed_cells(picture, previous)
            if time - last.time < RESTLESS_SECONDS and not (changed & ~self._restless(last)).any():
                return last
            is_changed = _difference(picture, last.picture) > STROKE_LEVELS
            lines = yield from self._lines(rgb, picture, is_changed, last.lines, time)
            self._moves[self._cells_under((*last.lines, *lines))] = 0
        self._last_read = Screen(picture, lines, time)
        return self._last_read

    def has_moved(self, screen: Screen, kept: Screen) -> bool:
        """By more than a pointer, a caret or, for a while, a presenter's inset."""
        if screen is kept:
            return False
        if screen.picture.shape != kept.picture.shape:
            return True
        changed = _changed_cells(screen.picture, kept.picture)
        if screen.time - kept.time < RESTLESS_SECONDS:
            changed &= ~self._restless(screen)
        return bool(changed.sum() > POINTER_CELLS)

    def _restless(self, screen: Screen) -> Cells:
        """Where things keep moving, and no text is."""
        near = cv2.dilate((self._moves > RESTLESS_MOVES).astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        restless: Cells = near & ~self._cells_under(screen.lines) & (near.mean() <= RESTLESS_SHARE)
        return restless

    def _cells_under(self, lines: tuple[Line, ...]) -> Cells:
        cells = np.zeros(self._moves.shape, np.bool_)
        for left, top, right, bottom in (line.box for line in lines):
            cells[top // CELL : bottom // CELL + 1, left // CELL : right // CELL + 1] = True
        return cells

    def _lines(
        self, rgb: Pixels, picture: Pixels, is_changed: Cells, before: tuple[Line, ...], time: float
    ) -> Steps[tuple[Line, ...]]:
        def is_touched(box: Box) -> bool:  # a box's edges reach into the lines above and below
            edge = box.height // 4
            inside = is_changed[box.top + edge : box.bottom - edge, box.left : box.right]
            return int(inside.sum()) >= STROKE_PIXELS

        if not len(rows := np.flatnonzero(is_changed.any(1))):
            return before
        crossed = [line.box for line in before if line.box.bottom >= rows[0] and line.box.top <= rows[-1]]
        top = max(0, min([int(rows[0]), *(box.top for box in crossed)]) - BAND_MARGIN)
        bottom = max([int(rows[-1]), *(box.bottom for box in crossed)]) + BAND_MARGIN
        found = [
            box._replace(top=box.top + top, bottom=box.bottom + top)
            for box in self._ocr.find(picture[top:bottom])
        ]
        gone = [line.box for line in before if is_touched(line.box)]
        lines = [line for line in before if line.box not in gone]
        scale = max(rgb.shape) / max(picture.shape)
        for box in found:
            if len(lines) < MAX_LINES and (is_touched(box) or any(old.holds_middle_of(box) for old in gone)):
                yield None
                left, upper, right, lower = (round(edge * scale) for edge in box)
                if (crop := rgb[upper:lower, left:right]).size and (text := self._ocr.read(crop)):
                    lines = [line for line in lines if not box.holds_middle_of(line.box)]
                    lines.append(Line(text, box, time))
        return tuple(lines)


def _reduced(rgb: Pixels) -> Pixels:
    scale = min(1, WORKING_EDGE / max(rgb.shape))
    size = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), np.uint8)


def _difference(picture: Pixels, other: Pixels) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(cv2.absdiff(picture, other), cv2.COLOR_RGB2GRAY), np.uint8)


def _changed_cells(picture: Pixels, other: Pixels) -> Cells:
    levels = _difference(picture, other)
    rows, columns = (math.ceil(side / CELL) for side in levels.shape)
    if levels.max() <= TINT_LEVELS:
        return np.zeros((rows, columns), np.bool_)
    padded = np.pad(levels, [(0, -side % CELL) for side in levels.shape])
    strokes, tints = (
        cv2.resize(each.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
        for each in (padded > STROKE_LEVELS, padded)
    )
    return np.asarray((strokes * CELL**2 >= STROKE_PIXELS) | (tints > TINT_LEVELS))
