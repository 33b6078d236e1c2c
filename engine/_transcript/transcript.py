"""What one stream's screen showed and its subtitles said. It is so small that it outlasts the pictures."""

import bisect
import difflib
import itertools
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from longwatch.engine._snapshots import Snapshot, StateDict
from longwatch.engine._transcript.ocr import Box

ITEM_BYTES = 320  # Python's own, for a line or a cue
TYPING_SECONDS = 5.0
ALIKE = str.maketrans("10", "lo", " ")  # two readings of a line may differ in these, and in their capitals
PART_SECONDS = 600  # it is saved in parts, so that a later save finds most of them unchanged


class Line(NamedTuple):
    text: str
    box: Box
    since: float  # it has read like this from then on, though it may have scrolled


class Page(NamedTuple):
    """A screen, for as long as text was only added to it: a slide that builds up, a line being typed."""

    start: float
    end: float
    lines: tuple[Line, ...]  # as it ended, in reading order


class Cue(NamedTuple):
    start: float
    end: float
    text: str


class Transcript:
    def __init__(self) -> None:
        self.pages: list[Page] = []  # oldest first, as are the cues
        self.cues: list[Cue] = []
        self.dropped_until: float | None = None  # older text went, to keep the bound
        self.num_bytes = 0

    def show(self, lines: Sequence[Line], time: float, previous_time: float | None) -> None:
        """A keyframe's lines. `previous_time` is of the frame before, unless the camera was off between."""
        last = self.pages[-1] if self.pages and self.pages[-1].end == previous_time else None
        if not lines:
            return
        page = Page(time, time, _dated(lines, last.lines if last else (), time))
        if last and all(_lives_on(line, page) for line in last.lines):
            page = page._replace(start=last.start)
            self.num_bytes -= _size(self.pages.pop().lines)
        self.pages.append(page)
        self.num_bytes += _size(page.lines)

    def keep_showing(self, time: float, previous_time: float) -> None:
        if self.pages and self.pages[-1].end == previous_time:
            self.pages[-1] = self.pages[-1]._replace(end=time)

    def hear(self, cues: Iterable[Cue], replace: bool) -> None:
        if replace:
            self.num_bytes -= _size(self.cues)
            self.cues = []
        for cue in sorted(cues):
            bisect.insort(self.cues, cue)
            self.num_bytes += _size([cue])

    def trim(self, bound: float) -> None:
        while self.num_bytes > bound:
            if self.pages and (not self.cues or self.pages[0].end <= self.cues[0].end):
                _, end, lines = self.pages.pop(0)
                self.num_bytes -= _size(lines)
            else:
                end = self.cues[0].end
                self.num_bytes -= _size([self.cues.pop(0)])
            self.dropped_until = max(end, self.dropped_until or 0)

    def state_dict(self) -> StateDict:
        state: StateDict = {"transcript_dropped_until": self.dropped_until}
        for name, items in (("pages", self.pages), ("cues", self.cues)):
            for part, own in itertools.groupby(items, lambda each: int(each.start // PART_SECONDS)):
                state[f"transcript.{name}.{part}"] = json.dumps(list(own)).encode()
        return state

    def load_state_dict(self, saved: Snapshot) -> None:
        def items(name: str) -> list[Any]:
            parts = sorted(saved.under(f"transcript.{name}.").items(), key=lambda named: int(named[0]))
            return [item for _, part in parts for item in json.loads(part.numpy().tobytes())]

        self.pages = [
            Page(start, end, tuple(Line(text, Box(*box), since) for text, box, since in lines))
            for start, end, lines in items("pages")
        ]
        self.cues = [Cue(*cue) for cue in items("cues")]
        self.dropped_until = saved.under("transcript_").get("dropped_until")
        self.num_bytes = _size(self.cues) + sum(_size(page.lines) for page in self.pages)


def in_rows(lines: Iterable[Line]) -> list[list[Line]]:
    """From the top, and each from the left."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda each: each.box.top + each.box.bottom):
        if rows and _are_level(rows[-1][0].box, line.box):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda each: each.box.left) for row in rows]


def _are_level(box: Box, other: Box) -> bool:
    return abs(box.top + box.bottom - other.top - other.bottom) < min(box.height, other.height)


def _dated(lines: Sequence[Line], before: Sequence[Line], time: float) -> tuple[Line, ...]:
    """A line that was there before keeps its time, and its first reading."""
    dated = [line._replace(since=time) for row in in_rows(lines) for line in row]
    old, new = ([line.text.lower().translate(ALIKE).rstrip(".") for line in each] for each in (before, dated))
    for was_at, at, count in difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        for step in range(count):
            dated[at + step] = before[was_at + step]._replace(box=dated[at + step].box)
    return tuple(dated)


def _lives_on(line: Line, page: Page) -> bool:
    """In its place, whole or typed further. "Staff: 4" is not typed into "Staff: 47" a minute later."""
    row = "".join(each.text for each in page.lines if _are_level(each.box, line.box)).replace(" ", "")
    text = line.text.replace(" ", "")
    is_settled = text[-1].isdigit() and page.start - line.since > TYPING_SECONDS
    return any(each.text == line.text for each in page.lines if _are_level(each.box, line.box)) or (
        text in row and not is_settled
    )


def _size(items: Iterable[Line | Cue]) -> int:
    return sum(ITEM_BYTES + len(each.text.encode(errors="replace")) for each in items)
