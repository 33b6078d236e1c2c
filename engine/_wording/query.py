"""What a question asks for, in a form that code can act on."""

import math
import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clock import When
from longwatch.engine._wording.directions import is_of_a_side
from longwatch.engine._wording.sentence import words_of
from longwatch.engine._wording.subjects import PERSON, TURNS, Subject

_OF_A_SEX = re.compile(r"(?:is|was) (?!.*\b(?:or|not|with|to an?|near|beside|behind|of an?)\b).* (\w+)\W*")

_PASSING = re.compile(
    r"\b(?:pass(?:e[sd]|ing)?|past|(?:c[oa]me|go|gone|went|dr[io]v\w+) (?:by|through))\b(?! \d| few| hour)"
)
_HOW_LONG_AGO = re.compile(
    r"\bhow (?:recently|(?:long|much time|many \w+s) "
    r"(?:ago|(?:ha(?:s|ve) (?:it been|passed) |is it )?since))\b"
)

Kind = Literal[
    "now",  # the newest frame
    "at",  # the frame of one time
    "detail",  # the frame that shows a thing best
    "ever",
    "when",
    "duration",
    "count",
    "most",  # how many there were at once, at the most
    "tally",  # the visits in each stretch of time
    "unsure",  # what single frames don't show: the time of an unseen act or, with no subject, who is meant
    "describe",  # each visit, or one: "who came?", "who was last?"
    "doings",  # what a thing did during its stay
    "way",  # the side that it came from or went to
    "compare",  # the order of named things
    "longer",  # which of two stayed longer
    "more",  # of which of two there were more
    "everyone",  # whether its first subject holds of each visit of its second
    "recognise",  # whether two visits were the same one's
    "interval",  # the time from one thing's coming or going to another's
    "rank",  # whether a thing was the first, or the last, of those who came
    "neighbour",  # what came before, with or after a thing
    "which",  # of the options, the one that appeared
    "recap",
    "change",  # how the scene differs between two times
    "motion",  # of anything at all
    "bump",  # the camera's own movement
    "lull",  # the quietest time
    "talk",  # a message that needs no look, such as a greeting
    "match",  # a yes or no with nothing to search for: the frame that matches its words best
    "open",  # for the KV memory
]


class Bounds(NamedTuple):
    least: float = -math.inf
    most: float = math.inf

    @property
    def is_capped(self) -> bool:
        return self.most < math.inf

    def admit(self, value: float) -> bool:
        return self.least <= value <= self.most


class Measure(NamedTuple):
    """Which stays, or absences, are meant by their lengths."""

    pick: Literal["", "longest", "shortest", "average"] = ""
    bounds: Bounds | None = None  # seconds


