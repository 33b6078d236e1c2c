"""A watch's condition, in its owner's words, as a thing that one picture can be checked for."""

import re
from dataclasses import dataclass

import longwatch.engine._wording.words as w
from longwatch.engine._wording.sentence import words_of
from longwatch.engine._wording.spelling import respelt
from longwatch.engine._wording.subjects import PERSON, Subject, read_subject

_REQUEST = re.compile(
    r"^.*?\b(?:me|us|know|alerts?|notif\w+|warn\w*|shout|ping|alarm|trigger|fire|message|text|tell)\b[^,]{0,12}?"
    r"\b(?:when(?:ever)?|if|once|as soon as|in case|(?:any|every|each) ?time|the (?:moment|second|minute))\b"
    r"|^.*?\b(?:(?:watch|look|check|out|eye|lookout)(?:ing)? for|detect|(?:me|us|alert) (?:about|of|to|on))\b"
    r"|^(?:when(?:ever)?|if|once|as soon as|(?:any|every|each) ?time)\b"
)
_OPENING = re.compile(
    r"^(?:(?:(?:do|can) )?(?:you|i|the camera) (?:can )?(?:sees?|spots?|notices?|detects?|hears?)"
    r"|(?:is|are) there|there (?:is|are)|has|have|did|does|is|are)\b"
)
_SPELLINGS = (
    (r"\u2019", "'"),
    (r"\bcan(?:'?t|not)\b", "can not"),
    (r"\b(is|are|has|have|does|do)n'?t\b", r"\1 not"),
    (r"\btheres\b", "there is"),
    (r"\b(?:falls|fell|has fallen|collapses)(?: over| down)?$", "is lying on the floor"),
    (r" who (?:does|do|is|are) not .*", ""),
    (r"'s(?= (?:an?|no|some\w*|any\w*|not|gone|been|open|closed|shut|on|off|in|at|here|there|home|empty|full"
     r"|left|\w+ing)\b)", " is"),
    (r"\b(?:no[ -]?one)\b", "nobody"),
    (r"\b(?:please|pls|ever|again|still|now|yet|any ?more|any longer)\b|[.!?]", ""),
)  # fmt: skip
_DESERTED = re.compile(
    r"\b(?:room|office|desk|hall\w*|shop|store|house|kitchen|area|reception|counter|lobby|street|seat|chair|bed"
    r"|place|corridor|aisle|till|checkout)\b.* (?:empty|vacant|free|clear)$"
    r"|\b(?:unattended|unoccupied|unmanned|unstaffed|deserted)\b"
)
_GONE = re.compile(
    r" (?:(?:is|are|has|have|gets?|goes|been) )*(?:gone(?! in| past| by)|missing|disappear\w*|vanish\w*|taken"
    r"|removed|stolen|collected|picked up|towed|no longer|out of (?:view|sight|frame)|depart\w*|exits?"
    r"|(?:leaves?|left)(?! an? | on | open| \w+ \w+ (?:open|on)$)|\w+ (?:away|off)$|\w+s out\b)(?:\W.*)?$"
)
_TAKES = re.compile(r"^\w+ (?:takes|steals|removes|collects|picks up|took|stole) (?=the|my|our)")
_BRINGS = re.compile(r"^\w+ (?:leaves|drops(?: off)?|delivers|brings|puts(?: down)?|parks) (?=an? )")
_LACKING = re.compile(
    r"^(?:no|you (?:can|do) not see|you no longer see) | (?:(?:is|are) )?(?:not|absent|away)\b.*"
)
_OPPOSITES = {"open": "closed", "closed": "open", "on": "off", "off": "on", "empty": "full", "full": "empty"}
_STATES = {
    **{state: state for state in _OPPOSITES},
    **dict.fromkeys(("opens", "opened", "ajar", "up"), "open"),
    **dict.fromkeys(("closes", "shut", "shuts", "drawn", "down"), "closed"),
    **{"lit": "on", "out": "off"},
}
_BECOMING = w.BE | w.word_set("has have gets get goes go turns turn turned switched left comes becomes")
_POSED = {
    **{f"{verb}s": f"{verb}ing" for verb in ("stand", "climb", "jump", "sleep", "wear", "hold", "eat")},
    **{"sits": "sitting", "lies": "lying", "carries": "carrying", "waves": "waving", "rides": "riding"},
}
_CAVEATS = {
    "sounds": r"hear\w*|sounds?|nois\w+|loud\w*|barks?|barking|rings?|ringing|knocks?|knocking"
    r"|cr(?:y|ies|ying)|scream\w*|shout\w*|says?|speaks?|talks?|music"
    r"|beep\w*|honk\w*|meow\w*|alarm goes off|whistl\w+",
    "smells or temperature": r"smell\w*|stinks?|temperature|degrees|too (?:hot|cold)|humid\w*",
    "speed or movement": r"fast(?:er)?|speed\w*|slow\w*|mph|km/?h|moves?|moved|moving|movement|motion"
    r"|wrong way|stops? \w+ing",
    "how long something lasts": r"(?:seconds|minutes?|mins?|hours?|days)|too long|loiter\w*|linger\w*",
    "the time of day": r"\d+ ?[ap]m|\d+:\d\d|o'clock|midnight|noon|at night|after dark|\w+days?|weekends?",
    "who someone is": r"strangers?|unknown|unfamiliar|recogni\w+|same \w+"
    r"|my (?:wife|husband|mum|mom|mother|dad|father|son|daughter|boss|friend|neighbou?r)",
    "how often something happened": r"(?:second|third|\d+\w\w) time|twice|\w+ times|than (?:usual|yesterday)",
}


