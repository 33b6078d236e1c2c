"""The sentences in which words from a screen, or from subtitles, are quoted with their times."""

import itertools
import re
from collections.abc import Sequence

from longwatch.engine._answer.phrases import listed
from longwatch.engine._journal import BLINK_SECONDS
from longwatch.engine._transcript import LABEL_A, Contents, Hit, Request, keys_in
from longwatch.engine._wording import Clock, say_length

MAX_IN_FULL, MAX_QUOTED, MAX_OUTLINED = 3, 6, 16
MAX_ROWS = 14  # of one slide, or of one command's output
KINDS = {"fault": "error", "output": "command", "speech": "words", "any": "text"}
NO_SOUND = "I don't hear sound, and this video has no subtitles."
SOURCE_LINE = re.compile(r"\w\.[a-z]{1,4}(?:[:(]|\W+line )\d")  # as a compiler or a traceback names it


class Quoting:
    def __init__(self, contents: Contents, request: Request, clock: Clock, at: float | None) -> None:
        """`at` is the one time that is asked about, if there is one."""
        self._contents, self._request, self._clock, self._at = contents, request, clock, at

    def answer(self, hits: Sequence[Hit]) -> str:
        asks = self._request.asks
        if self._request.is_hearing and not self._contents.said:
            return f"{NO_SOUND} On the screen:\n{self._quotes(hits, '')}"
        if asks == "how long":
            spans = _joined(hits)
            each = [f"from {self._clock.say(start)} to {self._clock.say(end)}" for start, end in spans]
            return f"About {say_length(sum(end - start for start, end in spans))}, {listed(each)}."
        if asks == "how often":
            if not self._request.terms.sought:
                return f"I counted {len(hits)}."
            times = [self._clock.say(start) for start, _ in _joined(hits)]
            return f"Once, at {times[0]}." if len(times) == 1 else f"{len(times)} times: at {listed(times)}."
        return self._quotes(hits, "Yes. " * (asks == "ever"))

    def _quotes(self, hits: Sequence[Hit], lead: str) -> str:
        asks = self._request.asks
        if asks == "outline" or self._request.target == "title":  # a slide may be built up under one title
            hits = [next(same) for _, same in itertools.groupby(hits, key=lambda hit: hit.text or hit)]
        if len(hits) == 1:
            return lead + self._one(hits[0], self._request.wants_text)
        if all(hit.section is None for hit in hits) and not self._request.terms.sought:
            return f'Said from {self._clock.say(hits[0].start)}: "{" ".join(hit.text for hit in hits)}"'
        is_full = self._request.wants_text and bool(self._request.terms.sought) and len(hits) <= MAX_IN_FULL
        most, note = MAX_QUOTED if any(hit.passage for hit in hits) else MAX_OUTLINED, ""
        if len(hits) > most and asks == "outline":
            note = f"The {most} of {len(hits)} that stayed longest:"
            hits = sorted(sorted(hits, key=lambda hit: hit.start - hit.end)[:most], key=lambda hit: hit.start)
        elif len(hits) > most:
            note, hits = f"The first {most} of {len(hits)}:", hits[:most]
        lines = [(lead + note).strip(), *(f"- {self._one(hit, is_full)}" for hit in hits)]
        return "\n".join(filter(None, lines))

    def nearest(self, hits: Sequence[Hit]) -> str:
        return "\n".join("- " * (len(hits) > 1) + self._one(hit, is_full=True) for hit in hits)

    def order(self, one: Hit, other: Hit, is_later: bool) -> str:
        first, second = sorted((one, other), key=lambda hit: hit.start, reverse=is_later)
        times = [self._clock.say(hit.start) for hit in (first, second)]
        if first.start == second.start:
            return f"They came together, at {times[0]}."
        place = "later" if is_later else "first"
        return f'"{first.text}" came {place}, at {times[0]}, and "{second.text}" at {times[1]}.'

    def not_found(self, words: Sequence[str]) -> str:
        request, contents = self._request, self._contents
        lead = "No. " * (request.asks == "ever" and bool(contents.said or not request.is_hearing))
        named = " ".join("A" if word == LABEL_A else word for word in words)
        kind = "such " * bool(request.step) + KINDS.get(request.target, request.target)
        what = f'"{named}"' if words else kind
        if request.target == "speech" or not contents.shown:
            return f"{lead}I found no {what} in the subtitles{'' if words else ' then'}."
        if contents.said and request.target == "any":
            return f"{lead}I found no {what} on the screen or in the subtitles."
        may_be_said = request.is_mentioning and not contents.said
        return f"{lead}I read no {what} on the screen." + f" {NO_SOUND}" * may_be_said

    def _one(self, hit: Hit, is_full: bool) -> str:
        time, section = self._clock.say(hit.start), hit.section
        if section is None:
            return f'Said at {time}: "{hit.text}"'
        if hit.passage:
            relation = "under" if section.kind == "slide" else "after"
            place = f', {relation} "{section.head}"' if section.head else ""
            return f"At {time}{place}: {self._row(hit, is_full)}"
        target = self._request.target
        is_head_enough = target == "title" or (target == "command" and not self._request.wants_number)
        rows = self._rows(hit)
        if not (is_full and rows) or (is_head_enough and section.head):
            return f"At {time}: {section.head or next(iter(rows), '')}"
        if section.kind == "slide" and (self._at is not None or not section.head):
            time = self._clock.say(section.end if self._at is None else self._at)
        # A terminal's news is at its foot.
        shown = rows[:MAX_ROWS] if section.head else rows[-MAX_ROWS:]
        more = [f"({len(rows) - MAX_ROWS} more lines)"] * (len(rows) > MAX_ROWS)
        return "\n".join([f"At {time}: {section.head}".strip(), *shown, *more])

    def _rows(self, hit: Hit) -> list[str]:
        assert hit.section is not None
        rows, at = hit.section.rows, self._at
        if at is not None and hit.section.kind == "slide":
            at = min(max(at, hit.section.start), hit.section.end)
            rows = [each for each in self._contents.shown if each.start <= at <= each.end]
        body = [
            row for row in rows if not (row.row.is_margin or (row.is_head and row.section is hit.section))
        ]
        headings = {row.row.over for row in body}
        return [row.text + ":" * (row.text in headings) for row in body]

    def _row(self, hit: Hit, is_full: bool) -> str:
        assert hit.passage is not None and hit.section is not None
        if cells := hit.passage.row.cells:
            named = (f"{heading}: {text}" if heading else text for heading, text in hit.cells or cells[1:])
            return f"{cells[0][1]}, {'; '.join(named)}"
        rows, terms = hit.section.rows, self._request.terms
        over = f"{hit.passage.row.over}: " if hit.passage.row.over else ""
        if not (is_full and hit.passage in rows):
            return over + hit.text
        at = rows.index(hit.passage)
        more = [row.text for row in rows[at + 1 : at + 2] if not row.row.opens_column]
        if hit.passage.is_fault:
            near = [*more, *(row.text for row in reversed(rows[max(1, at - 3) : at]) if not row.is_fault)]
            more = [text for text in near if SOURCE_LINE.search(text)][:1]
        elif not keys_in(hit.text) <= keys_in(" ".join((*terms.sought, *terms.hints))):
            more = []  # otherwise it is a label, whose value stands below it
        return over + " / ".join([hit.text, *more])


def _joined(hits: Sequence[Hit]) -> list[tuple[float, float]]:
    """The stretches that they cover."""
    spans: list[tuple[float, float]] = []
    for hit in hits:
        if spans and hit.start - spans[-1][1] <= BLINK_SECONDS:
            spans[-1] = spans[-1][0], max(spans[-1][1], hit.end)
        else:
            spans.append((hit.start, hit.end))
    return spans
