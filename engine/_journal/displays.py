"""A number that the camera looks at, as on a meter, followed through the keyframes.

The model and the index take 150 for 160, so it is read by the reader of screens.
"""

import collections
import difflib
import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from longwatch.engine._base import Pixels, Steps, Zone
from longwatch.engine._journal.keyframe import Keyframe, longest_pause
from longwatch.engine._journal.pictures import cropped, decoded
from longwatch.engine._journal.search import BLINK_SECONDS
from longwatch.engine._transcript import SURELY_READ, WHOLE, Ocr, Writing, legible, writing_at, writing_in

MAX_PROBES, ENOUGH_FINDS = 24, 4  # whole pictures, in which a display is sought
MAX_READS = 600  # of a zone that has changed
STANDS_OUT = 1.3  # a figure's height, against that of the next
SIDE_MARGIN, TOP_MARGIN = 1.0, 0.5  # of its height, since a number may grow by a digit
HIDDEN_SECONDS, NEIGHBOURS = 5.0, 6  # spells
ALIKE = 0.4  # the share of their characters that two values have in common
STROKE_LEVELS = 30  # out of 255, after a blur that takes out noise


class Spell(NamedTuple):
    """A time for which a display showed one value. That is empty if none could be read."""

    value: str
    start: float
    end: float  # its last frame
    until: float  # the first frame without it, if one follows at once
    shown_by: Keyframe

    @property
    def seconds(self) -> float:
        return self.until - self.start


class Display:
    def __init__(
        self, ocr: Ocr, lines: Sequence[Writing], is_as_meant: bool, on_read: Callable[[], object]
    ) -> None:
        self._ocr, self._on_read = ocr, on_read
        self.is_as_meant = is_as_meant  # it was known by its unit or value, and not only by its size
        left, top, right, bottom = np.transpose([each.zone for each in lines]).tolist()
        self._zone: Zone = min(left), min(top), max(right), max(bottom)
        self._height = max(each.height for each in lines)
        self.unread_until: float | None = None  # if a period changed too often to be read to its start

    @classmethod
    def find(
        cls, ocr: Ocr, probes: Sequence[Keyframe], meant: str, unwanted: str, on_read: Callable[[], object]
    ) -> Steps[Self | None]:
        """Of several numbers, the one whose line matches the pattern `meant`, or else the largest by far.

        Lines that match `unwanted` and not `meant` are of another quantity.
        """
        matching, largest = list[Writing](), list[Writing]()
        for keyframe in probes:
            lines = [each for each in (yield from writing_in(ocr, _picture(keyframe))) if each.figure]
            on_read()
            own = [each for each in lines if meant and re.search(meant, each.text, re.IGNORECASE)]
            matching += own[:1]
            if unwanted:
                lines = [each for each in lines if each in own or not re.search(unwanted, each.text)]
            if lines and all(lines[0].height >= STANDS_OUT * each.height for each in lines[1:]):
                largest.append(lines[0])
            if len(largest) >= ENOUGH_FINDS and (matching or len(lines) == 1):
                break
            yield None
        is_same = matching and all(_overlap(each.zone, matching[0].zone) for each in largest)
        found = matching + largest if is_same or not matching else matching
        is_believed = matching or len(found) >= min(2, len(probes))  # one find may be a texture
        return cls(ocr, found, bool(matching), on_read) if found and is_believed else None

    def spells(self, keyframes: Sequence[Keyframe], enough: float = math.inf) -> Steps[list[Spell]]:
        """Oldest first. It reads back no further than to `enough` different values."""
        spells, values = list[Spell](), set[str]()
        value, last_read, reads, pause = "", None, 0, longest_pause(keyframes)
        for keyframe in reversed(keyframes):
            rgb = _picture(keyframe)
            strokes = np.asarray(cv2.blur(cropped(rgb, self._zone), (3, 3)), np.uint8)
            if _has_changed(strokes, last_read):
                if (reads := reads + 1) > MAX_READS:
                    self.unread_until = spells[-1].start
                    break
                value, last_read = (yield from self._value_in(rgb)), strokes
            is_followed = spells and spells[-1].start - keyframe.end <= pause
            until = spells[-1].start if is_followed else keyframe.end
            spells.append(Spell(value, keyframe.start, keyframe.end, until, keyframe))
            if len(values := values | {value} - {""}) >= enough:
                break
            yield None
        return _steadied(spells[::-1])

    def _value_in(self, rgb: Pixels) -> Steps[str]:
        """The finder overlooks thin segments, which the reader still makes out in their known place."""
        side, top = SIDE_MARGIN * self._height * rgb.shape[0] / rgb.shape[1], TOP_MARGIN * self._height
        around = np.add(self._zone, (-side, -top, side, top))
        found = yield from self._found_within(rgb, tuple(around.tolist()))
        in_place = writing_at(self._ocr, rgb, self._zone, SURELY_READ).figure
        self._on_read()
        value = in_place if found in in_place else found
        return value or (yield from self._found_within(rgb, WHOLE))  # it may miss what fills a crop

    def _found_within(self, rgb: Pixels, zone: Zone) -> Steps[str]:
        lines = yield from writing_in(self._ocr, rgb, zone)
        return next((each.figure for each in lines if each.figure and _overlap(each.zone, self._zone)), "")


