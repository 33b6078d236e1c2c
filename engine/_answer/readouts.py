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
    Keyframe,
    Looker,
    check,
    kind_of,
    movers_in,
    probes_among,
)
from longwatch.engine._reading import MAX_EVIDENCE, Question
from longwatch.engine._transcript import load_ocr, read_request
from longwatch.engine._wording import (
    PERSON,
    Clock,
    Readout,
    When,
    amount_in,
    is_someone,
    read_readout,
    understand,
    words_of,
)

UNCUED_PROBES = 4  # for a question that is more likely about something else
LATEST_KEYFRAMES, LATEST_VALUES = 300, 6  # which show whether a number changes, and how large it is
MAX_WORDS = 8  # on a display, with its figures
NEVER_CHANGED = " That number hasn't changed, so it may not be the one that you mean."
_APPLIANCES = ("a monitor", "an oven", "a microwave", "a fridge")  # which the detector knows
_ANY_UNIT = r"[°%$£€:]"


def answer_readout(journal: Journal, question: Question, clock: Clock, draft: AnswerDraft) -> Steps[bool]:
    """False, with nothing said, unless it asks about a number and the camera sees one."""
    asked = None if question.prefill else read_readout(question.text, question.history, clock)
    if asked is None or _is_of_a_thing(asked) or _is_of_words(journal, question):
        return False
    looker = Looker(journal, draft.count_look)
    if not (asked.is_cued or asked.values or (yield from _has_no_other_answer(looker, question, clock))):
        return False
    asked = replace(asked, when=bounded(asked.when, question, clock.now))
    keyframes = _keyframes_of(journal, asked.when, clock)
    if (display := (yield from _display_meant(asked, keyframes, draft))) is None:
        return False
    lacks_its_unit, values = bool(asked.unit) and not display.is_as_meant, set[str]()
    if lacks_its_unit or not asked.is_cued:
        latest = yield from display.spells(journal.keyframes[-LATEST_KEYFRAMES:], LATEST_VALUES)
        values = {each.value for each in latest} - {""}
    if not (asked.is_cued or _may_be_meant(asked, values)):
        return False
    spells = yield from display.spells(keyframes, 1 if asked.when.is_point else math.inf)
    if not any(each.value for each in spells):
        return False
    phrases = ReadoutPhrases(asked, spells, clock, journal.keyframes[-1].end)
    text = phrases.of_one_frame() if asked.when.is_point else phrases.of_the_period()
    text += NEVER_CHANGED * (lacks_its_unit and len(values) == 1)
    if display.unread_until is not None:
        text += f" It changed too often for me to read back past {clock.say(display.unread_until)}."
    (since, until), cited = asked.when, phrases.cited[:MAX_EVIDENCE]
    draft.scope = "now" if since >= clock.now else "past"
    draft.evidence = tuple(Evidence(each.shown_by.id, each.start, 1 / len(cited)) for each in cited)
    gaps = journal.gaps(since, min(until, clock.now))
    draft.write(text + Phrases(clock, journal.keyframes[-1].end).blind_spots(gaps))
    return True


def _keyframes_of(journal: Journal, when: When, clock: Clock) -> list[Keyframe]:
    """For one time, all up to it, since the display may be blank then."""
    if not when.is_point:
        return journal.between(*when)
    meant = journal.keyframes[-1] if when.since == clock.now else journal.at(when.since)
    return journal.between(-math.inf, meant.start) if meant else []


def _display_meant(asked: Readout, keyframes: list[Keyframe], draft: AnswerDraft) -> Steps[Display | None]:
    if not keyframes or (ocr := load_ocr()) is None:
        return None
    typed = "|".join(rf"(?<![\d.]){re.escape(each)}(?!\d)" for each in asked.values if not asked.bounds)
    probes = probes_among(keyframes)[: None if asked.is_cued or asked.is_plain else UNCUED_PROBES]
    unwanted = _ANY_UNIT if asked.unit else ""
    return (yield from Display.find(ocr, probes, asked.unit or typed, unwanted, draft.count_look))


def _is_of_words(journal: Journal, question: Question) -> bool:
    """The index takes a display that is seen from near for a screen too, but that has few words."""
    request, pages = read_request(question.text), journal.transcript.pages[-LATEST_KEYFRAMES:]
    if request.is_hearing or request.is_mentioning or re.search(r"\bslides?\b", request.sentence):
        return True
    is_wordy = [sum(len(line.text.split()) for line in page.lines) > MAX_WORDS for page in pages]
    return bool(pages) and (is_wordy[-1] or 2 * sum(is_wordy) > len(pages))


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


def _may_be_meant(asked: Readout, values: set[str]) -> bool:
    """A house number never changes, a clock only tells the time, and "room 5" is far from a temperature."""
    if asked.is_plain and asked.values and values.issuperset(asked.values):
        return True
    if len(values) < 2 or any(":" in each for each in values):
        return False
    amounts = [amount for each in values if not math.isnan(amount := amount_in(each))] or [math.nan]
    low, high = min(amounts), max(amounts)
    margin = max(high - low, abs(low) / 2)
    return not any(amount < low - margin or amount > high + margin for amount in map(amount_in, asked.values))
