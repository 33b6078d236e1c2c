"""A watch's condition, in its owner's words, as a thing that one picture can be checked for."""

import re
from dataclasses import dataclass, replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import PAIRS, plural, singular, with_article
from longwatch.engine._wording.acts import with_ing
from longwatch.engine._wording.requests import statement_of
from longwatch.engine._wording.sentence import words_of
from longwatch.engine._wording.subjects import PERSON, Subject, noun_of, read_subject

_DESERTED = re.compile(rf"\b{w.PLACE} (?:(?:is|are|gets|becomes|left) )*{w.DESERTED}$")
_VACANT = re.compile(rf"\b{w.PARKING} (?:(?:is|gets|becomes) )*{w.DESERTED}$")
_GOES = (
    r"(?:go|goes|went|walks?|walked|drives?|drove|driven|pulls?|pulled|runs?|ran|fl(?:y|ies|ew)"
    r"|moves?|moved|steps?)"
)
_GONE = re.compile(
    r"(?<!\bthe)(?<!\bmy)(?<!\bor)(?<!\bis)(?<!\bwas)(?<!\bbeen)(?<!\bgets)"
    r" (?:(?:(?:is|are|was|has|have|gets?|goes|been) )*"
    rf"(?:gone(?! in| past| by)|missing|disappear\w*|vanish\w*|{w.REMOVED}"
    r"|no longer|out of (?:view|sight|frame)|departs?|departed|exits)"
    rf"|(?:(?:has|have) )?(?:leaves?|left)(?! an? )|(?:has )?{_GOES} (?:away|off|out))\b.*$"
)
_TAKES = re.compile(r"^\w+ (?:takes|steals|removes|collects|picks up|took|stole) (?=the|my|our)")
_BRINGS = re.compile(
    r"^\w+ (?:leaves|drops(?: off)?|delivers|brings|puts(?: down)?|parks) (?=an? )"
    r"| (?:is|are|was|gets|has been) (?:left|dropped off|delivered)\b"
)
_LEFT_BEHIND = re.compile(
    r"^(an? .+?) (?:\w+ been |is |was |gets )?left (?=(?:in|on|at|by|near|outside|behind)\b)"
)
_NONE = re.compile(r"^(?:no|you (?:can|do) not see|you no longer see) ")
_NOT_HERE = re.compile(
    r" (?:(?:is|are) )?(?:not(?: here| there| home| visible| present| around|(?= (?:in|on|at|under) )|$)"
    r"|absent|away)"
)
_OPPOSITES = {"open": "closed", "closed": "open", "on": "off", "off": "on", "empty": "full", "full": "empty"}
_STATES = {
    **{state: state for state in _OPPOSITES},
    **dict.fromkeys(("opens", "opened", "ajar", "up"), "open"),
    **dict.fromkeys(("closes", "shut", "shuts", "drawn", "down"), "closed"),
    **{"lit": "on", "out": "off"},
}
_BECOMING = w.BE | w.word_set(
    "has have gets get goes go turns turn turned switched left comes becomes stays swings"
)
_ARRIVING = (
    w.COMING
    | w.LEAVING
    | w.word_set("pulls pull steps wanders backs stays waits approaches crosses lands detected seen spotted")
)
_HAVING = w.word_set("with without wearing carrying holding pushing riding")
_JUST_THERE = w.word_set("standing waiting loitering lingering parking working")
_OWNED = w.word_set("a an his her their its my")
_WHERE = w.word_set("at near by beside behind in outside inside around")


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
        if self.is_leaving:
            return f"the {bare} no longer in view"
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
    text, unseen, is_act_unseen = statement_of(typed)
    text, *others = re.split(
        r" (?=(?:but|when|while|unless|and (?:there|no\w*|the \w+ is)) )", text, maxsplit=1
    )
    condition = _read(text, is_act_unseen)
    ignored = " ".join(filter(None, [condition.ignored, *others]))
    return replace(condition, thing=condition.thing or typed, unseen=unseen, ignored=ignored)


def _read(text: str, is_act_unseen: bool) -> Condition:
    text = _LEFT_BEHIND.sub(r"\1 ", text).removesuffix(" behind")
    if _DESERTED.search(text):
        return Condition(PERSON.thing, is_absence=True)
    if _VACANT.search(text):
        return Condition("a car", is_absence=True)
    if state := _with_state(words_of(text)):
        return Condition(state)
    if (named := _TAKES.sub("", _GONE.sub("", text))) != text:
        return replace(_thing(named, is_act_unseen), is_absence=True, is_leaving=True)
    named = _NOT_HERE.sub("", _NONE.sub("", text))
    is_absence = named != text or text.startswith("nobody")
    return replace(_thing(_BRINGS.sub("", named), is_act_unseen), is_absence=is_absence)


