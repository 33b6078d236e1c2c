"""A page's lines in the order that people read them: a title, columns, tables, sentences that run on."""

import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from longwatch.engine._transcript.transcript import Line, in_rows

PROMPT = re.compile(
    r"(?:\(\S+\) ?)?(?:\[?[\w.-]+@[\w.-]+[^$%#]{0,60}[$%#]|(?:PS ?)?[A-Z]:\\[^>]{0,80}>|>>>"
    r"|[~/]\S*(?: [(\[]\S+(?: \S)?[)\]])? ?[$%#\u276f]|[\w.-]+:\S+ \w+\$|(?:ba|z)?sh-[\d.]+[$#]"
    r"|(?:\S )?\S+ git: ?\(\S+\)(?: [xX\u00d7\u2717](?= |$))?"  # oh-my-zsh's, whose arrow is seldom read
    r"|[\w.-]+@[\w.-]+ [~/]\S*(?: \(\S+\))?>"  # fish's
    r"|[$%\u276f\u279c](?= ?[a-z.]|$)|\w+(?:=[#>]|sql>|sqlite>)) ?"
)
TITLE_HEIGHT, TITLE_WIDTH = 1.2, 1.3  # times that of the page's usual line, or of its letters
TITLE_ROWS = 4  # it is among the first so many
GUTTER, PARAGRAPH_GAP = 0.6, 2.5  # in heights of a line
FULL_ROWS = 0.7  # of a table's rows have several cells
_FIGURE = re.compile(r"[^\w]{0,2}\d")

Rows = Sequence[Sequence[Line]]


class Row(NamedTuple):
    text: str
    since: float
    is_title: bool = False
    opens_column: bool = False
    over: str = ""  # the heading of its column
    cells: tuple[tuple[str, str], ...] = ()  # in a table: each one's heading and text
    is_headings: bool = False  # of a table
    is_margin: bool = False  # a footer or a menu, which stays when the title changes

    @classmethod
    def of(cls, lines: Sequence[Line], joint: str = " ") -> "Row":
        return cls(joint.join(line.text for line in lines), max(line.since for line in lines))


def laid_out(lines: Sequence[Line]) -> list[Row]:
    rows = in_rows(lines)
    if (at := _title_at(rows)) is None:
        return list(_block(rows))
    title = rows[at][:]
    end = at + 1
    while end < len(rows) and _goes_on_title(title[-1], rows[end]):
        title, end = title + rows[end], end + 1
    head, body = Row.of(title)._replace(is_title=True), rows[end:]
    footer = [Row.of(body.pop())._replace(is_margin=True)] if _ends_in_footer(body, head) else []
    above = [row._replace(is_margin=row.since < head.since) for row in map(Row.of, rows[:at])]
    return [*above, head, *_block(body), *footer]


def _ends_in_footer(rows: Rows, title: Row) -> bool:
    """It stands apart, and was there under an earlier title."""
    if len(rows) < 2:
        return False
    above, last = rows[-2][0].box, rows[-1][0]
    return last.since < title.since and last.box.top - above.bottom > PARAGRAPH_GAP * above.height


def _title_at(rows: Rows) -> int | None:
    heights = [min(line.box.height for line in row) for row in rows]
    worded = [at for at, row in enumerate(rows[:TITLE_ROWS]) if re.search(r"[^\W\d]{2}", row[0].text)]
    if not worded:
        return None
    tallest = max(heights[at] for at in worded)
    at = next(at for at in worded if heights[at] * 1.15 >= tallest)
    widths = [min(map(_letter_width, row)) for row in rows]  # a box's height is only good to a few pixels
    smaller = [
        height
        for height, width in zip(heights, widths, strict=True)
        if height * TITLE_HEIGHT <= tallest or (height < tallest and width * TITLE_WIDTH <= widths[at])
    ]
    is_set_off = len(rows) == 1 or (smaller and len(smaller) >= (len(rows) - 2) / 2)
    return at if is_set_off and not any(PROMPT.match(line.text) for line in rows[at]) else None


def _letter_width(line: Line) -> float:
    return (line.box.right - line.box.left) / len(line.text)


def _goes_on_title(above: Line, row: Sequence[Line]) -> bool:
    box = row[0].box
    return (
        len(row) == 1
        and box.height * TITLE_HEIGHT > above.box.height
        and box.top - above.box.bottom < box.height / 3
    )


