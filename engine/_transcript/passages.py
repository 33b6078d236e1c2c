"""A transcript as things that can be quoted: slides, commands, their rows, and what was said."""

import itertools
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from longwatch.engine._base import Steps
from longwatch.engine._transcript.transcript import Cue, Line, Page, Transcript, in_rows
from longwatch.engine._transcript.words import keys_in

PROMPT = re.compile(
    r"(?:\(\S+\) ?)?(?:\[?[\w.-]+@[\w.-]+[^$%#]{0,60}[$%#]|(?:PS ?)?[A-Z]:\\[^>]{0,80}>|>>>|[~/]\S* ?[$%#]"
    r"|[$%\u276f\u279c](?= ?[a-z.]|$)|\w+(?:=[#>]|sql>|sqlite>)) ?"
)
FAULT = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )(?:(?:error|exception)s?\b(?! rate| bars?)|\b(?:fatal|failed|failures?|panic"
    r"|denied|refused|not found|no such|timed out|segmentation fault|err!))"
)
TITLE_HEIGHT = 1.2  # times that of the page's usual line
TITLE_ROWS = 4  # it is among the first so many
CUES_TOGETHER, SPEECH_PAUSE_SECONDS = 3, 3.0
PAGES_PER_STEP = 64


@dataclass(eq=False)
class Section:
    """A slide under its title, or a command with its output."""

    kind: Literal["slide", "command"]
    head: str  # empty for a screen with no title
    start: float
    end: float
    rows: list["Passage"] = field(default_factory=list)  # a slide's are those that it ended with


@dataclass(eq=False)
class Passage:
    """A row of text on the screen or, with no section, a sentence of the subtitles."""

    text: str
    start: float
    end: float
    section: Section | None = None
    is_head: bool = False
    cells: tuple[tuple[str, str], ...] = ()  # in a table: each one's heading and text
    nearby: frozenset[str] = frozenset()  # the keys of the rest of its slide, output or speech
    is_headings: bool = False  # of a table's columns

    @property
    def is_fault(self) -> bool:
        return self.section is not None and bool(FAULT.search(self.text))


@dataclass
class Contents:
    """Each list is oldest first."""

    slides: list[Section] = field(default_factory=list)
    commands: list[Section] = field(default_factory=list)
    shown: list[Passage] = field(default_factory=list)
    said: list[Passage] = field(default_factory=list)


def contents_of(transcript: Transcript) -> Steps[Contents]:
    contents = Contents(said=_sentences(transcript.cues))
    known: dict[tuple[str, str, float], Passage] = {}  # the page before's, by title, text and time
    for count, page in enumerate(list(transcript.pages), 1):
        known = _add_page(contents, page, known)
        if count % PAGES_PER_STEP == 0:
            yield None
    contents.commands = _finished(contents.commands)
    for command in contents.commands:
        nearby = frozenset().union(*(keys_in(row.text) for row in command.rows))
        for row in command.rows:
            row.nearby = nearby
    kept = {row for command in contents.commands for row in command.rows}
    contents.shown = [
        row for row in contents.shown if row in kept or (row.section and row.section.kind == "slide")
    ]
    return contents


def _add_page(
    contents: Contents, page: Page, known: dict[tuple[str, str, float], Passage]
) -> dict[tuple[str, str, float], Passage]:
    rows = _unwrapped(in_rows(page.lines))
    title = _title(rows)
    head, last = _text(title) if title else "", contents.slides[-1] if contents.slides else None
    nearby = frozenset().union(*(keys_in(line.text) for line in page.lines))
    keys = [(head, _text(row), max(line.since for line in row)) for row in rows]
    if last and last.head == head and sum(key in known for key in keys) > len(keys) * (0.9 if head else 0.3):
        slide = last  # it has scrolled, or a pointer has passed over it
    else:
        contents.slides.append(slide := Section("slide", head, page.start, page.end))
        known = {} if head else known
    slide.end, slide.rows = page.end, []
    section, headings, passages = slide, list[Line](), {}
    for row, key in zip(rows, keys, strict=True):
        _, text, since = key
        headings = (headings or row) if len(row) > 1 else []
        if (passage := known.get(key)) is None:
            since = max(since, page.start)
            if prompt := PROMPT.match(text):
                text = text[prompt.end() :].rstrip(" |_")  # less a caret
                contents.commands.append(section := Section("command", text, since, since))
            cells = _cells(row, headings) if row is not headings else ()
            passage = Passage(text, since, since, section, bool(prompt) or row is title, cells, nearby)
            contents.shown.append(passage)
            if section.kind == "command":
                section.rows.append(passage)
        section = passage.section if passage.section and passage.section.kind == "command" else slide
        passage.end = section.end = page.end
        passages[key] = passage
        if passage.cells and slide.rows and not slide.rows[-1].cells:
            slide.rows[-1].is_headings = True
        if passage.text:
            slide.rows.append(passage)
    return passages


def _finished(commands: list[Section]) -> list[Section]:
    """Without empty prompts, and without lines that were typed further or put right."""

    def is_draft(command: Section, following: Section | None) -> bool:
        return following is not None and len(command.rows) == 1 and command.end < following.start

    pairs = zip(commands, [*commands[1:], None], strict=False)
    return [command for command, following in pairs if command.head and not is_draft(command, following)]


def _text(row: Sequence[Line]) -> str:
    return " ".join(line.text for line in row)


def _unwrapped(rows: list[list[Line]]) -> list[list[Line]]:
    """A sentence that runs on below becomes one line. A terminal's rows stay as they are."""
    if any(PROMPT.match(row[0].text) for row in rows):
        return rows
    joined: list[list[Line]] = []
    for row in rows:
        if joined and len(row) == len(joined[-1]) == 1 and _runs_on(above := joined[-1][0], row[0]):
            joined[-1] = [row[0]._replace(text=f"{above.text} {row[0].text}")]
        else:
            joined.append(row)
    return joined


def _runs_on(above: Line, line: Line) -> bool:
    is_close = line.box.top - above.box.bottom < line.box.height / 2
    is_prose = bool(re.fullmatch(r"\W*[A-Z]\S*( \S+){4,}(?<![.:;!?])", above.text)) and line.text[0].islower()
    return is_close and is_prose and abs(line.box.left - above.box.left) < 2 * line.box.height


def _title(rows: list[list[Line]]) -> list[Line] | None:
    def height(row: list[Line]) -> int:
        return min(line.box.height for line in row)

    worded = [row for row in rows[:TITLE_ROWS] if re.search(r"\w\w", _text(row))]
    if (tallest := max(worded, key=height, default=None)) is None or PROMPT.match(tallest[0].text):
        return None
    others = [height(row) for row in rows if row is not tallest]
    return tallest if not others or height(tallest) >= TITLE_HEIGHT * statistics.median(others) else None


def _cells(row: list[Line], headings: list[Line]) -> tuple[tuple[str, str], ...]:
    def heading(cell: Line) -> str:
        above = [
            each for each in headings if each.box.left < cell.box.right and cell.box.left < each.box.right
        ]
        return " ".join(each.text for each in above)

    return tuple((heading(cell), cell.text) for cell in row) if headings else ()


def _sentences(cues: Sequence[Cue]) -> list[Passage]:
    """Cues are cut to fit the screen, often within a sentence."""
    sentences: list[Passage] = []
    count = 0
    for start, end, text in cues:
        last = sentences[-1] if sentences else None
        is_open = last and count < CUES_TOGETHER and not re.search(r"[.!?\])\u3002]\W?$", last.text)
        if last and is_open and start - last.end <= SPEECH_PAUSE_SECONDS:
            last.text, last.end, count = f"{last.text} {text}", max(end, last.end), count + 1
        else:
            sentences.append(Passage(text, start, end))
            count = 1
    for before, after in itertools.pairwise(sentences):
        if after.start - before.end <= SPEECH_PAUSE_SECONDS:
            before.nearby |= keys_in(after.text)
            after.nearby |= keys_in(before.text)
    return sentences
