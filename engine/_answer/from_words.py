"""Answers that quote the screen or the subtitles, and which questions are left to the pictures."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._answer.quoting import NO_SOUND, Quoting
from longwatch.engine._base import Evidence, Sighting, Steps
from longwatch.engine._journal import BLINK_SECONDS, Journal, kind_of
from longwatch.engine._reading import MAX_EVIDENCE, Question
from longwatch.engine._transcript import (
    Contents,
    Hit,
    Request,
    Terms,
    by_meaning,
    contents_of,
    is_a_name,
    keys_in,
    read_request,
    select,
    words_in,
)
from longwatch.engine._wording import Clock, NoWallClockError, When, asking_sentence

MAX_TURNS = 4
MOSTLY = 0.5  # of the time watched: then it is a recording of a screen
NEAR, VERY_NEAR = 0.2, 0.28  # cosines: to offer a text, and to take its question from the pictures
LATE_SECONDS = 60  # a time so long after the newest frame is none of the video's
LEAST_SHARE = 1 / 3  # of a question's words, in a passage that answers it


class _Found(NamedTuple):
    request: Request
    when: When
    hits: list[Hit]  # empty if the answer is that there is no such text
    missing: Sequence[str] = ()
    nearest: Sequence[Hit] = ()  # they lack those words


def answer_from_words(journal: Journal, question: Question, clock: Clock, draft: AnswerDraft) -> Steps[bool]:
    """False, with nothing said, if the question is not about words."""
    if question.prefill or (asked := _read(question.text, clock)) is None:
        return False
    (request, when), transcript = asked, journal.transcript
    if not transcript.cues and (
        request.target == "speech" or (request.is_mentioning and not transcript.pages)
    ):
        if not (transcript.pages and request.terms.sought):
            draft.scope = "past"
            draft.write(f"I can't say: {NO_SOUND}")
            return True
        request = replace(request, target="any", is_mentioning=True)  # the slides may still tell
    if not (transcript.pages or transcript.cues):
        return False
    finder, previous = _Finder(journal, (yield from contents_of(transcript))), None
    for earlier, _ in question.history[-MAX_TURNS:]:
        turn = _read(earlier, clock)
        previous = (yield from finder.find(*turn, previous)) if turn else None
    if (found := (yield from finder.find(request, bounded(when, question, finder.now), previous))) is None:
        return False
    _say(journal, finder.contents, found, clock, draft)
    return True


def find_words(journal: Journal, text: str, since: float, until: float) -> Steps[tuple[list[Sighting], bool]]:
    """Where `text` stood on the screen or was said, and whether the pictures should be searched too."""
    if not (journal.keyframes and (journal.transcript.pages or journal.transcript.cues)):
        return [], True
    request = replace(read_request(text), asks="ever", step=0)
    if request.target != "fault":
        words = request.terms.sought or (() if request.names_people else tuple(words_in(text)))
        request = replace(request, target="any", terms=Terms(words))
        if not words:
            return [], True
    contents, now = (yield from contents_of(journal.transcript)), journal.keyframes[-1].end
    sightings: list[Sighting] = []
    for hit in (yield from select(contents, request, (since, until), (), now)):
        start, end = max(hit.start, since), min(hit.end, until)
        if hit.missing:
            continue
        if sightings and sightings[-1].text == hit.text and start - sightings[-1].end <= BLINK_SECONDS:
            sightings[-1] = replace(sightings[-1], end=max(end, sightings[-1].end))
        else:
            sightings.append(Sighting(start, end, 1.0, journal.nearest(start).id, hit.text))
    return sightings, not sightings or _is_of_things(request)


class _Finder:
    def __init__(self, journal: Journal, contents: Contents) -> None:
        self.contents, self.now = contents, journal.keyframes[-1].end
        shown = sum(page.end - page.start + 1 for page in journal.transcript.pages)
        self._is_of_a_screen = shown > MOSTLY * (self.now - journal.keyframes[0].start)

    def find(self, request: Request, when: When, previous: _Found | None) -> Steps[_Found | None]:
        """None if the pictures should answer."""
        earlier = previous.hits if previous else []
        if previous and earlier and request.goes_on and request.terms.sought:  # "And in Q4?"
            terms, title = previous.request.terms, earlier[0].section.head if earlier[0].section else ""
            request = _hinted(request, (*terms.sought, *terms.hints, *words_in(title)))
        if request.asks == "order":
            return (yield from self._rivals(request, when))
        if not (request.terms.sought or self._names_text(request, when, bool(earlier))):
            return None
        hits = yield from select(self.contents, request, when, earlier, self.now)
        best = min(hits, key=lambda hit: len(hit.missing), default=None)
        missing = best.missing if best else request.terms.sought
        if best and self._fits(request, best):
            if when == When() and not earlier and _means_what_is_in_view(request):
                hits = [hit for hit in hits if hit.end >= self.now]
            if missing and not _is_named(request, best):
                hits += yield from self._by_meaning(request, when, hits, NEAR)
            return _Found(request, when, hits) if hits else None
        partly = [best] if best and request.asks == "what" else []
        can_deny = self._can_deny(request, bool(hits))
        nearer = yield from self._by_meaning(request, when, partly, NEAR if can_deny else VERY_NEAR)
        if not (nearer or partly) and request.asks == "when" and request.is_of_a_terminal:
            # It was described, and not quoted.
            partly = [Hit.of(each) for each in self.contents.commands[-1:]]
        return _Found(request, when, [], missing, nearer or partly) if can_deny or nearer else None

    def _by_meaning(
        self, request: Request, when: When, found: Sequence[Hit], least: float
    ) -> Steps[list[Hit]]:
        if not (self._is_of_a_screen and _may_mean_other_words(request)):
            return []
        return (yield from by_meaning(self.contents, request.sentence, when, found, least))

    def _rivals(self, request: Request, when: When) -> Steps[_Found | None]:
        hits = []
        for terms in (request.terms, request.other.terms if request.other else Terms()):
            own = replace(request, asks="when", terms=terms, place=None, other=None)
            found = yield from select(self.contents, own, when, (), self.now)
            hits += [hit for hit in found[:1] if self._fits(own, hit)]
        return _Found(request, when, hits) if len(hits) == 2 else None

    def _names_text(self, request: Request, when: When, has_previous: bool) -> bool:
        """For a question with no words to look for."""
        if request.target in ("speech", "fault", "command", "output"):
            return request.target == "speech" or bool(self.contents.shown)
        if request.target == "presenter":
            return self._is_of_a_screen
        if request.is_looking or request.names_people:
            return False
        if request.step or (request.goes_on and has_previous):
            return has_previous or request.other is not None or (request.is_reading and self._is_of_a_screen)
        is_general = request.asks == "outline" or (when.is_point and request.asks == "what")
        return request.is_reading or (is_general and self._is_of_a_screen)

    def _fits(self, request: Request, hit: Hit) -> bool:
        sought, missing = request.terms.sought, hit.missing
        if not sought:
            return True
        is_cued = request.is_reading or request.is_mentioning or request.target != "any"
        if hit.section is None and not (
            request.target == "speech" or request.is_mentioning or self._is_of_a_screen
        ):
            is_telling = request.is_reading or (len(sought) > 1 and not request.has_pronoun)
            return is_telling and not (missing or _is_of_things(request))  # a film's lines are not its scenes
        is_of_a_fact = request.asks == "what" and request.wants_fact and not request.is_present
        is_plain = self._is_of_a_screen and (
            len(sought) - len(missing) > 1
            or (request.wants_figure and not missing)
            or (is_of_a_fact and _is_named(request, hit))
            or (request.sentence.startswith("who") and not (request.has_pronoun or any(map(kind_of, sought))))
        )
        is_of_a_visit = request.names_people and request.sentence.startswith(("when", "where"))
        is_of_an_act = re.search(rf"\b{re.escape(sought[0])} (?:off|over|through)\b", request.sentence)
        if (is_of_a_visit or is_of_an_act) and not is_cued and len(sought) == 1:
            return False  # one shared word may be chance
        if request.is_looking or (_is_of_things(request) and not (is_cued or is_plain)):
            return not missing and not all(map(kind_of, sought))
        if not (is_cued or self._is_of_a_screen):  # "When did she fall?" is no question about a slide
            return not (missing or request.has_pronoun)
        if request.asks in ("ever", "how often"):
            return not missing
        is_enough = len(missing) <= (1 - LEAST_SHARE) * len(sought) or any(map(is_a_name, sought))
        return is_enough and not any(map(is_a_name, missing))

    def _can_deny(self, request: Request, is_partly_found: bool) -> bool:
        """Whether "I read no such thing" is an answer, where the pictures may hold a better one."""
        if request.target == "speech" or request.is_mentioning:
            return True
        if _is_of_things(request) or not self.contents.shown:
            return False
        if not self._is_of_a_screen:
            return request.target in ("slide", "command", "output") and request.is_reading
        is_of_a_fact = (
            request.asks == "what" and request.wants_fact and (is_partly_found or not request.is_present)
        )
        return request.is_reading or request.target != "any" or request.wants_number or is_of_a_fact


def _means_what_is_in_view(request: Request) -> bool:
    """Then a slide that has gone is no answer to "What does it say?"."""
    if (
        request.terms.sought
        or request.step
        or request.place is not None
        or request.asks in ("outline", "how often")
    ):
        return False
    return request.target == "any" or (request.is_present and request.target in ("slide", "title"))


def _may_mean_other_words(request: Request) -> bool:
    if not request.terms.sought or request.step or request.target in ("speech", "fault"):
        return False
    if request.is_looking or request.names_people or (_is_of_things(request) and not request.wants_figure):
        return False
    return request.asks == "when" or (request.asks in ("what", "how long") and request.wants_fact)


def _is_named(request: Request, hit: Hit) -> bool:
    """Its title has a word of the question. Meaning can't tell such a slide from its look-alikes."""
    return bool(hit.section and keys_in(hit.section.head) & keys_in(" ".join(request.terms.sought)))