def _block(rows: Rows) -> Iterator[Row]:
    start, plain = 0, list[Sequence[Line]]()
    while start < len(rows):
        end, gutters = _parted(rows, start)
        if gutters:
            yield from _unwrapped(plain)
            yield from _side_by_side(rows[start:end], gutters)
            plain = []
        else:
            plain.append(rows[start])
        start = end
    yield from _unwrapped(plain)


def _parted(rows: Rows, start: int) -> tuple[int, list[float]]:
    """The end of the rows from `start` on that blank upright strips run through, and where those lie."""
    lines, end, gutters = list(rows[start]), start + 1, list[float]()
    while end < len(rows):
        row, above = rows[end], rows[end - 1][0].box
        is_apart = row[0].box.top - above.bottom > PARAGRAPH_GAP * min(above.height, row[0].box.height)
        if is_apart or not (wider := _gutters([*lines, *row])):
            break
        if len(wider) < len(gutters) and len(row) == 1:  # a note below a table
            break
        lines, end, gutters = [*lines, *row], end + 1, wider
    if gutters and len(rows[start]) == 1 and not _gutters(lines[1:]):  # a window's name, over short lines
        return start + 1, []
    return end, gutters


def _gutters(lines: Sequence[Line]) -> list[float]:
    least = GUTTER * min(line.box.height for line in lines)
    boxes = sorted(line.box for line in lines)
    reaches = itertools.accumulate((box.right for box in boxes), max)
    return [
        (reach + box.left) / 2
        for reach, box in zip(reaches, boxes[1:], strict=False)
        if box.left - reach >= least
    ]


def _side_by_side(rows: Rows, gutters: list[float]) -> Iterator[Row]:
    edges = itertools.pairwise([-1.0, *gutters, float("inf")])
    grid = [[[line for line in row if left < line.box.left < right] for row in rows] for left, right in edges]
    columns = [[cell for cell in column if cell] for column in grid]
    is_full = sum(len(row) > 1 for row in rows) >= FULL_ROWS * len(rows)
    if is_full and len(rows) == 2 and (tiles := _tiles(columns)):
        yield from tiles
    elif is_full and not all(map(_is_prose, columns)):
        headings = [Row.of(column[0]).text if column[0] else "" for column in grid]
        has_headings = len(grid) > 2  # two columns are names and their values
        yield Row.of(rows[0])._replace(is_headings=has_headings)
        for at, row in enumerate(rows[1:], 1):
            cells = tuple(
                (heading, Row.of(column[at]).text)
                for heading, column in zip(headings, grid, strict=True)
                if column[at]
            )
            yield Row.of(row)._replace(cells=cells if has_headings and len(cells) > 1 else ())
    else:
        for column in columns:
            first, *rest = _block(column)
            yield first._replace(opens_column=column is not columns[0])
            is_heading = len(first.text.split()) <= 3 and not PROMPT.match(first.text)
            yield from (row._replace(over=first.text) if is_full and is_heading else row for row in rest)


def _tiles(columns: list[list[list[Line]]]) -> list[Row]:
    """Each a figure with its name above or below it."""
    if any(
        sorted(bool(_FIGURE.match(cell[0].text)) for cell in column) != [False, True] for column in columns
    ):
        return []
    ordered = (sorted(column, key=lambda cell: bool(_FIGURE.match(cell[0].text))) for column in columns)
    return [Row.of([*name, *figure], ": ") for name, figure in ordered]


def _is_prose(column: Rows) -> bool:
    texts = [Row.of(cell).text for cell in column[1:] or column]
    is_figures = sum(bool(_FIGURE.match(text)) for text in texts) > len(texts) / 2
    return statistics.mean(len(text.split()) for text in texts) >= 2 and not is_figures


def _unwrapped(rows: Rows) -> list[Row]:
    """A sentence that runs on below becomes one row. A terminal's rows stay as they are."""
    is_terminal = any(PROMPT.match(row[0].text) for row in rows)
    sentences: list[list[Line]] = []
    for row in rows:
        if sentences and not is_terminal and len(row) == 1 and _runs_on(sentences[-1], row[0]):
            sentences[-1].append(row[0])
        else:
            sentences.append(list(row))
    return list(map(Row.of, sentences))


def _runs_on(above: list[Line], line: Line) -> bool:
    box = above[-1].box
    is_open = (
        re.fullmatch(r"\W*[A-Z]\S*( \S+){4,}(?<![.:;!?])", Row.of(above).text) and line.text[0].islower()
    )
    is_close = line.box.top - box.bottom < box.height / 2 and abs(line.box.left - box.left) < 2 * box.height
    return bool(is_open) and is_close
