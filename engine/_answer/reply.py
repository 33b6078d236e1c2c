"""What all answers from the journal are made with: searches, looks, evidence and the words written."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._answer.finder import Finder
from longwatch.engine._answer.phrases import Phrases
from longwatch.engine._answer.prompts import (
    Prompt,
    about_writing,
    for_the_referee,
    is_about_looks,
    prompt_for,
)
from longwatch.engine._base import Evidence, Steps
from longwatch.engine._journal import (
    BE_BRIEF,
    DOUBTED_ODDS,
    Journal,
    Keyframe,
    Looker,
    Visit,
    caption,
    check,
    close_up_of,
    odds_of_answer,
    portrait,
)
from longwatch.engine._reading import MAX_EVIDENCE, Question
from longwatch.engine._wording import Clock, Query, Sentence, Subject, When

MAX_LISTED = 8  # visits or events in one answer
MAX_SENTENCES = 2  # a small model that goes on starts to invent
WRITING = "a written word"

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
        self._question = question
        self.options = sentence.options
        self.has_form = bool(sentence.options or question.prefill)  # then only a letter or a look will do
        self.looker = Looker(journal, draft.count_look)
        self.keyframes = journal.between(*query.when)
        self.say = Phrases(clock, journal.keyframes[-1].end)
        asked = query.prompt or sentence.original
        self._asked = Prompt(asked, question.prefill) if self.has_form else prompt_for(asked)
        self.prompt = question.text.replace(sentence.original, self._asked.question)
        if not self.has_form and (query.is_yes_no or query.is_count):
            self.prompt += BE_BRIEF
        self.finder = Finder(self.looker, query)

    def narrow(self, when: When) -> None:
        self.query = replace(self.query, when=when)
        self.keyframes, self.finder = self.journal.between(*when), Finder(self.looker, self.query)

    def visits(self, subject: Subject, limit: float = math.inf) -> Steps[list[Visit]]:
        """Those that the question means, which become the evidence."""
        visits = yield from self.finder.stays(subject, limit)
        self.cite([visit.best for visit in visits])
        return visits

    def not_seen(self, subject: Subject, lead: str = "") -> None:
        self.write(lead + self.say.not_seen(subject, self.query.when) + self.blind_spots())

    def blind_spots(self) -> str:
        since, until = self.query.when
        return self.say.blind_spots(self.journal.gaps(since, min(until, self.clock.now)))

    def look(
        self, keyframe: Keyframe, lead: str = "", is_dated: bool = True, max_sentences: int = MAX_SENTENCES
    ) -> Steps[None]:
        """Let the model answer the question from this frame."""
        seen = keyframe
        if self.query.subjects and not self.has_form and is_about_looks(self.prompt):
            seen = (yield from close_up_of(self.looker, keyframe, self.query.subjects[0].thing)) or keyframe
        is_yes_no = self.query.is_yes_no and not self.has_form
        question = for_the_referee(self._asked.question) if is_yes_no else None
        if question and (odds := (yield from odds_of_answer(self.looker, seen, question))) is not None:
            self.write(lead + ("Yes." if odds > 0 else "No."))
        else:
            yield from self._let_the_model_say(seen, lead, max_sentences)
        if is_dated:
            self.cite([keyframe])
            stop = "" if self.draft.text.endswith((".", "!", "?")) else "."
            self.remark(f"{stop} That was at {self.clock.say(keyframe.start)}.")

    def _let_the_model_say(self, keyframe: Keyframe, lead: str, max_sentences: int) -> Steps[None]:
        draft = self.draft
        is_brief = not re.search(r"\b(detail|everything|all the|read|list)", self.prompt.lower())

        def take(piece: str) -> bool:
            draft.add(piece if draft.pieces else lead + f"{self._asked.shown} {piece}".strip())
            sentences = re.findall(r"[a-z]{3}\.", draft.text[len(lead) :])
            return is_brief and piece.endswith(".") and len(sentences) >= max_sentences

        prompt = self.prompt if self.has_form else about_writing(self.prompt)
        if prompt != self.prompt and (yield from check(self.looker, keyframe, WRITING)) <= DOUBTED_ODDS:
            prompt = self.prompt  # or it would make some up
        prompt = self._question.instructed(self.looker.backbone, prompt)
        reason = yield from self.looker.ask(keyframe, prompt, self._asked.beginning, draft.max_tokens, take)
        draft.is_cut_short = reason == "length"

    def captions(
        self,
        entries: Sequence[Entry],
        name: str,
        of_people: bool = False,
        sequel: Callable[[Keyframe], Steps[None]] | None = None,
    ) -> Steps[None]:
        """A line for each, with nothing to join them."""
        self.refuse_forms()
        shown = entries[-MAX_LISTED:]
        self.cite([keyframe for _, keyframe in shown])
        lead = f"The last {len(shown)} of {len(entries)} {name}:\n" if len(entries) > len(shown) else ""
        for time, keyframe in shown:
            self.draft.is_cut_short |= self.draft.is_full
            if not self.draft.is_full:
                line = yield from (portrait if of_people else caption)(self.looker, keyframe)
                self.write(f"{lead}{'- ' if len(shown) > 1 else 'At '}{self.clock.say(time)}: {line}")
                yield from sequel(keyframe) if sequel else ()
                lead = "\n"

    def cite(self, keyframes: Sequence[Keyframe]) -> None:
        cited = keyframes[:MAX_EVIDENCE]
        self.draft.evidence = tuple(Evidence(each.id, each.start, 1 / len(keyframes)) for each in cited)

    def write(self, text: str) -> None:
        self.refuse_forms()
        self.draft.write(text)

    def remark(self, text: str) -> None:
        """An addition that is left out where it doesn't fit."""
        if not self.has_form and self.draft.has_room_for(text):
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