def _is_of_things(request: Request) -> bool:
    return request.is_looking or request.names_people or any(map(kind_of, request.terms.sought))


def _read(message: str, clock: Clock) -> tuple[Request, When] | None:
    """None for multiple choice, whose letter the model picks."""
    if (sentence := asking_sentence(message)) is None or sentence.options:
        return None
    text, when = sentence.original.strip(), None
    text = text.lower() if text.isupper() or text.istitle() else text  # capitals mark no names there
    of_time: list[str] = []  # a slide may hold them: "This week"
    with contextlib.suppress(NoWallClockError):  # "What is due on Friday?"
        rest, when = clock.extract(text.lower())
        is_past_the_end = when is not None and when.is_point and when.since > clock.now + LATE_SECONDS
        if is_past_the_end and not read_request(rest).is_reading:  # a timetable's: "What is on at 14:30?"
            when = None
        if when is not None:
            kept = set(re.findall(r"\w+", rest))
            of_time = [word for word in re.findall(r"[a-z]{4,}", text.lower()) if word not in kept]
            text = re.sub(r"\w+", lambda word: word[0] if word[0].lower() in kept else "", text)
    return _hinted(read_request(text[:1].lower() + text[1:]), of_time), when or When()


def _hinted(request: Request, hints: Sequence[str]) -> Request:
    return replace(request, terms=request.terms._replace(hints=(*hints, *request.terms.hints)))


