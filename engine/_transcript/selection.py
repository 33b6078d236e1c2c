"""The slides, commands, rows or sentences that a request means."""

import collections
import math
from collections.abc import Sequence
from typing import NamedTuple, Self, TypeVar

from longwatch.engine._base import Steps
from longwatch.engine._transcript.matching import Match, best_matches, literal_matches
from longwatch.engine._transcript.meaning import nearness
from longwatch.engine._transcript.passages import CREDIT, Contents, Passage, Section
from longwatch.engine._transcript.request import Request
from longwatch.engine._transcript.words import key_of, keys_in

SLACK_SECONDS = 3.0  # a time that is asked for may fall between two frames, or two sentences
SHORT_ROWS = 8  # a slide or an output of no more is quoted whole, where one row may be the wrong one
LEAD = 0.05  # a clear one, between two cosines
MAX_COMPARED = 1000  # the newest slides and commands

Timed = TypeVar("Timed", Passage, Section)


class Hit(NamedTuple):
    start: float
    end: float
    section: Section | None  # None for speech
    passage: Passage | None = None  # None for the whole section
    cells: tuple[tuple[str, str], ...] = ()
    missing: tuple[str, ...] = ()  # the words sought that it lacks

    @classmethod
    def of(cls, item: Passage | Section) -> Self:
        if isinstance(item, Section):
            return cls(item.start, item.end, item)
        return cls(item.start, item.end, item.section, None if item.is_head else item)

    @property
    def text(self) -> str:
        return self.passage.text if self.passage else self.section.head if self.section else ""

    def whole(self) -> Self:
        return self._replace(start=self.section.start, passage=None, cells=()) if self.section else self


def select(
    contents: Contents, request: Request, period: tuple[float, float], previous: Sequence[Hit], now: float
) -> Steps[list[Hit]]:
    """Oldest first. `previous` is what the last answer was about."""
    if request.step:
        anchors = previous or [Hit.of(each) for each in contents.slides[-1:] if request.step < 0]
        if request.other:
            anchors = yield from select(contents, request.other, period, (), now)
        return _neighbour(contents, request, anchors[0]) if anchors else []
    if request.terms.sought:
        hits = yield from _by_words(contents, request, period)
        if hits or request.target != "fault" or request.asks == "ever":
            return _picked(hits, request, now)
    elif previous and request.goes_on and request.place is None and period[0] == -math.inf:
        if request.target in ("any", "slide", "title", "output"):
            return [hit if request.target == "any" else hit.whole() for hit in previous]
        if request.target == "speech":
            period = previous[0].start, previous[0].end
    return _picked([Hit.of(each) for each in _of_its_kind(contents, request, period)], request, now)


def by_meaning(
    contents: Contents, question: str, period: tuple[float, float], found: Sequence[Hit], least: float
) -> Steps[list[Hit]]:
    """The nearest slide or command, or two if it is close. They must be clearly nearer than those `found`."""
    texts: dict[Section | None, list[str]] = collections.defaultdict(list)
    for row in _within(contents.shown, period):
        texts[row.section] += [] if row.row.is_margin else [row.text]
    # A terminal is compared command by command, and not as a window too.
    sections = [each for each in texts if each and all(row.section is each for row in each.rows)]
    sections = sections[-MAX_COMPARED:]
    cosines = yield from nearness(question, [". ".join(texts[each]) for each in sections])
    ranked = sorted(zip(cosines, sections, strict=True), key=lambda pair: -pair[0])
    to_beat = [cosine + LEAD for cosine, each in ranked if any(hit.section is each for hit in found)]
    least = max(least, max(cosines, default=0) - LEAD, *to_beat)
    return [Hit.of(each) for cosine, each in ranked[:2] if cosine >= least]


def _of_its_kind(
    contents: Contents, request: Request, period: tuple[float, float]
) -> Sequence[Passage | Section]:
    since, until = period
    if request.target == "speech":
        return _near(contents.said, period)
    if request.target == "fault":
        return [each for each in _within(contents.shown, period) if each.is_fault]
    if request.target in ("command", "output"):
        return _within(contents.commands, period)[-1 if since == until else 0 :]
    slides = _near(contents.slides, period)
    if request.target == "presenter":  # the title slide names them, with a credit or without
        titled = [each for each in slides if each.head]
        return [each for each in titled[:3] if any(CREDIT.match(row.text) for row in each.rows)][
            :1
        ] or titled[:1]
    if request.asks != "outline":
        return slides
    commands = _within(contents.commands, period)
    return (
        sorted([*slides, *commands], key=lambda each: each.start)
        if any(each.head for each in slides)
        else commands
    )


