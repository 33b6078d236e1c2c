"""A transcript as things that can be quoted: slides, commands, their rows, and what was said."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from longwatch.engine._base import Steps
from longwatch.engine._transcript.layout import PROMPT, Row, laid_out
from longwatch.engine._transcript.transcript import Cue, Page, Transcript
from longwatch.engine._transcript.words import keys_in

# A message that something failed, and not code or prose about errors.
FAULT = re.compile(
    r"(?i)^\W*(?:[\w.]*(?:error|exception)|fatal|panic)\b(?! (?:rate|bar|handling))"
    r"|(?:error|exception|fatal)(?: ?[\[(]?\w*\d|\]|: \S)|\b(?:(?-i:ERROR|ERR|FAIL))\b"
    r"|(?<!\b0 )\b(?:failed|denied|declined|refused|not found|no such|timed out|could not|unable to)\b"
    r"|error (?:has )?occurred|went wrong|segmentation fault"
)
# The share of its rows that a slide keeps under a pointer, and that a window keeps when it scrolls.
SAME_SLIDE, SAME_WINDOW = 0.9, 0.3
CREDIT = re.compile(
    r"^(?:\w+(?:ed|ght) by|Presenter|Speaker|Lecturer|Instructor|Host|Dr|Prof|Professor)\b[.:]? [A-Z]"
)
CARET = re.compile(r"(?:^| )[|_\[\]\u25a1]+$")  # as it is misread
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
    row: Row = field(default_factory=lambda: Row("", 0))  # its place in a table or a column
    nearby: frozenset[str] = frozenset()  # the keys of the rest of its slide, output or speech

    @property
    def is_fault(self) -> bool:
        is_shown = self.section is not None and not (self.is_head and self.section.kind == "command")
        return is_shown and bool(FAULT.search(self.text))


@dataclass
class Contents:
    """Each list is oldest first."""

    slides: list[Section] = field(default_factory=list)
    commands: list[Section] = field(default_factory=list)
    shown: list[Passage] = field(default_factory=list)
    said: list[Passage] = field(default_factory=list)


def contents_of(transcript: Transcript) -> Steps[Contents]:
    contents = Contents(said=_sentences(transcript.cues))
    known: dict[Row, Passage] = {}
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


def _add_page(contents: Contents, page: Page, known: dict[Row, Passage]) -> dict[Row, Passage]:
    """`known` holds the passages of the page before, and the result this one's."""
    rows, last = laid_out(page.lines), contents.slides[-1] if contents.slides else None
    head = next((row.text for row in rows if row.is_title), "")
    num_known = sum(_same(row) in known for row in rows)
    if last and last.head == head and num_known > len(rows) * (SAME_SLIDE if head else SAME_WINDOW):
        slide = last
    else:
        contents.slides.append(slide := Section("slide", head, page.start, page.end))
        known = {} if head else known
    slide.end, slide.rows = page.end, []
    section, passages = slide, {}
    nearby = frozenset().union(*(keys_in(row.text) for row in rows if not row.is_margin))
    for row in rows:
        section = slide if row.opens_column else section
        if (passage := known.get(_same(row))) is None:
            since, text = max(row.since, page.start), row.text
            if prompt := PROMPT.match(text):
                text = CARET.sub("", text[prompt.end() :])
                contents.commands.append(section := Section("command", text, since, since))
            passage = Passage(text, since, since, section, bool(prompt) or row.is_title, row, nearby)
            contents.shown.append(passage)
            if section.kind == "command":
                section.rows.append(passage)
        section = passage.section if passage.section and passage.section.kind == "command" else slide
        passage.end = section.end = page.end
        passages[_same(row)] = passage
        slide.rows += [passage] if passage.text else []
    return passages


def _same(row: Row) -> Row:
    """What stays of a row when it scrolls."""
    return Row(row.text, row.since)


def _finished(commands: list[Section]) -> list[Section]:
    """Without empty prompts, and without lines that were typed further or put right."""

    def is_draft(command: Section, following: Section | None) -> bool:
        return following is not None and len(command.rows) == 1 and command.end < following.start

    pairs = zip(commands, [*commands[1:], None], strict=False)
    return [command for command, following in pairs if command.head and not is_draft(command, following)]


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
