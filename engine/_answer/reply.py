"""What all answers from the journal are made with: searches, evidence and the words written."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._answer.finder import Finder
from longwatch.engine._answer.lighting import NO_COLOURS, hides_its_colour
from longwatch.engine._answer.phrases import Phrases
from longwatch.engine._answer.prompts import Prompt, prompt_for
from longwatch.engine._base import Evidence, Steps
from longwatch.engine._journal import (
    BE_BRIEF,
    Journal,
    Keyframe,
    Looker,
    Visit,
    caption,
    light_test,
    portrait,
)
from longwatch.engine._reading import MAX_EVIDENCE, Question
from longwatch.engine._wording import PERSON, Clock, Query, Sentence, Subject, When

MAX_LISTED = 8  # visits or events in one answer

Entry = tuple[float, Keyframe]  # when something began, and a frame that shows it


class NotServedError(Exception):
    """The journal can't answer, or not in the form that is asked for. Nothing has been said yet."""


class Reply:
    def __init__(
        self,
        journal: Journal,
        question: Question,
        sentence: Sentence,
        query: Query,
        clock: Clock,
        draft: AnswerDraft,
    ) -> None:
        self.journal, self.query, self.clock, self.draft = journal, query, clock, draft
        self.question = question
        self._earlier_pieces = len(draft.pieces)  # of the answers to a message's earlier parts
        self.options = sentence.options
        has_a_rider = not question.text.rstrip().endswith(sentence.original)  # "... Explain why."
        self.has_form = bool(sentence.options or question.prefill)  # then only a letter or a look will do
        self.is_plainly_asked = not (self.has_form or has_a_rider or question.says_how_to_answer)
        self.looker = Looker(journal, draft.count_look)
        self.keyframes = journal.between(*query.when)
        self.say = Phrases(clock, journal.keyframes[-1].end)
        asked = query.prompt or sentence.original
        self.asked = Prompt(asked, question.prefill) if self.has_form else prompt_for(asked)
        self.prompt = question.text.replace(sentence.original, self.asked.question)
        if not self.has_form and (query.is_yes_no or query.is_count):
            self.prompt += BE_BRIEF
        self.finder = Finder(self.looker, query)
        self._parts: Sequence[When] = ()  # of a period that has several

    @property
    def has_begun(self) -> bool:
        return len(self.draft.pieces) > self._earlier_pieces

    @property
    def said(self) -> str:
        return "".join(self.draft.pieces[self._earlier_pieces :]).lstrip()

    @property
    def is_of_the_light(self) -> bool:
        return any(light_test(self.journal, each.thing) for each in self.query.subjects)

    def is_too_dark_in(self, keyframes: Sequence[Keyframe]) -> bool:
        """Nothing that is asked about could be seen in any of them."""
        return all(each.light.is_black for each in keyframes) and not (self.has_form or self.is_of_the_light)

    def narrow(self, when: When) -> None:
        self.ask_instead(replace(self.query, when=when))

    def narrow_to_parts(self, parts: Sequence[When]) -> None:
        """Such as each time that the van was there."""
        self.narrow(When(parts[0].since, parts[-1].until))
        self._parts = parts if parts[1:] else ()
        self.keyframes = [each for each in self.keyframes if self.is_meant(each.start, each.end)]

    def is_meant(self, start: float, end: float) -> bool:
        return not self._parts or any(start <= until and end >= since for since, until in self._parts)

    def meant_of(self, visits: Sequence[Visit]) -> list[Visit]:
        """Their parts within the period."""
        own = (each.within(*part) for each in visits for part in self._parts or [self.query.when])
        return [each for each in own if each.seconds >= 0]

    def ask_instead(self, query: Query) -> None:
        self.query, self.keyframes = query, self.journal.between(*query.when)
        self.finder = Finder(self.looker, query)

    def visits(self, subject: Subject, limit: float = math.inf) -> Steps[list[Visit]]:
        """Those that the question means, which become the evidence."""
        if self._parts:
            found = yield from self.finder.stays(replace(subject, ordinal=None))
            visits = subject.among([each for each in found if self.is_meant(each.start, each.end)])
        else:
            visits = yield from self.finder.stays(subject, limit)
        self.cite([visit.best for visit in visits])
        return visits

    def not_seen(self, subject: Subject, lead: str = "") -> None:
        if self.finder.has_parked(subject):
            subject = replace(subject, act="passing", claim=None)
        subject = self.finder.claims.as_sought(subject)
        told = self.say.not_seen(subject, When() if self._parts else self.query.when)
        self.write(lead + (f"{told[:-1]} at those times." if self._parts else told) + self._unwatched())
        self.remark(f" {NO_COLOURS}" * hides_its_colour(self.keyframes, subject))

    def caveats(self) -> str:
        return " I'm not sure of that." * self.finder.claims.is_in_doubt + self._unwatched()

    def _unwatched(self) -> str:
        since, until = self.query.when
        sampled = " There was too much traffic for me to look at it all." * self.finder.is_sampled
        gaps = self.journal.gaps(since, min(until, self.clock.now))
        is_of_one_visit = any(each.near is not None for each in self.query.subjects)
        is_dark_news = not (self.is_of_the_light or is_of_one_visit or self.query.kind == "recap")
        return sampled + self.say.blind_spots([gap for gap in gaps if gap.cause != "dark" or is_dark_news])

    def captions(
        self,
        entries: Sequence[Entry],
        name: str,
        words: Callable[[Looker, Keyframe], Steps[str]] = caption,
        sequel: Callable[[Keyframe], Steps[None]] | None = None,
    ) -> Steps[None]:
        """A line for each that has `words`, with nothing to join them."""
        self.refuse_forms()
        shown = entries[-MAX_LISTED:]
        self.cite([keyframe for _, keyframe in shown])
        lead = f"The last {len(shown)} of {len(entries)} {name}:\n" if len(entries) > len(shown) else ""
        for time, keyframe in shown:
            self.draft.is_cut_short |= self.draft.is_full
            if not self.draft.is_full:
                line = yield from words(self.looker, keyframe)
                if line:
                    self.write(f"{lead}{'- ' if len(shown) > 1 else 'At '}{self.clock.say(time)}: {line}")
                yield from sequel(keyframe) if sequel else ()
                lead = "\n"

    def visitors(self, visits: Sequence[Visit], subject: Subject) -> Steps[None]:
        """A list says when each went, so that it reads as a log."""
        ends = {each.best: each.end for each in visits if visits[1:] and not self.say.is_ongoing(each)}

        def ending(keyframe: Keyframe) -> Steps[None]:
            if keyframe in ends:
                self.remark(f" Until {self.clock.say(ends[keyframe], brief=True)}.")
            yield None

        words = portrait if subject.noun == PERSON.noun else caption
        return self.captions(
            [(each.start, each.best) for each in visits],
            "visits",
            words,
            ending if self.query.asks_for_times else None,
        )

    def cite(self, keyframes: Sequence[Keyframe]) -> None:
        cited = keyframes[:MAX_EVIDENCE]
        self.draft.evidence = tuple(Evidence(each.id, each.start, 1 / len(keyframes)) for each in cited)

    def write(self, text: str) -> None:
        self.refuse_forms()
        self.draft.write(text)

    def remark(self, text: str) -> None:
        """An addition that is left out where it doesn't fit."""
        owed = self._unwatched() if self.query.kind == "recap" else ""  # which ends it, and matters more
        if not self.has_form and self.draft.has_room_for(text + owed):
            self.draft.write(text)

    def choose(self, error: Callable[[str], float], tolerance: float = 0) -> None:
        """Answer with the letter of the option that is least wrong."""
        errors = {letter: error(option) for letter, option in self.options.items()}
        letter = min(errors, key=errors.__getitem__, default=None)
        if letter is None or errors[letter] > tolerance:
            raise NotServedError
        self.draft.write(letter)

    def refuse_forms(self) -> None:
        if self.has_form:
            raise NotServedError
