"""What a question asks for, in a form that code can act on."""

import re
from dataclasses import dataclass, field
from typing import Literal

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clock import When
from longwatch.engine._wording.sentence import words_of
from longwatch.engine._wording.subjects import Subject

Kind = Literal[
    "now",  # the newest frame
    "at",  # the frame of one time
    "detail",  # the frame that shows a thing best
    "ever",
    "when",
    "duration",
    "count",
    "most",  # how many there were at once, at the most
    "unsure",  # what single frames don't show: the time of an unseen act or, with no subject, a name
    "describe",  # each visit, or one: "who came?", "who was last?"
    "doings",  # what a thing did during its stay
    "way",  # the side that it came from or went to
    "compare",  # the order of named things
    "interval",  # the time from one thing's coming or going to another's
    "rank",  # whether a thing was the first, or the last, of those who came
    "neighbour",  # what came before, with or after a thing
    "which",  # of the options, the one that appeared
    "recap",
    "open",  # for the KV memory
]


@dataclass(frozen=True)
class Query:
    kind: Kind
    subjects: tuple[Subject, ...] = ()
    when: When = field(default_factory=When)
    text: str = ""  # the sentence without its words of time
    is_reworded: bool = False  # `text` differs from what was typed in more than its spelling
    is_presence: bool = False  # the check alone answers it
    is_yes_no: bool = False
    asks_if_empty: bool = False  # of its subject's absence: "Is the room empty?", "When was the car gone?"
    is_leaving: bool = False
    is_coming: bool = False
    is_later: bool = False  # an order is asked from its end: "last", "after"
    is_meanwhile: bool = False  # it is of the moment at which its last subject came or left
    anchor: Subject | None = None  # only the time before it counts, or after it if `is_later`

    @property
    def words(self) -> list[str]:
        return words_of(self.text)

    @property
    def prompt(self) -> str | None:
        """What to ask of one picture, if not the sentence as it was typed."""
        text = re.sub(rf"\bthe ({'|'.join(w.ORDINALS)}) ", "the ", self.text)  # which visit is settled by now
        is_placed = text != self.text and self.subjects and self.subjects[0].ordinal is not None
        return (
            (text if is_placed else self.text).capitalize().rstrip("?.") + "?"
            if self.is_reworded or is_placed
            else None
        )

    @property
    def is_count(self) -> bool:
        return self.text.startswith("how many")

    @property
    def is_about_absence(self) -> bool:
        """In the past. "Was he always there?" is answered from the times at which he wasn't."""
        is_timed = self.kind in ("ever", "when", "duration", "count")
        return (is_timed and self.asks_if_empty) or (self.kind == "ever" and "always" in self.words)

    @property
    def is_about_people(self) -> bool:
        return "who" in self.words

    @property
    def asks_only_who(self) -> bool:
        is_who = self.words[:1] == ["who"] and not (w.SHOWING | {"with"}).intersection(self.words)
        return is_who or bool(re.search(r"\b(wo)?man or (a )?(wo)?man|(fe)?male or (fe)?male", self.text))

    @property
    def asks_for_a_caption(self) -> bool:
        return bool(re.fullmatch(r"what (is|was) (happening|going on)( here| there| now)*\W*", self.text))

    @property
    def asks_for_the_view(self) -> bool:
        """With nothing more particular in mind."""
        seeing = (
            r"what ((do|can|did|could) you see|(is|was) (there|visible|showing|in view|on( the)? camera))"
        )
        describing = r"describe (the (scene|view|picture|room)|what you see|it|this)"
        return bool(re.fullmatch(rf"({seeing}|{describing})( now| here| there)*\W*", self.text))

    @property
    def is_about_a_known_thing(self) -> bool:
        """The man is taken for granted in "what is the man wearing?", but not the floor in "on the floor"."""
        noun = self.subjects[0].noun.split()[-1] if self.subjects else ""
        named = rf"(?<!\bon)(?<!\bin)(?<!\bat)(?<!\bof) (the|my|that) ([\w-]+ ){{0,2}}{re.escape(noun)}"
        is_named = re.search(rf"\b(he|she|his|her|they|their|am i)\b|{named}", self.text)
        return bool(noun and is_named) and noun not in w.SURROUNDINGS
