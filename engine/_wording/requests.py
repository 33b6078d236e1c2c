"""A request for an alert, as the bare statement in it, less what no picture can show."""

import re
from typing import NamedTuple

import longwatch.engine._wording.words as w
from longwatch.engine._wording.acts import CHANGES
from longwatch.engine._wording.spelling import respelt

_WHEN = r"(?:when(?:ever)?|if|once|as soon as|in case|(?:any|every|each) ?time|the (?:moment|second|minute))"
_TELL = r"(?:tell|alert|notify|warn|ping|text|message) (?:me|us)|let (?:me|us) know"
_REQUEST = re.compile(
    rf"^.*?\b(?:me|us|know|alerts?|notif\w+|warn\w*|shout|ping|trigger|message|text"
    rf"|tell)\b[^,]{{0,12}}?\b{_WHEN}\b"
    r"|^.*?\b(?:(?:watch|look|check|out|eye|lookout)(?:ing)? for|detect|(?:me|us|alerts?) (?:about"
    r"|of|to|on|for))\b"
    rf"|^(?:(?:alarm|fire|say|report|flag)(?: it)? )?{_WHEN}\b|^(?:report|flag)(?= )|,? (?:{_TELL})$"
)
_OPENING = re.compile(
    r"^(?:(?:(?:do|can) )?(?:you|i|the camera) (?:can )?(?:sees?|spots?|notices?|detects?|hears?)"
    r"|(?:is|are) there|there (?:is|are)|has|have|did|does|is|are)\b"
)
_SPELLINGS = (
    (r"\u2019", "'"),
    (r"\bcan(?:'?t|not)\b", "can not"),
    (r"\b(is|are|has|have|does|do)n'?t\b", r"\1 not"),
    (r"'s(?= (?:an?|no|some\w*|any\w*|not|gone|been|off|shut|home|empty|full|left|\w+ing)\b)", " is"),
    (r"\bno[ -]?one\b|\bnot any(?:one|body)\b", "nobody"),
    (r"\bnot (?:any|a single)\b|^.* (?:clear|free|empty) of\b", "no"),
    (r"\b(?:has )?(?:emptie[sd](?: out)?|frees up|clears(?: out)?)$", "is empty"),
    (r"(?:'s| has) got\b", " has"),
    (r"\b\w+ has (?:his|her|their|its) (\w+) (open|closed)\b", r"the \1 is \2"),
    (rf"\b(?:the|my|our) (?:{w.PLACE}|table) is (?:occupied|in use)\b", "someone"),
    (r"\b(?:the|my|our) table is (?:free|vacant|unoccupied)\b", "nobody"),
    (r"\b(?:some|any)(?:one|body)'s (?=\w)", "any "),
    (r"\b(puts|sets) (an? .+?) down\b", r"puts \2"),
    *CHANGES,
    (r"\bit (?:starts?|is|begins) (?:to )?(rain|snow)\w*|\bit (rain|snow)s", r"there is \1\2"),
    (r"\b(?:starts?|begins?) (?=\w+ing\b)", ""),
    (r"\bstops? ((?:sleep|wear|smil|eat|read|danc|sitt)ing\b.*)", r"\1 is gone"),
    (r"\b(?:a second|another|one more) person\b", "two people"),
    (r"\bhas no (.+?)(?: on)?$", r"with no \1"),
    (r"\b(?:please|pls|ever|again|still|now|yet|today|any ?more|any longer)\b|[.!?]", ""),
    (r"\b(?:falls|fell|has fallen|collapses|passes out)(?: over| down)?$", "is lying on the floor"),
    (r"\b(?:with no|(?:who )?(?:(?:is|are) )?not (?:wearing|carrying|holding)(?: an?)?)\b", "without a"),
)
# Phrases that are cut out, which leaves the rest to be checked.
_TIMING = {
    "how long something lasts": r"(?:(?:for|within|after|in) (?:[\w-]+ ){0,4}?)?(?:seconds|minutes?|mins?"
    r"|hours?|days)"
    r"|(?:for )?too long",
    "the time of day": r"(?:(?:after|before|at|between|and|past) )?(?:\d+(?::\d\d)? ?[ap]m|\d+:\d\d"
    r"|midnight|noon"
    r"|\w+ o'clock)|at night|overnight|after dark|(?:on |at )?(?:the )?(?:weekends?|(?:mon|tues|wednes"
    r"|thurs|fri|satur|sun)days?)",
    "how often something happened": r"(?:for )?(?:a |the )?(?:second|third|\d+\w\w) time|in total"
    r"|yesterday|twice|\w+ times",
}
# After these, only the thing itself can be looked for.
_UNSEEN_ACTS = {
    "sounds": r"hear\w*|sounds?|nois\w+|loud\w*|barks?|barking|rings?|ringing|knocks?|knocking|cr(?:y|ies"
    r"|ying)"
    r"|calls?|scream\w*|shout\w*|says?|speaks?|talks?|music|beep\w*|honk\w*|meow\w*|alarm goes off|whistl\w+",
    "smells or temperature": r"smell\w*|stinks?|temperature|degrees|too (?:hot|cold)|humid\w*",
    "speed or movement": r"fast(?:er)?|speed\w*|slow\w*|mph|km/?h|mov(?:es?|ed|ing)(?! away| off| out)"
    r"|movement"
    r"|motion|wrong way|stops? \w+ing|loiter\w*|linger\w*",
    "who someone is": r"strangers?|unknown|unfamiliar|recogni\w+|same \w+"
    r"|my (?:wife|husband|mum|mom|mother|dad|father|son|daughter|boss|friend|neighbou?r)",
    "a number above five": r"(?:six|seven|eight|nine|ten|twenty|[6-9]|\d\d) people|more than (?:five"
    r"|5) people",
}


class Statement(NamedTuple):
    text: str
    unseen: tuple[str, ...]
    is_act_unseen: bool


def statement_of(typed: str) -> Statement:
    text = typed.lower()
    for pattern, replacement in _SPELLINGS:
        text = " ".join(re.sub(pattern, replacement, text).split())
    text = _REQUEST.sub("", respelt(text)).strip(" ,:") or text
    timing = []
    for name, pattern in _TIMING.items():
        text, count = re.subn(rf"\b(?:{pattern})\b", "", text)
        timing += [name] * bool(count)
    acts = [name for name, pattern in _UNSEEN_ACTS.items() if re.search(rf"\b(?:{pattern})\b", text)]
    first, _, rest = (text := " ".join((_OPENING.sub("", text).strip() or text).split())).partition(" ")
    is_named = re.search(rf"\w {re.escape(first.capitalize())} (?:gets|comes|arrives|is|leaves)\b", typed)
    if is_named and first not in w.ANYONE:
        text, acts = f"someone {rest}", [*acts, "who someone is"]
    return Statement(text, (*acts, *timing), bool(acts))