def _with_state(words: list[str]) -> str | None:
    """Such as "the gate is not shut", or "someone opens the gate"."""
    if words[1:2] and words[0] in w.ANYONE and words[1] in ("opens", "closes", "shuts"):
        words = [*words[2:], words[1]]
    elif words[2:] and words[0] in w.ANYONE and words[1] in ("leaves", "turns", "switches"):
        words = [*words[2:-1], "is", words[-1]]
    if len(words) < 2 or (state := _STATES.get(words[-1])) is None:
        return None
    named = words[: next((at for at, word in enumerate(words[:-1]) if word in _WHERE), -1)]
    name = [word for word in named if word not in _BECOMING | w.DEFINITE | w.INDEFINITE | {"not"}]
    if not name or name[0] in w.ANYONE or w.PREPOSITIONS.intersection(name):
        return None
    is_particle = words[-1] in ("up", "down", "out", "off", "on")
    if is_particle and not (words[-2] in _BECOMING | {"not"} or len(name) == 1 or name[-1] == "lid"):
        return None  # "the car drives off"
    if words[-1] in ("up", "down", "out") and not re.search(r"light|lamp|lid|door|blind|barrier", name[-1]):
        return None  # "the van turns up"
    state, noun = _OPPOSITES[state] if "not" in words else state, " ".join(name)
    is_plural = noun.endswith("s") and not noun.endswith(("ss", "us"))
    return f"{noun} that are {state}" if is_plural else f"{with_article(noun)} that is {state}"


def _thing(text: str, is_act_unseen: bool) -> Condition:
    words = words_of(text)
    if words[1:] and words[0] in w.AMOUNTS:
        ends = w.AUXILIARIES | w.PREPOSITIONS | w.FILLERS | w.VERBS
        stop = next((at for at, word in enumerate(words) if at > 1 and word in ends), len(words))
        return Condition(f"{w.AMOUNTS[words[0]]} {plural(noun_of(words[1:stop]))}")
    if written := re.match(r"the (?:word|number|letter) \S+", text):
        return Condition(written[0])
    subject, rest = _subject(words)
    if subject is None:
        return Condition(" ".join(words), is_unclear=True)
    rest = ["with", *rest[1:]] if rest[:1] == ["has"] and _OWNED.intersection(rest[1:2]) else rest
    said = [word for word in rest if word not in w.AUXILIARIES | w.FILLERS | {"gets", "becomes", "who"}]
    if not said or is_act_unseen:
        return Condition(subject.thing)
    if "not" in said:  # the model overlooks it
        return Condition(subject.thing, ignored=" ".join(said))
    if said[-1] in w.COLOURS and said[:-1] in ([], ["turns"], ["goes"]):
        return Condition(with_article(f"{said[-1]} {subject.bare}"))
    if said[0] in _ARRIVING:
        said = said[
            next((at for at, word in enumerate(said) if word in _HAVING | {"on", "near"}), len(said)) :
        ]
    if placed := _placed(subject, said):
        return placed
    if said and _is_a_verb(said[0], words[0]):
        said[0] = with_ing(singular(said[0]))
    return Condition(" ".join([subject.thing, *("the" if word == "my" else word for word in said)]))


def _is_a_verb(word: str, doer: str) -> bool:
    """As in "someone climbs the fence", or "does anyone wear red"."""
    is_bare = doer == "i" or word in ("wear", "carry", "hold")
    return word not in w.PREPOSITIONS and (is_bare or bool(re.fullmatch(r"\w+[^su']s", word)))


def _placed(subject: Subject, said: list[str]) -> Condition | None:
    """A camera that is fixed to the gate doesn't see the gate. Who stands at it is only said to be there."""
    verb = with_ing(singular(said[0])) if said else ""
    posture, where = (verb, said[1:]) if verb in _JUST_THERE | {"sitting"} else ("", said)
    if not where or where[0] not in _WHERE or _HAVING.intersection(where):
        return None
    is_placed = len(where) > 2 and where[-1] not in w.NO_THING | {"room"}
    return Condition(subject.thing + " sitting" * (posture == "sitting"), place=" ".join(where) * is_placed)


def _subject(words: list[str]) -> tuple[Subject | None, list[str]]:
    """A verb in the present tense, as in "a cat jumps", would be read as a plural noun."""
    is_singular = words[:1] in (["a"], ["an"], ["the"], ["my"])
    verbs = (at for at, word in enumerate(words) if at > 1 and re.fullmatch(r"\w+[^su']s", word))
    stop = next(verbs, len(words)) if is_singular else len(words)
    if w.PREPOSITIONS.intersection(words[:stop]) or PAIRS.intersection(words[stop : stop + 1]):
        stop = len(words)
    subject, rest = read_subject(words[:stop])
    if subject and rest[1:2] in (["is"], ["are"]) and rest[0] in w.VERBS:  # "the fire exit is blocked"
        subject, rest = replace(subject, noun=f"{subject.noun} {rest[0]}"), rest[1:]
    return (subject, [*rest, *words[stop:]]) if subject and subject.noun else (None, words)
