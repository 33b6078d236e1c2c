"""A watch's condition, in its owner's words, as a thing that one picture can be checked for."""

import re
from dataclasses import dataclass, replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import PAIRS, plural, with_article
from longwatch.engine._wording.acts import Act, as_seen, doing, is_passive
from longwatch.engine._wording.lighting import OF_A_COVERED_LENS, OF_DARKNESS
from longwatch.engine._wording.names import named, with_trait
from longwatch.engine._wording.subjects import PERSON, Subject
from longwatch.engine._wording.tagger import CONDITIONS, Parse, parse

_UNSEEN = {  # by the tagger's flag or tag
    "sound": "sounds",
    "smell": "smells or temperature",
    "speed": "speed or movement",
    "who": "who someone is",
    "mind": "what was meant or what went before",
    "long": "how long something lasts",
    "clock": "the time of day",
    "often": "how often something happened",
}
_STATES = ("open", "closed", "on", "off", "empty", "full")
_WEATHER = {
    "raining": "rain",
    "rains": "rain",
    "snowing": "snow",
    "snows": "snow",
    "foggy": "fog",
    "dark": "darkness",
}
_NUMBERS = ("zero", "one", "two", "three", "four", "five")
_MANY = re.compile(r"^(six|seven|eight|nine|ten|eleven|twelve|dozen|hundred)|teen$|ty\b")
_MOST_COUNTED = len(_NUMBERS) - 1
_FALLS = re.compile(r"(f[ae]ll(s|en)?|collaps(es?|ed)|(passe[sd]|pass) out|faint(s|ed)?)( over| down)?$")
_OWN = re.compile(r"(?:ha(?:s|ve) )?((?:his|her|their|its|my) .+)")  # "her arms crossed"
_SURFACE = re.compile(rf"(on|onto|across) \w+ (?!({w.PLACE}|{w.PARKING}|door\w*|premises)$)\w+")
_PLAIN_TO_SEE = w.COLOURS | w.word_set("lying sitting kneeling crouching")
_BECOMING = w.BE | w.word_set("gets get got turns turn goes looks look seems becomes 's")


@dataclass(frozen=True)
class Condition:
    thing: str  # for the check
    is_absence: bool = False
    is_leaving: bool = False  # an absence that counts only once the thing has been seen
    unseen: tuple[str, ...] = ()  # what it asks for that no picture shows
    place: str = ""  # which the check is not told, such as "at the gate"
    ignored: str = ""  # other words that it can't follow
    is_unclear: bool = False  # it names no thing, so the model gets the words as they are

    @property
    def meaning(self) -> str:
        bare = re.sub(r"^(?:an?|the) ", "", self.thing)
        if self.is_leaving and self.thing.split()[0] not in w.AMOUNTS:
            return f"the {bare} no longer in view"
        if self.is_absence and self.thing.split()[0] in w.AMOUNTS:
            return f"fewer than {self.thing} in view"
        if self.is_absence:
            return "nobody in view" if self.thing == PERSON.thing else f"no {bare} in view"
        return self.thing if " that " in self.thing else f"{self.thing} in view"

    def caveat(self, has_zone: bool) -> str:
        caveats = (
            (self.unseen, f"A single picture can't show {' or '.join(self.unseen)}."),
            (self.is_unclear, 'It names no thing to look for: try a few words, such as "a dog".'),
            (self.ignored, f'It doesn\'t check "{self.ignored}".'),
            (
                self.place and not has_zone,
                f'It looks everywhere, not just "{self.place}": give it a zone for that.',
            ),
        )
        return " ".join(text for applies, text in caveats if applies)


def read_condition(typed: str) -> Condition:
    """Any text gives a condition. What it can't check of the text is named in its caveat."""
    text = CONDITIONS.spelling(typed.lower())
    if (is_dark := OF_DARKNESS.fullmatch(text)) or OF_A_COVERED_LENS.fullmatch(text):
        return Condition("darkness" if is_dark else "a covered lens")
    read = _mended(parse(text, CONDITIONS))
    is_foreign = read.tokens[1:] and read.known_share <= (0.4 if read.kind == "seen" else 0.5)
    condition = (None if is_foreign else condition_of(read)) or Condition(typed, is_unclear=True)
    unseen = (cause for label, cause in _UNSEEN.items() if label in read.flags or label in read.tags)
    place = read.span("p")
    is_placed = len(place) > 2 and place[-1] not in w.NO_THING | {"room"}
    return replace(
        condition,
        unseen=(*unseen, *condition.unseen),
        place=_joined(place) * is_placed,
        ignored=_joined([*condition.ignored.split(), *read.span("x")]),
    )


def condition_of(read: Parse) -> Condition | None:
    """None if it names no thing."""
    if read.kind in ("deserted", "occupied", "vacant"):
        return Condition("a car" if read.kind == "vacant" else PERSON.thing, read.kind != "occupied")
    if read.kind in ("on", "off") and "a" not in read.tags:  # "the room goes dark"
        return Condition(f"lights that are {read.kind}")
    if read.kind == "unclear" or (subject := _subject(read)) is None:
        return None
    if read.kind in _STATES:
        noun = re.sub(rf"^an? {read.kind} (.+)", lambda found: with_article(found[1]), subject.noun)
        return Condition(_in_a_state(noun, read.span("a")[-1], read.kind), ignored=_joined(read.span("n")))
    subject, event, _ = _acting(_described(subject, read.span("a+")), read)
    if pose := re.search(r"with (?:\w+ )?(eyes|mouth) (open|closed)$", subject.thing):  # it reads better so
        return Condition(_in_a_state(with_article(pose[1]), pose[1], pose[2]))
    if subject.act and subject.place:  # "sitting on the floor"
        act = subject.act if subject.place in subject.act else f"{subject.act} {subject.place}"
        subject = replace(subject.unplaced, act=act)
    is_leaving = read.kind == "gone" or event == "leave"
    condition = Condition(subject.thing, is_leaving or read.kind == "absent" or event == "away", is_leaving)
    return _counted(condition, subject, read.span("n")) if subject.noun else None


