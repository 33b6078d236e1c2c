"""The thing that a question is about, as words that can be looked for in a picture."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar

import longwatch.engine._wording.words as w
from longwatch.engine._base import PAIRS, plural, singular, with_article

MAX_WORDS = 4  # before and including the noun
_ENDS_A_NAME = w.AUXILIARIES | w.QUESTION_WORDS | w.PREPOSITIONS | w.LINKS | w.DEFINITE | w.INDEFINITE | {","}
_PLACE = re.compile(r"\b(on|in|under|behind|inside) the .*")
_HANDLED = re.compile(r"\b(?:with|\w+ing(?: up)?) ((?:an?|the) .+)")
_IN_A_STORY = w.PREPOSITIONS | w.DEFINITE | w.INDEFINITE

Item = TypeVar("Item")
Turn = Literal["", "next", "previous", "other"]
TURNS: tuple[Turn, ...] = ("next", "previous", "other")


class Claim(NamedTuple):
    """What a question says of a subject, in the asker's own words."""

    question: str  # "is the box upside down", for "How long was the box upside down?"
    shown: str  # "the box upside down"


@dataclass(frozen=True)
class Subject:
    noun: str  # "a man"; empty for "it", until an earlier question explains it
    extra: str = ""  # "with a cap"
    ordinal: int | None = None  # which of its visits, from 0; -1 is the last
    near: float | None = None  # or the visit at about this time
    turn: Turn = ""  # the visit beside that one is meant
    sex: str = field(default="", compare=False)  # "a man" or "a woman", as the chat has called it
    is_pronoun: bool = False
    is_only_an_it: bool = False  # it was named in an answer, claimed or denied, so "she" is someone earlier
    is_several: bool = field(default=False, compare=False)  # it was spoken of in the plural
    act: str = ""  # "eating", which a later "that" keeps and a later "he" doesn't
    goal: str = field(default="", compare=False)  # "going to the bowl": a coming, unless it was there already
    claim: Claim | None = field(default=None, compare=False)  # no later question inherits it
    side: str = ""  # "left" or "right", which picks it out from others in one frame
    is_gone: bool = False  # a visit that goes on isn't meant: "the man who just left"
    is_leaving: bool = False  # in an order, its going is meant and not its coming
    owner: "Subject | None" = None  # whom "he" stood for, before this question gave him looks or an act

    @property
    def thing(self) -> str:
        return " ".join(filter(None, (self.noun, self.extra, self.act)))

    @property
    def bare(self) -> str:
        article, _, rest = self.thing.partition(" ")
        return rest if article in ("a", "an", "the") else self.thing

    @property
    def definite(self) -> str:
        return f"the {self.bare}"

    @property
    def place(self) -> str:
        """Such as "on the sofa": the end of `extra`, which says where it is and not who."""
        return found[0] if (found := _PLACE.search(self.extra)) else ""

    @property
    def unplaced(self) -> "Subject":
        return replace(self, extra=self.extra.removesuffix(self.place).strip())

    @property
    def is_a_state(self) -> bool:
        return "that is " in self.extra

    @property
    def is_a_role(self) -> bool:
        """Such as "the presenter", which a picture seldom shows of someone."""
        return self.thing == self.noun and self.bare in w.ROLES

    @property
    def is_one_visitor(self) -> bool:
        """Each visit of a person may be someone else's, but the cat is always the cat."""
        return self.noun.split()[-1] in w.PEOPLE and (self.near is not None or self.ordinal is not None)

    def among(self, visits: list[Item]) -> list[Item]:
        """The one that its ordinal means, if it has one."""
        if self.ordinal is None:
            return visits
        return [visits[self.ordinal]] if -len(visits) <= self.ordinal < len(visits) else []

    def in_turn_after(self, earlier: "Subject") -> "Subject":
        """For "the next one" and "the other man", once `earlier` has been spoken of."""
        if earlier.ordinal is not None and earlier.thing == self.thing:
            step = -1 if self.turn == "previous" or (self.turn == "other" and earlier.ordinal) else 1
            if earlier.ordinal + step not in ((-1,) if earlier.ordinal >= 0 else (0,)):
                return replace(self, ordinal=earlier.ordinal + step, near=None, turn="", is_gone=False)
        if earlier.near is None:
            return replace(self, turn="")
        return replace(self, ordinal=None, near=earlier.near, is_gone=False)

    def having(self, extra: str) -> "Subject":
        if extra.startswith("that is") and self.extra.startswith("that is"):  # one state at a time
            return replace(self, extra=extra)
        if extra.startswith("wearing ") and self.extra.startswith("wearing ") and extra not in self.extra:
            extra = f"and {extra.removeprefix('wearing ')}"
        return self if extra in self.extra else replace(self, extra=f"{self.extra} {extra}".strip())

    @property
    def worn(self) -> str:
        """Such as "wearing a hat" or "with long hair", if that is what is asked of its owner."""
        claim = self.extra.removeprefix(self.owner.extra).strip() if self.owner else ""
        claim = re.sub(r"^(and|in) ", "wearing ", claim)
        is_of_looks = (w.CLOTHES | w.LASTING_LOOKS).intersection(claim.split()[-1:])
        return claim if claim.startswith("wearing ") or (claim.startswith("with ") and is_of_looks) else ""

    @property
    def handled(self) -> "Subject | None":
        """The bag, of "a man with a bag" or "a man opening the bag"."""
        found = _HANDLED.search(f"{self.extra} {self.act}")
        thing = read_subject(found[1].split())[0] if found else None
        return thing if thing and thing.noun and thing.noun.split()[-1] not in w.CLOTHES | w.BODY else None

    @property
    def called_it(self) -> str:
        """After "a man with a hat", "it" is the hat."""
        owned = re.search(r" an? (.*)", self.extra)
        return f"the {owned[1]}" if owned else replace(self, act="").definite.partition(" that is ")[0]