def _by_words(contents: Contents, request: Request, period: tuple[float, float]) -> Steps[list[Hit]]:
    shown, said, target = _within(contents.shown, period), _within(contents.said, period), request.target
    on_slides = [each for each in shown if each.section and each.section.kind == "slide"]
    pools = {
        "speech": [said],
        "fault": [[each for each in shown if each.is_fault], *[on_slides] * (request.asks != "ever")],
        "command": [[row for each in _within(contents.commands, period) for row in each.rows[:1]], shown],
        "any": [shown + said] if request.is_mentioning or request.asks == "ever" else [shown, said],
    }
    is_literal = request.asks in ("ever", "how often") or (request.is_mentioning and request.asks == "when")
    terms = request.terms._replace(is_exact=is_literal)
    found: list[Match] = []
    for pool in pools.get(target, [shown]):
        matches = (yield from literal_matches(pool, terms)) if is_literal else []
        matches = matches or (yield from best_matches(pool, terms))
        if matches and (not found or len(matches[0].missing) < len(found[0].missing)):
            found = matches
        elif matches and pool is said and len(matches[0].missing) == len(found[0].missing) > 0:
            found += matches[:1]  # neither has all the words, so either may hold the answer
    hits: dict[object, Hit] = {}
    tied = collections.Counter(match.passage.section for match in found)
    for match in found:
        hit = _hit(match, request, is_sure=match.is_sure and tied[match.passage.section] == 1)
        hits.setdefault(_key(hit), hit)
    return sorted(hits.values(), key=lambda hit: hit.start)


def _key(hit: Hit) -> object:
    return hit.passage or hit.section


def _hit(match: Match, request: Request, is_sure: bool) -> Hit:
    hit = Hit.of(match.passage)._replace(cells=match.cells, missing=match.missing)
    is_in_doubt = request.target != "fault" and (request.wants_reason or not is_sure)
    if hit.section and request.wants_text and is_in_doubt and len(hit.section.rows) <= SHORT_ROWS:
        return hit.whole()
    if hit.section is None or request.wants_number or request.asks not in ("what", "outline", "how long"):
        return hit
    is_titled = keys_in(hit.section.head) & {key_of(word) for word in request.terms.sought}
    is_whole = request.target in ("output", "title") or (request.target == "slide" and not is_titled)
    is_whole |= request.target == "command" and hit.section.kind == "command" and request.is_reading
    return hit.whole() if is_whole else hit


def _picked(hits: list[Hit], request: Request, now: float) -> list[Hit]:
    if request.place is not None:
        return hits[request.place :][:1]
    if request.is_present and request.asks == "what":
        if request.target in ("command", "output", "speech") and not request.terms.sought:
            return hits[-1:]
        return [hit for hit in hits if hit.end >= now] or hits
    return hits


def _neighbour(contents: Contents, request: Request, anchor: Hit) -> list[Hit]:
    section = anchor.section
    pool: Sequence[Passage | Section] = _of_its_kind(contents, request, (-math.inf, math.inf))
    if request.target == "any" and (section is None or section.kind == "command"):
        pool = contents.commands if section else contents.said
    if section and section.kind == "slide" and pool and isinstance(pool[0], Section):
        anchor = anchor.whole()
    others = [each for each in pool if each is not _key(anchor)]
    if request.step > 0:
        return [Hit.of(each) for each in others if each.start > anchor.start][:1]
    return [Hit.of(each) for each in others if each.start <= anchor.start][-1:]


def _near(items: list[Timed], period: tuple[float, float]) -> list[Timed]:
    since, until = period
    if (found := _within(items, period)) or since != until:
        return found
    return _within(items, (since - SLACK_SECONDS, until + SLACK_SECONDS))[:1]


def _within(items: list[Timed], period: tuple[float, float]) -> list[Timed]:
    since, until = period
    return [each for each in items if each.end >= since and each.start <= until]