def bounded(when: When, question: Question, now: float) -> When:
    """The caller's arguments win over the question's words."""
    if question.scope == "now":
        return When(now, now)
    if question.since is None and question.until is None:
        return when
    since, until = When()
    return When(
        since if question.since is None else question.since,
        until if question.until is None else question.until,
    )


def _say(journal: Journal, contents: Contents, found: _Found, clock: Clock, draft: AnswerDraft) -> None:
    request, when, hits, missing, nearest = found
    quoting = Quoting(contents, request, clock, when.since if when.is_point else None)
    is_now = bool(hits) and request.is_present and hits[0].end >= journal.keyframes[-1].end
    draft.scope = "now" if is_now else "past"
    cited = {
        journal.nearest(hit.end if hit.section and not hit.passage else hit.start): hit.start for hit in hits
    }
    draft.evidence = tuple(Evidence(each.id, time, 1 / len(cited)) for each, time in cited.items())[
        :MAX_EVIDENCE
    ]
    if request.asks == "order":
        draft.write(quoting.order(hits[0], hits[1], request.place == -1))
    elif hits:
        draft.write(quoting.answer(hits))
    else:
        dropped = journal.transcript.dropped_until
        note = "" if dropped is None else f" I have dropped the text from before {clock.say(dropped)}."
        draft.write(quoting.not_found(missing) + note)
        if nearest:
            draft.write(f" The nearest:\n{quoting.nearest(nearest)}")