PERSON = Subject("a person")
# Acts that are found by following their doer.
MOVING, STILL, CLOSE = "moving", "standing still", "close to the camera"
ANIMAL = Subject("an animal")
TWO_PEOPLE = Subject("two people", is_only_an_it=True)
EARLIER_THING = Subject("", is_pronoun=True)


def read_subject(words: Sequence[str]) -> tuple[Subject | None, list[str]]:
    """The thing that `words` start with, and the words after it."""
    words = list(words)
    if words[:2] == ["no", "one"]:
        words = ["nobody", *words[2:]]
    if not words:
        return None, words
    is_alone = len(words) == 1 or _ends_name(words, 1, 0) or words[0] not in ("that", "one")
    if words[0] in w.PRONOUNS and is_alone:
        extra, rest = _read_extra(words[1:]) if words[1:2] == ["with"] else ("", words[1:])
        return Subject(w.PRONOUNS[words[0]], extra, is_pronoun=True), rest
    return _read_several(words) if words[0] in w.AMOUNTS else _read_named(words)


def _read_several(words: list[str]) -> tuple[Subject | None, list[str]]:
    one, rest = _read_named(["the", *words[1:]])
    if not (one and one.noun) or words[1] in w.PREPOSITIONS:
        return None, words
    return replace(one, noun=f"{w.AMOUNTS[words[0]]} {plural(one.noun)}"), rest


def _read_named(words: list[str]) -> tuple[Subject | None, list[str]]:
    start = int(words[0] in w.DEFINITE | w.INDEFINITE)
    ordinal = w.ORDINALS.get(words[start]) if start < len(words) - 1 else None
    start += ordinal is not None or (start < len(words) - 1 and words[start] in w.IDLE | set(w.AMOUNTS))
    stop = start
    while stop < len(words) and not _ends_name(words, stop, start):
        stop += 1
        if words[stop - 1].endswith("'s") or (words[stop - 1] in w.ANYONE and stop - 1 == 0):
            break
    if (
        stop > start + 1
        and not w.COLOURS.issuperset(words[start:stop])
        and words[stop - 1] in w.COLOURS - {"light"}
    ):
        stop -= 1  # "was the car red"
    name = [word.removesuffix("'s") for word in words[start:stop]]
    if name in ([], ["one"]) and ordinal is not None:
        return Subject("", ordinal=ordinal, is_pronoun=True), words[stop:]
    if not _names_a_thing(name, has_article=start > 0):
        return None, words
    if words[stop : stop + 2] == ["with", "the"] and words[stop + 2 : stop + 3] in (["word"], ["words"]):
        # The model reads writing well, but may not agree on what to call the thing that it is on.
        written, rest = read_subject(words[stop + 1 :])
        return written and replace(written, ordinal=ordinal), rest
    extra, rest = _read_extra(words[stop:])
    return Subject(noun_of(name), extra, ordinal), _after_its_story(rest)


def _after_its_story(words: list[str]) -> list[str]:
    """Less a relative clause, which no picture shows: "who was blocking the door"."""
    if words[:1] not in (["who"], ["that"], ["which"]) or len(words) < 3:
        return words
    at = 2 + (words[1] in w.AUXILIARIES)
    is_verb = words[1] in w.AUXILIARIES | w.VERBS | w.IRREGULAR_PAST.keys() or words[1].endswith("ed")
    while at < len(words) and (words[at] in _IN_A_STORY or not _ends_name(words, at, at - 1)):
        at += 1
        at += at < len(words) and words[at - 1] in w.DEFINITE | w.INDEFINITE
    return words[at:] if is_verb else words