def _mended(read: Parse) -> Parse:
    """With the tagger's common slips put right, which would drop a word that matters."""
    tokens, tags = read.tokens, list(read.tags)
    # The check can tell who is on the lawn from who is beside it, so that is no mere place.
    if _SURFACE.fullmatch(" ".join(read.span("p"))):
        tags = ["a+" if tag == "p" else tag for tag in tags]
    for at in range(1, len(tags)):
        before, is_in_a_place = tokens[at - 1], tags[at - 1] == "a+" and tags[at] == "a!"
        if (before in ("the", "a") and tags[at - 1]) or (is_in_a_place and before in w.PREPOSITIONS):
            tags[at] = tags[at - 1]
    for at in range(1, len(tags)):
        is_stated = tokens[at - 1] in _BECOMING and tokens[at] in _PLAIN_TO_SEE
        if is_stated and read.kind == "seen" and "a!" not in tags:
            tags[at] = tags[at] or "a!"
    return replace(read, tags=tuple(tags))


def _subject(read: Parse) -> Subject | None:
    name = read.span("a")
    if name[-1:] and name[-1] in _WEATHER:
        return Subject(_WEATHER[name[-1]])
    if "who" in read.flags and len(name) == 1 and name[0] not in w.PLAIN_NOUNS:
        return PERSON
    if name[:2] == ["the", "letter"] and (letter := re.search(r"letter ([a-z])\b", " ".join(read.tokens))):
        return Subject(f"the letter {letter[1].upper()}")  # which may be "a" or "i"
    subject = named(name) if name else None
    return subject if subject and subject.noun.strip() not in ("", "a", "an") else None


def _in_a_state(noun: str, typed: str, state: str) -> str:
    if re.search("[^su]s$", typed):
        return f"{typed if noun.endswith(typed) else plural(noun)} that are {state}"
    return f"{noun} that is {state}"


def _described(subject: Subject, words: list[str]) -> Subject:
    text = re.sub(
        r"^(?:is |are )?(?:not (?:on|in)|(?:has |with )?no) (?:an? )?(.+?)(?: on)?$",
        r"without a \1",
        " ".join(words),
    )
    text = re.sub(r"^(is |are )?not (wear|carry|hold)ing (?!an? |any |his |her |their )", "without ", text)
    if own := _OWN.match(text):
        return subject.having(f"with {own[1]}")
    link, *rest = text.split() or [""]
    if link in w.PREPOSITIONS - {"with", "without"} and w.DEFINITE.intersection(rest[:2]):  # a place
        place = ("the" if word in w.DEFINITE else word for word in rest)
        return subject.having(_joined([{"onto": "on", "across": "on", "into": "in"}.get(link, link), *place]))
    return with_trait(subject, text.split())


def _acting(subject: Subject, read: Parse) -> Act:
    if not (words := read.span("a!")):
        return Act(subject)
    text, before = _joined(words), ("", *read.tokens)[read.tags.index("a!")]
    if own := _OWN.match(text):
        return Act(subject.having(f"with {own[1]}"))
    if w.COLOURS.issuperset(words) and w.PEOPLE.intersection(subject.noun.split()):
        return Act(subject.having(f"wearing {text}"))
    if w.COLOURS.issuperset(words):
        return Act(replace(subject, noun=with_article(f"{text} {Subject(subject.noun).bare}")))
    if read.kind == "gone" and before in ("of", "off", "from"):  # "gets out of bed"
        seat = (word for word in words if word not in w.DEFINITE)
        return Act(subject.having(_joined(["in" if before == "of" else "on", "the", *seat])))
    if _FALLS.match(text) and w.ACTORS.intersection(subject.noun.split()):
        return Act(replace(subject, act="lying" if subject.place else "lying on the floor"))
    is_a_look = (before in _BECOMING and not words[0].endswith("ing")) or is_passive(words)
    act = None if is_a_look and as_seen(words) == text else doing(subject, words, [])
    return act or Act(replace(subject, act=text))


def _counted(condition: Condition, subject: Subject, words: list[str]) -> Condition:
    """A check says whether there are at least so many, of a thing's name alone."""
    if not words or subject.noun in PAIRS:
        return condition
    said = set(words)
    number = next((each for each in map(_number, words) if each is not None), None)
    is_below = number == 0 or bool(said & {"fewer", "less", "under"})
    is_above = (bool(said & {"than", "over"}) and not is_below) or words[-2:] == ["one", "more"]
    least = 2 if number is None else number + is_above
    ignored = [*words * bool(said & {"exactly", "only", "just"}), *[subject.extra, subject.act] * (least > 1)]
    return replace(
        condition,
        thing=f"{_NUMBERS[min(least, _MOST_COUNTED)]} {plural(subject.noun)}"
        if least > 1
        else condition.thing,
        is_absence=condition.is_absence or is_below,
        ignored=_joined(list(filter(None, ignored))),
        unseen=("a number above five",) * (least > _MOST_COUNTED),
    )


def _number(word: str) -> int | None:
    if word in _NUMBERS:
        return _NUMBERS.index(word)
    return int(word) if word.isdecimal() else _MOST_COUNTED + 1 if _MANY.search(word) else None


def _joined(words: list[str]) -> str:
    return " ".join(words).replace(" '", "'").replace(" ,", ",")