@dataclass(frozen=True)
class Query:
    kind: Kind
    subjects: tuple[Subject, ...] = ()
    when: When = field(default_factory=When)
    text: str = ""  # the sentence without its words of time
    is_reworded: bool = False  # `text` differs from what was typed in more than its spelling
    is_presence: bool = False  # the check alone answers it
    is_yes_no: bool = False
    is_count: bool = False  # of things, and not of their visits
    is_about_people: bool = False
    asks_only_who: bool = False
    asks_for_the_view: bool = False  # with nothing more particular in mind
    is_always: bool = False  # "Was he there the whole time?"
    is_of_everyone: bool = False  # in one frame: "Is everybody sitting?"
    is_of_one_frame: bool = False  # of "more", which may also be of a period
    measure: Measure | None = None
    amount: Bounds | None = None  # of a count, for a yes
    asks_if_empty: bool = False  # of its subject's absence: "Is the room empty?", "When was the car gone?"
    is_leaving: bool = False
    is_coming: bool = False
    is_later: bool = False  # an order is asked from its end: "last", "after"
    is_meanwhile: bool = (
        False  # it is of its anchor's stay or absence, or of its last subject's coming or going
    )
    topic: str = ""  # as the topics' tagger names it, or its flag where the kind says as much
    step: float = 0  # seconds, of a tally's stretches if it names them
    asks_for_a_share: bool = False  # of the time
    asks_for_the_wait: bool = False  # from the start until it came
    unknown_time: str = ""  # words of time that the clock can't place, such as "at dawn"
    anchor: Subject | None = None  # only the time before it counts, or after it if `is_later`

    def verdict(self, number: int) -> str:
        return "" if self.amount is None else "Yes. " if self.amount.admit(number) else "No. "

    @property
    def words(self) -> list[str]:
        return words_of(self.text)

    @property
    def is_past(self) -> bool:
        return self.kind not in ("now", "open")

    @property
    def prompt(self) -> str | None:
        """What to ask of one picture, if not the sentence as it was typed."""
        if self.subjects and re.match(r"where (?:have|did) you (?:last )?see", self.text):
            return f"Where is {self.subjects[0].definite}?"
        placed = rf"\bthe ({'|'.join((*w.ORDINALS, *TURNS))}) "  # which visit is settled by now
        text = re.sub(placed, "the ", re.sub(rf" {placed}time\b", "", self.text))
        text = (
            re.sub(r"\bthe one\b", Subject(self.subjects[0].noun).definite, text)
            if self.subjects and text != self.text
            else text
        )
        is_placed = (
            text != self.text
            and self.subjects
            and (self.subjects[0].ordinal is not None or self.subjects[0].turn)
        )
        return (
            (text if is_placed else self.text).capitalize().rstrip("?.") + "?"
            if self.is_reworded or is_placed
            else None
        )

    @property
    def is_about_the_asker(self) -> bool:
        """Who may be out of view but for a hand."""
        is_of_anyone = self.subjects[:1] and self.subjects[0].noun == PERSON.noun
        return bool(is_of_anyone and re.search(r"\b(am|was|do|did|have) i\b|\bi am \w+ing\W*$", self.text))

    @property
    def is_about_absence(self) -> bool:
        """In the past. "Was he always there?" is answered from the times at which he wasn't."""
        is_timed = self.kind in ("ever", "when", "duration", "count")
        return (is_timed and self.asks_if_empty) or (self.kind == "ever" and self.is_always)

    @property
    def asks_how_long(self) -> bool:
        return bool(re.search(r"\bhow (?:long|much time|many \w+s)\b(?! ago)", self.text))

    @property
    def is_of_all_who_fit(self) -> bool:
        """And not of the one whom a description fits best."""
        is_of_anyone = re.search(r"\b(?:any|some)(?:one|body)\b|\b(?:a person|people)\b", self.text)
        return bool(is_of_anyone or self.is_count or self.kind in ("describe", "everyone"))

    @property
    def asks_for_times(self) -> bool:
        """Of a list of visitors, which gives their coming anyway."""
        return bool(re.search(r"\b(?:time\w+|log|depart\w*|exit\w*|le(?:ft|ave)|out|long)\b", self.text))

    @property
    def asks_how_long_ago(self) -> bool:
        return self.kind == "when" and bool(_HOW_LONG_AGO.search(self.text))

    @property
    def asks_for_a_caption(self) -> bool:
        """The model answers "What do you see?" well as it stands, but not every way of putting it."""
        return self.asks_for_the_view and not re.search(r"\b(see|describe)\b", self.text)

    @property
    def supposed_sex(self) -> str | None:
        """Such as "woman" for "Was the second one a lady?"."""
        asked = _OF_A_SEX.fullmatch(self.text) if self.asks_only_who else None
        noun = w.PLAIN_NOUNS.get(asked[1], asked[1]) if asked else None
        return noun if noun in ("man", "woman") else None

    @property
    def is_of_a_changed_state(self) -> bool:
        """A door that was open all along wasn't opened."""
        is_done = re.match(
            r"(was|were|has|have) .* (opened|switched|turned)\b"
            r"|(did|ha[sd]|have) (?!you\b|.*\b(see|seen|leave|left|stay\w*|remain\w*|keep|kept|been)\b)",
            self.text,
        )
        return bool(is_done and self.subjects and re.fullmatch(r"that is \w+", self.subjects[0].extra))

    @property
    def is_of_passing(self) -> bool:
        """Which a parked car hasn't done."""
        return self.kind in ("ever", "count", "when") and bool(_PASSING.search(self.text))

    @property
    def asks_for_a_side(self) -> bool:
        return bool(self.subjects) and is_of_a_side(self.text)

    @property
    def is_about_a_known_thing(self) -> bool:
        """The man is taken for granted in "what is the man wearing?", but not the floor in "on the floor"."""
        noun = self.subjects[0].noun.split()[-1] if self.subjects else ""
        named = (
            rf"(?<!\bon)(?<!\bin)(?<!\bat)(?<!\bof) (the|my|that) ((?![oi]n )[\w-]+ ){{0,2}}{re.escape(noun)}"
        )
        is_named = re.search(
            rf"\b(he|she|his|her|they|their|am i|everyone|everybody|(these|those|the) people)\b|{named}",
            self.text,
        )
        return bool(noun and is_named) and noun not in w.SURROUNDINGS


OPEN = Query("open")