def as_thing(text: str) -> str:
    """For a search box: "dogs", "someone" and "the red car" as "a dog", "a person" and "a red car"."""
    words = text.lower().strip(" .?!").split()
    subject, rest = read_subject(words)
    return " ".join([subject.thing, *rest]) if subject and subject.noun else " ".join(words)


def _names_a_thing(name: list[str], has_article: bool) -> bool:
    if not 0 < len(name) <= MAX_WORDS or name[-1] in w.NO_THING or w.is_abstract(name[-1]):
        return False
    if name[0] in ("a", "an") or name in (
        ["in"],
        ["on"],
        ["after"],
        ["before"],
    ):  # after a "this" or a "that"
        return False
    # "Before pouring oil", "the pen being used". After an article it describes: "the parked car".
    is_an_act = any(w.is_participle(word) for word in name[has_article : -1 if len(name) > 1 else None])
    is_an_act |= not has_article and (name[0] in w.IRREGULAR_PAST or name[0] in ("to", "use"))
    return not is_an_act and name[0] not in w.NO_THING and not any(word.endswith("lly") for word in name)


def _ends_name(words: Sequence[str], at: int, start: int) -> bool:
    word = words[at]
    if (
        at == start + 1 and words[start] == "word" and word not in _ENDS_A_NAME | w.SHOWING | {"shown"}
    ):  # "the word exit"
        return False
    if word == "and" and at > start and w.COLOURS.issuperset([words[at - 1], *words[at + 1 : at + 2]]):
        return at == len(words) - 1  # "a black and white cat"
    if at > start and f"{words[at - 1]} {word}" in ("car park", "bus stop", "fire exit", "emergency exit"):
        return False
    if (
        at == start > 0 and words[at - 1] not in w.PREPOSITIONS | w.VERBS
    ):  # after an article, "back" is a name
        return word in w.AUXILIARIES
    if word in _ENDS_A_NAME or word in w.FILLERS or (word in w.VERBS and word not in w.ANYONE):
        return True
    is_last = at == len(words) - 1 or words[at + 1] in _ENDS_A_NAME | w.FILLERS
    return at > start and (
        word in ("i", "you", "we", "he", "she", "they", "visit", "not", "never", "being", "using")
        or word in ("male", "female")
        or (word in w.DOING and words[at - 1] not in w.COLOURS)
        or word in w.IRREGULAR_PAST
        or _plain(words[at - 1]) in ("person", "man", "woman")
        or (is_last and (w.is_participle(word) or word in w.STATES | w.CONDITIONS))
    )


def noun_of(name: list[str]) -> str:
    if name[0] in w.WRITTEN and len(name) > 1:
        return f"the {name[0]} {' '.join(name[1:]).upper()}"
    *before, last = name
    if last in PAIRS or (not before and last in w.UNCOUNTED):
        return " ".join(name)
    noun = " ".join([*before, "person" if last in w.ANYONE else _plain(singular(_plain(last)))])
    return with_article(noun)


def _plain(noun: str) -> str:
    return w.PLAIN_NOUNS.get(noun, noun)


def _read_extra(words: list[str]) -> tuple[str, list[str]]:
    """What a thing has or wears tells it from others. Where it is, the camera shows anyway."""
    if words[:2] in (["who", "was"], ["that", "was"], ["who", "is"]):
        words = words[2:]
    if len(words) < 2:
        return "", words
    link, start = words[0], 1 + (words[1] in w.DEFINITE | w.INDEFINITE)
    stop = start
    while stop < len(words) and not _ends_name(words, stop, start) and not words[stop - 1].endswith("'s"):
        if words[stop - 1] in w.CLOTHES and words[stop] not in w.CLOTHES:  # "the man in the cap hand it over"
            break
        stop += 1
    name = [word.removesuffix("'s") for word in words[start:stop]]
    is_clothing = link == "in" and bool((w.COLOURS | w.CLOTHES).intersection(name))
    is_clothing |= link in ("in", "on") and words[1] in ("a", "an")  # or a bike
    is_part = link == "of" and name and name[-1] not in w.NO_THING
    if (
        name
        and not w.is_abstract(name[-1])
        and (
            is_clothing
            or is_part
            or link in ("with", "without", "wearing", "carrying", "holding", "riding", "pushing")
        )
    ):
        is_one = start == 2 and singular(name[-1]) == name[-1] != "hair"
        return f"{link} {with_article(' '.join(name)) if is_one else ' '.join(name)}", words[stop:]
    return "", words