@dataclass(frozen=True)
class Condition:
    thing: str  # for the check
    is_absence: bool = False
    is_leaving: bool = False  # an absence that counts only once the thing has been seen
    unseen: tuple[str, ...] = ()  # what it asks for that no picture shows
    place: str = ""  # which the check is not told, such as "at the gate"

    def caveat(self, has_zone: bool) -> str:
        caveats = [f"A single picture can't show {' or '.join(self.unseen)}."] * bool(self.unseen)
        if self.place and not has_zone:
            caveats.append(
                f'It looks at the whole picture, not just "{self.place}": give it a zone for that.'
            )
        return " ".join(caveats)

    @property
    def meaning(self) -> str:
        bare = re.sub(r"^(?:an?|the) ", "", self.thing)
        if self.is_leaving:
            return f"the {bare} no longer in view"
        if self.is_absence:
            return "nobody in view" if self.thing == PERSON.thing else f"no {bare} in view"
        return self.thing if " that " in self.thing else f"{self.thing} in view"


def read_condition(typed: str) -> Condition:
    """Any text gives a condition. What it can't check of the text is named in its caveat."""
    text = typed.lower()
    for pattern, replacement in _SPELLINGS:
        text = " ".join(re.sub(pattern, replacement, text).split())
    text = _REQUEST.sub("", respelt(text)).strip(" ,:") or text
    unseen = [name for name, pattern in _CAVEATS.items() if re.search(rf"\b(?:{pattern})\b", text)]
    text = _OPENING.sub("", text).strip() or text
    if re.search(
        rf"\b{re.escape(text.split(' ')[0].capitalize())} (?:gets|comes|arrives|is|leaves)\b", typed
    ):
        first, _, rest = text.partition(" ")
        if first not in w.ANYONE and not typed.lower().startswith(first):  # a name
            unseen, text = [*unseen, "who someone is"], f"someone {rest}"
    thing, is_absence, is_leaving, place = _read(text, is_whole=not unseen)
    return Condition(thing or typed, is_absence, is_leaving, tuple(unseen), place)


