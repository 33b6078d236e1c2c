"""The parts of a description, and those that are put to the model as open questions.

Asked "Is there an open door?" of a closed one, it agrees. Asked whether it is open or closed, it is right.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from longwatch.engine._base import singular, with_article

Answers = tuple[str, ...]  # that mean the same, each as the model would begin it

_COLOURS = {
    **{name: (name,) for name in ("white", "red", "orange", "yellow", "green", "blue", "purple", "pink")},
    "black": ("black", "dark"),
    "grey": ("gray", "grey", "silver"),
    "brown": ("brown", "tan"),
    "blond": ("blond", "blonde", "golden"),
}
_SHADES = {
    **{name: (name,) for name in _COLOURS},
    **dict.fromkeys(("gray", "silver"), ("grey",)),
    **dict.fromkeys(("blonde", "fair"), ("blond",)),
    **dict.fromkeys(("beige", "cream"), ("brown", "white")),
    **dict.fromkeys(("teal", "turquoise"), ("blue", "green")),
    "navy": ("blue", "black"),
    "dark": ("black", "brown"),
}
_OPPOSITES = (("open", "closed"), ("on", "off"), ("empty", "full"))
_SAME_STATE = {"opened": "open", "shut": "closed", "lit": "on"}
_AMOUNTS = ("two", "three", "four", "five")
_WRITTEN = ("the word", "the number", "the letter", "the text")
_READ = re.compile(r"\b(word|number|letter|text|written|title|message|error|slide|screen)s?\b")
OTHER_SEX = {"a man": "a woman", "a woman": "a man"}
DIGITS = tuple("0123456789")

_PERSON = r"(?:person|man|woman|child|boy|girl|worker)\b"
_SHADE = rf"(?:{'|'.join(_SHADES)})\b"
_SIZE = "small|little|tiny|big|large|huge|tall|long|short|old|young|new|bright"
_LINK = r"(?:with|without|in|on|under|at|and|that|full|covered)\b"
_DONE = r"(?:[a-z]{2,}[^e]ed|put) (?:over|down|up|upside|off|out|by|in|on|to|into|against)\b"
_VERB = rf"(?:[a-z]{{2,}}ing\b|{_DONE})"  # after a noun; before one, "shopping" is a part of its name
_REST = rf"(?:{_LINK}|{_VERB})"
_BEFORE_A_NOUN = re.compile(rf"(?:an?|the|his|her|their|its|{_SIZE}|{_SHADE}|{_LINK}|wearing)")
_NO_ACTS = (
    "wearing",
    "carrying",
    "holding",
    "building",
    "painting",
    "ceiling",
    "railing",
    "swing",
    "clothing",
)
_MISHAPS = {
    **dict.fromkeys(("crash", "collision", "pileup"), ("a car crashing",)),
    "accident": ("a car crashing", "a person falling"),
    **dict.fromkeys(("fight", "brawl", "scuffle"), ("a person fighting",)),
    "fall": ("a person falling",),
}
_HEAD = re.compile(rf"((?:(?:an?|the|{_SIZE}|light(?= {_SHADE})|{_SHADE}) )*+\S+.*?) {_REST}")
_COMPANY = re.compile(rf"\b{_PERSON}.*\b(?:{_PERSON}|people|some(?:one|body)|other\b)")
_COLOURED = re.compile(rf"\b({_SHADE})(?![ -]{_SHADE}) (.+)")
_STATE = re.compile(rf"(?:an? |the )?(.+) that (is|are) ({'|'.join((*sum(_OPPOSITES, ()), *_SAME_STATE))})")


class Trait(NamedTuple):
    question: str
    beginning: str  # of the answer
    wanted: tuple[Answers, ...]
    others: tuple[Answers, ...]


def head_of(thing: str) -> str:
    """Such as "a cat" for "a cat on the sofa", which an empty sofa must not pass for."""
    if (words := thing.split()) and words[0] in _AMOUNTS:
        return "a person" if words[1:2] == ["people"] else " ".join(words[1:]) or "a thing"
    if thing.startswith(_WRITTEN):
        return thing
    if state := _STATE.fullmatch(thing):
        return thing[: state.end(1)]
    head = match[1] if (match := _HEAD.match(thing)) else thing
    head = re.sub(rf"\b({_PERSON}) (?:\w+s|no)\b.*", r"\1", head)  # "a man waves"
    return f"a {person[0]}" if (person := re.search(rf"\b{_PERSON}$", head)) else head


def act_question(thing: str) -> str | None:
    """Such as "is the dog jumping?". Asked if there is a dog jumping, both models mostly see the dog."""
    words = thing.split()
    for at in range(2, len(words)):
        is_in_a_name = _BEFORE_A_NOUN.fullmatch(words[at - 1]) and not (
            words[at - 2] == "in" and words[at - 1] in _SHADES
        )
        is_a_verb = re.match(_VERB, " ".join(words[at:])) and not is_in_a_name
        if is_a_verb and words[0] in ("a", "an") and words[at] not in _NO_ACTS:
            return f"is the {' '.join(words[1:])}?"
    return None


def question_about(thing: str) -> str:
    """For the referee."""
    return act_question(thing) or f"is there {thing}?"


def mishaps_in(thing: str) -> tuple[str, ...] | None:
    """As acts. To the index, any road from above looks like "a crash"."""
    noun = re.fullmatch(r"an? (?:\w+ )?(\w+)", thing)
    return _MISHAPS.get(noun[1]) if noun else None


def had_thing(thing: str) -> str | None:
    """Such as "a dog" for "a man with a dog". What is worn is no thing apart."""
    had = re.search(r" (?:with|carrying|holding|pushing|riding|using) (an? .+)", thing)
    return head_of(had[1]) if had else None


def amount_of(thing: str) -> tuple[int, str] | None:
    """The number and the plural in "two people"."""
    first, _, plural = thing.partition(" ")
    return (_AMOUNTS.index(first) + 2, plural) if first in _AMOUNTS else None


def one_of(thing: str) -> str | None:
    """Such as "a person on the bench" for "two people on the bench". None if it says only how many."""
    if not (amount := amount_of(thing)) or (head := head_of(amount[1])) == amount[1]:
        return None
    return with_article(singular(head)) + amount[1].removeprefix(head)


def alternatives_of(thing: str) -> tuple[str, str] | None:
    """Of "a cat or dog", and of "a red or a blue car"."""
    if match := re.fullmatch(r"(\w+) or (\w+)", thing):  # "smoke or fire"
        return match[1], match[2]
    if not (match := re.fullmatch(r"(an? [\w -]+?) or (?:an? )?(.+)", thing)) or _HEAD.match(match[1]):
        return None
    first, second = match[1], with_article(match[2])
    return f"{first} {second.split()[-1]}" if first.split()[-1] in _SHADES else first, second


def takes_company(thing: str) -> bool:
    """Whether another of its kind may be a part of it, as in "a man with a child" or "a car overtaking"."""
    is_open_act = act_question(thing) and not re.search(r"\b(his|her|their|its)\b", thing)
    return bool(is_open_act or amount_of(thing) or _COMPANY.search(thing))


def takes_reading(thing: str) -> bool:
    return bool(_READ.search(thing))


def trait_of(thing: str) -> Trait | None:
    """A state or an amount, of which a yes to the whole description says nothing."""
    if thing.startswith(_WRITTEN):
        return None
    if state := _STATE.fullmatch(thing):
        return _state(*state.groups())
    return _amount(*amount) if (amount := amount_of(thing)) else None


def colour_of(name: str) -> Trait | None:
    """Of a name with nothing after its noun, such as "a blue box". The model isn't asked a person's."""
    if name.startswith(_WRITTEN) or re.search(rf"\b{_PERSON}", name) or not (match := _COLOURED.search(name)):
        return None
    shade, noun = match.groups()
    answers = {colour: tuple(f" {word}" for word in words) for colour, words in _COLOURS.items()}
    wanted = tuple(answers.pop(colour) for colour in _SHADES[shade])
    return Trait(f"What color is the {noun}?", f"The {noun} is", wanted, tuple(answers.values()))


def species_among(name: str, names: Iterable[str]) -> Trait:
    others = tuple((f" {each}",) for each in sorted({*names} - {name}))
    return Trait("What animal is this?", "It is a", ((f" {name}",),), others)


def _state(noun: str, verb: str, state: str) -> Trait:
    state = _SAME_STATE.get(state, state)
    first, second = next(pair for pair in _OPPOSITES if state in pair)
    question, other = f"{verb.capitalize()} the {noun} {first} or {second}?", {first, second} - {state}
    return Trait(question, f"The {noun} {verb}", ((f" {state}",),), ((f" {other.pop()}",),))


def amount_question(plural: str) -> tuple[str, str]:
    """With the beginning of its answer, which a digit follows."""
    return f"How many {plural} are in this image?", f"The number of {plural} is "


def _amount(least: int, plural: str) -> Trait:
    answers = tuple((digit,) for digit in DIGITS)
    return Trait(*amount_question(plural), answers[least:], answers[:least])