def probes_among(keyframes: Sequence[Keyframe]) -> list[Keyframe]:
    """The newest, and then others that are spread ever more finely."""
    shares = (step * (5**0.5 - 1) / 2 % 1 for step in range(2 * MAX_PROBES))  # the golden ratio's
    return list(dict.fromkeys(keyframes[-1 - int(share * len(keyframes))] for share in shares))[:MAX_PROBES]


def joined(spells: Sequence[Spell], is_same: Callable[[Spell, Spell], bool]) -> list[Spell]:
    """Those that follow each other at once become one, with the first's value."""
    whole: list[Spell] = []
    for spell in spells:
        if whole and whole[-1].until == spell.start and is_same(whole[-1], spell):
            whole[-1] = whole[-1]._replace(end=spell.end, until=spell.until)
        else:
            whole.append(spell)
    return whole


def _steadied(spells: list[Spell]) -> list[Spell]:
    """A number that fades, or is hidden for a moment wholly or in part, hasn't changed."""
    spells = joined(spells, _show_the_same)
    spells = joined([_by_its_neighbours(spells, at) for at in range(len(spells))], _show_the_same)
    for at, held in enumerate(spells):
        end = at + 1
        while held.value and end < len(spells) and _is_misread(spells[end], held):
            end += 1
        if end < len(spells) and spells[end].value in (held.value, ""):
            spells[at + 1 : end] = [each._replace(value=held.value) for each in spells[at + 1 : end]]
    return joined(spells, _show_the_same)


def _by_its_neighbours(spells: list[Spell], at: int) -> Spell:
    """A minus, a point and a 1 are thin strokes, which the reader now loses and now adds."""
    spell, seconds = spells[at], collections.defaultdict[str, float](float)
    if spell.seconds > BLINK_SECONDS:
        return spell
    if not _thick_part(spell.value):
        is_a_blink = (
            not spell.value and 0 < at < len(spells) - 1 and _show_the_same(spells[at - 1], spells[at + 1])
        )
        return spell._replace(value=spells[at - 1].value) if is_a_blink else spell
    for each in spells[max(0, at - NEIGHBOURS) : at + NEIGHBOURS + 1]:
        is_near = each.start - HIDDEN_SECONDS <= spell.start <= each.until + HIDDEN_SECONDS
        if is_near and _thick_part(each.value) == _thick_part(spell.value):
            seconds[each.value] += each.seconds
    usual = max(seconds, key=seconds.__getitem__)
    return spell._replace(value=usual) if seconds[usual] > seconds[spell.value] else spell


def _thick_part(value: str) -> str:
    return value.replace(".", "").strip("-1")


def _is_misread(spell: Spell, held: Spell) -> bool:
    if (
        held.seconds <= BLINK_SECONDS
        or spell.until - held.until > HIDDEN_SECONDS
        or spell.value == held.value
    ):
        return False
    if not spell.value:
        return spell.seconds <= BLINK_SECONDS
    is_alike = difflib.SequenceMatcher(None, spell.value, held.value).ratio() >= ALIKE
    is_a_part = len(spell.value) > 1 and spell.value in held.value  # but a lift goes from 15 to 5
    return is_a_part or (spell.start == spell.end and is_alike)


def _show_the_same(one: Spell, other: Spell) -> bool:
    return one.value == other.value


def _picture(keyframe: Keyframe) -> Pixels:
    return legible(decoded(keyframe.picture))


def _has_changed(strokes: Pixels, before: Pixels | None) -> bool:
    if before is None or before.shape != strokes.shape:
        return True
    return bool(cv2.absdiff(strokes, before).max() > STROKE_LEVELS)


def _overlap(one: Zone, other: Zone) -> bool:
    """The middle of `one` lies in `other`."""
    return all(other[at] <= (one[at] + one[at + 2]) / 2 <= other[at + 2] for at in (0, 1))