def _read(text: str, is_whole: bool) -> tuple[str, bool, bool, str]:
    """The thing, whether its absence and its leaving are meant, and a place that is left out."""
    if state := _with_state(words_of(text)):
        return state, False, False, ""
    if _DESERTED.search(text):
        return PERSON.thing, True, False, ""
    named = _TAKES.sub("", _GONE.sub("", text))
    is_leaving = named != text
    if not is_leaving:
        named = _LACKING.sub(lambda match: " " if match.start() == 0 else _place_in(match[0]), text).strip()
    is_absence = named != text or text.startswith("nobody")
    thing, place = _thing(words_of(_BRINGS.sub("", named)), is_whole)
    return thing, is_absence, is_leaving, place


def _place_in(text: str) -> str:
    return match[0] if (match := re.search(r" (?:in|on|at|under) .*", text)) else ""


def _with_state(words: list[str]) -> str | None:
    """Such as "the gate is not shut", or "someone opens the gate"."""
    if words[1:2] and words[0] in w.ANYONE and words[1] in ("opens", "closes", "shuts", "leaves"):
        words = [*words[2:], words[1]] if words[1] != "leaves" else words[2:]
    if len(words) < 2 or (state := _STATES.get(words[-1])) is None or _DESERTED.search(" ".join(words)):
        return None
    name = [word for word in words[:-1] if word not in _BECOMING | w.DEFINITE | w.INDEFINITE | {"not"}]
    is_particle = words[-1] in ("up", "down", "out", "off", "on")
    if not name or name[0] in w.ANYONE or w.PREPOSITIONS.intersection(name):
        return None
    if is_particle and not (words[-2] in _BECOMING | {"not"} or len(name) == 1 or name[-1] == "lid"):
        return None  # "the car drives off"
    if words[-1] in ("up", "down", "out") and not re.search(r"light|lamp|lid|door|blind|barrier", name[-1]):
        return None  # "the van turns up"
    state = _OPPOSITES[state] if "not" in words else state
    noun = " ".join(name)
    is_plural = noun.endswith("s") and not noun.endswith(("ss", "us"))
    return f"{noun} that are {state}" if is_plural else f"{_with_article(noun)} that is {state}"


def _thing(words: list[str], is_whole: bool) -> tuple[str, str]:
    """Without `is_whole`, what is said of the thing can't be seen, and is left out."""
    if words[:1] and words[0] in w.AMOUNTS and len(words) > 1:
        return f"{w.AMOUNTS[words[0]]} {words[1]}", ""
    subject, rest = _subject(words)
    if subject is None:
        return " ".join(words), ""
    said = [word for word in rest if word not in w.AUXILIARIES | w.FILLERS | {"gets", "becomes"}]
    if not said or not is_whole:
        return subject.thing, ""
    if said[-1] in w.COLOURS and said[:-1] in ([], ["turns"], ["goes"]):
        return _with_article(f"{said[-1]} {subject.bare}"), ""
    if said[0] in w.COMING | w.LEAVING | {"pulls", "pull", "waits", "approaches", "crosses", "lands"}:
        said = said[next((at for at, word in enumerate(said) if word in ("on", "with", "near")), len(said)) :]
    if said and said[0] in ("at", "near", "by", "beside", "behind", "in", "outside", "inside", "around"):
        # A camera that is fixed to the gate doesn't see the gate.
        is_placed = len(said) > 2 and said[-1] not in w.NO_THING | {"room"}
        return subject.thing, " ".join(said) * is_placed
    return " ".join([subject.thing, *(_POSED.get(word, word) for word in said)]), ""


def _subject(words: list[str]) -> tuple[Subject | None, list[str]]:
    """A verb in the present tense, as in "a cat jumps", would be read as a plural noun."""
    is_singular = words[:1] in (["a"], ["an"]) or words[:1] == ["the"] or words[:1] == ["my"]
    verbs = (at for at, word in enumerate(words) if at > 1 and re.fullmatch(r"\w+[^su']s", word))
    stop = next(verbs, len(words)) if is_singular else len(words)
    if set(words[:stop]) & w.PREPOSITIONS or (words[stop : stop + 1] and words[stop] in w.PAIRS):
        stop = len(words)
    subject, rest = read_subject(words[:stop])
    return (subject, [*rest, *words[stop:]]) if subject and subject.noun else (None, words)


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
