"""Questions about a number in view, and which of them are left to the pictures."""

import math
import re
from dataclasses import replace

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._answer.from_words import bounded
from longwatch.engine._answer.phrases import Phrases
from longwatch.engine._answer.readout_phrases import ReadoutPhrases
from longwatch.engine._base import Evidence, Steps
from longwatch.engine._journal import (
    Display,
    Journal,
    Looker,
    check,
    kind_of,
    movers_in,
    probes_among,
)
from longwatch.engine._reading import MAX_EVIDENCE, Question
from longwatch.engine._transcript import load_ocr
from longwatch.engine._wording import (
    PERSON,
    Clock,
    Readout,
    amount_in,
    is_someone,
    read_readout,
    understand,
    words_of,
)

UNCUED_PROBES, LATEST_KEYFRAMES = 4, 300  # for a question that is more likely about something else
MAX_WORDS = 8  # on a display, with its figures
_APPLIANCES = ("a monitor", "an oven", "a microwave", "a fridge")  # which the detector knows


def answer_readout(journal: Journal, question: Question, clock: Clock, draft: AnswerDraft) -> Steps[bool]:
    """False, with nothing said, unless it asks about a number and the camera sees one."""
    asked = None if question.prefill else read_readout(question.text, question.history, clock)
    if asked is None or _is_of_a_thing(asked) or _has_a_wordy_screen(journal):
        return False
    looker = Looker(journal, draft.count_look)
    if not (asked.is_cued or asked.values or (yield from _has_no_other_answer(looker, question, clock))):
        return False
    asked = replace(asked, when=bounded(asked.when, question, clock.now))
    since, until = asked.when
    if asked.when.is_point:
        meant = journal.keyframes[-1] if since >= clock.now else journal.at(since)
        keyframes = journal.between(-math.inf, meant.start) if meant else []
    else:
        keyframes = journal.between(since, until)
    if not keyframes or (ocr := load_ocr()) is None:
        return False
    typed = "|".join(rf"(?<![\d.]){re.escape(each)}(?!\d)" for each in asked.values if not asked.bounds)
    probes = probes_among(keyframes)[: None if asked.is_cued else UNCUED_PROBES]
    display = yield from Display.find(ocr, probes, asked.unit or typed, draft.count_look)
    spells = (yield from display.spells(keyframes, asked.when.is_point)) if display else []
    if display is None or not any(each.value for each in spells):
        return False
    if not (asked.is_cued or (yield from _may_be_meant(asked, display, journal))):
        return False
    phrases = ReadoutPhrases(asked, spells, clock, journal.keyframes[-1].end)
    text = phrases.of_one_frame() if asked.when.is_point else phrases.of_the_period()
    if display.unread_until is not None:
        text += f" It changed too often for me to read back past {clock.say(display.unread_until)}."
    cited = phrases.cited[:MAX_EVIDENCE]
    draft.scope = "now" if since >= clock.now else "past"
    draft.evidence = tuple(Evidence(each.shown_by.id, each.start, 1 / len(cited)) for each in cited)
    gaps = journal.gaps(since, min(until, clock.now))
    draft.write(text + Phrases(clock, journal.keyframes[-1].end).blind_spots(gaps))
    return True


def _has_a_wordy_screen(journal: Journal) -> bool:
    """The index takes a display that is seen from near for a screen too."""
    return any(
        len(" ".join(line.text for line in page.lines).split()) > MAX_WORDS
        for page in journal.transcript.pages
    )


def _is_of_a_thing(asked: Readout) -> bool:
    """Such as the number on a bus, which is no display's."""
    if asked.is_cued:
        return bool(movers_in(" ".join(asked.words)))
    return bool({*map(kind_of, asked.words)} - {None, *map(kind_of, _APPLIANCES)})


def _has_no_other_answer(looker: Looker, question: Question, clock: Clock) -> Steps[bool]:
    """No search would serve it, or it names what isn't to be seen, as "the lift" isn't on its indicator."""
    query = understand(question.text, question.history, clock)
    if query.kind in ("open", "unsure"):
        return True
    noun = query.subjects[0].noun if query.subjects else PERSON.noun
    if is_someone(noun):  # which is supposed where none is named
        return "it" in words_of(question.text.lower()) and noun == PERSON.noun and query.kind != "recap"
    return bool(kind_of(noun)) or (yield from check(looker, looker.journal.keyframes[-1], noun)) <= 0


def _may_be_meant(asked: Readout, display: Display, journal: Journal) -> Steps[bool]:
    """A house number never changes, a clock has no amounts, and "room 5" is far from any temperature."""
    spells = yield from display.spells(journal.keyframes[-LATEST_KEYFRAMES:])
    amounts = {amount for each in spells if not math.isnan(amount := amount_in(each.value))}
    if len(amounts) < 2:
        return False
    low, high = min(amounts), max(amounts)
    return all(2 * low - high <= amount_in(each) <= 2 * high - low for each in asked.values)
