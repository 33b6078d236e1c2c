"""The English of questions about words in a video."""

import re
from typing import Literal

from longwatch.engine._transcript.words import NUMBERS, PLACES

Asks = Literal["when", "ever", "how long", "how often", "outline", "order", "what"]
Target = Literal["slide", "title", "command", "output", "fault", "speech", "presenter", "any"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


GRAMMAR = _set("""
    a about according after again all already also am an and any anything anywhere are aren around as at be
    been before being between both but by can could couldn did didn do does doesn don during each else ever
    every everything exactly for from had hadn has hasn have haven he her here him his how i if in into is
    isn it its just many may me might much must my no not of off ok okay on one ones only onto or our out
    over per please regarding right she should shouldn so some something still than that the their
    them then there these they thing things this those through to under up us very was wasn we were
    weren what whats when where whether which while who whom whose why will with would wouldn yet
    you your
""")
# These belong to the asking, though a slide may hold them too: "Next steps".
OF_ASKING = _set("""
    anybody anyone appear appeared appears ask beginning bottom briefly bring call called came come comes
    command commands contain contained cover covered covers current currently deck describe discuss
    discussed discusses display displayed earlier end enter entered execute executed explain explained
    explains final find first get gets give given go goes going got guy happen happened heading hear heard
    host important key kind know lady last later latest lecture lecturer line list listed long look main man
    meeting men mention mentioned mentions message moment name narrator need next now often output part
    people person point pop popped present presentation presented presenter previous print printed professor
    put ran read reads recording remind reply run running said saw say saying says screen screencast see seen
    show showed showing shown shows slide slides somebody someone speak speaker spoke start stay subtitles
    supposed table talk talked talking talks teacher tell terminal text think time times title told top
    topic topics type typed typing use used uses using video visible went woman women word words write
    writing written wrote
""")

_SLIDE = r"(?:slide|page|screen|topic|section)"
_RAN = r"(?:typ(?:e|ed|ing)|run|ran|execut\w+|enter(?:ed)?)"
_SAYS = r"(?:say|says|said|saying)"
_PERSON = (
    r"(?:wo)?m[ae]n|person|people|guy|dude|bloke|lady|boy|girl|child|(?:some|any|every|no)(?:one|body)"
    r"|speaker|presenter|lecturer|teacher|professor|narrator|host"
)
_PRESENTER = r"(?:speaker|presenter|lecturer|teacher|instructor|professor|host)"
_PRESENTS = r"g[ia]v\w+|present\w*|teach\w*|taught|host\w*|lead\w*|led|lecturing"
_TALK = (
    r"(?:talk|lecture|video|recording|meeting|presentation|class|course|lesson|session|webinar"
    r"|screencast|clip)"
)
_SPEAKER = rf"(?:he|she|they|i|we|who|{_PERSON})"

PEOPLE = re.compile(rf"\b(?:{_PERSON}|who (?:is|was|came)(?! \w+ed\b))\b")
FAULT = re.compile(r"(?i)\b(?:errors?(?! rate| bar)|exceptions?|(?:go\w*|went) wrong|crash\w*|fail\w*)\b")
HEARING = re.compile(
    rf"(?<!^)\b{_SPEAKER} (?:\w+ )?{_SAYS}\b|^who {_SAYS}|\bwhat \w+ (?:the )?{_SPEAKER} (?:tell|ask|reply)\b"
    r"|\b(?:was|is|been|being) (?:said|spoken)\b|\b(?:subtitles?|audio|you hear)\b"
    r"|\b(?:do|does|did) (?:s?he|they) think\b"
)
NAMED_SPEAKER = re.compile(rf"\b(?:did|does|is|was) (?:[A-Z][a-z]+\.? )+{_SAYS}\b")
MENTIONING = re.compile(r"\b(?:mention\w*|(?:talk\w*|sp(?:eak|oke)) about|discuss\w*)\b")
READING = re.compile(
    r"\b(?:slides?|screen|terminal|console|commands?|titles?|head(?:ing|line)s?|written|writ(?:e|ing)|wrote"
    r"|text|words?|read|typed|printed|message|output|listing|agenda|presentation|lecture|topics?|bullets?"
    r"|anything about|cover(?:s|ed)?|c[oa]mes? up(?! to)|says?|used?)\b"
)
LOOKING = re.compile(
    r"\b(?:wear\w*|colou?rs?|looks? like|hold(?:ing|s)|carr(?:y|ying|ied)|doing|hair|face|glasses|photo\w?"
    r"|pictures?|images?|chart|graph|diagram|drawing|logo|animals?|background|shape|smil\w+|wav(?:e|ed|ing)"
    r"|(?:on|at|under) (?:the|a) table|table (?:in use|occupied))\b"
)
OUTLINE = re.compile(
    r"(?i)^\W*(?:\w+ ){0,4}(?:summar\w+|recap|outline|overview|sum up|rundown)\b"
    rf"(?: (?:of )?th(?:e|is|at) {_TALK})?(?:.* for (?:some|any)(?:one|body) .*)?"
    r"|\bwhat (?:happened|did i miss)\b"
    r"|\b(?:what|which|list)(?: \w+){0,3} (?:topics|slides|titles)\b"
    rf"|\bwhat (?:is|was) th(?:e|is|at) {_TALK} (?:all )?about\b"
    rf"|\b(?:walk|talk|take|run) me through (?:what \w+ did|what happened|(?:the|this) {_TALK})\b"
)
ASKS: dict[Asks, str] = {  # the first that matches
    "outline": OUTLINE.pattern,
    "order": (
        r"\b(?:first|earlier|later|last)\b.* or | or .* (?:first|later|last)\W*$|\bbefore or after\b"
        r"|^\W*(?:did|does|was|were|is) .*\b(?:come|shown|covered|discussed|mentioned) (?:before|after) "
    ),
    "how long": (
        rf"\bhow long\b.*\b(?:{_SLIDE}\b|shown?\b|up(?: for)?\W*$|visible|displayed|spent on|talk"
        rf"|{_SPEAKER} (?:spend|stay))"
    ),
    "how often": (
        r"\bhow many (?:slides|commands)\b"
        r"|\bhow (?:often|many times)\b.*\b(?:did|was|were|ha[sv]e?|mention\w*|appears?|shown?|comes? up)\b"
    ),
    "when": (
        r"\bwhen\b(?! (?:he|she|they|i|we)\b)|\b(?:what|which) (?:time|point|minute)\b|\btimestamp\b"
        r"|^\W*(?:find|locate|jump|go to)\b|\bwhere\b.*\b(?:appears?|shown?|mention\w*|cover\w*|talk\w*)\b"
    ),
    "ever": (
        r"^\W*(?:(?:is|are|was|were) there|any)\b|^\W*(?:did|do|does|is|are|was|were|has|have)\b.*\b(?:ever"
        rf"|already|any\w*|mention\w*|cover\w*|discuss\w*|talk\w*|appear\w*|show\w*|see|used?|screen"
        rf"|come up|{_RAN}|{_SAYS})\b"
    ),
}
TARGETS: dict[Target, str] = {
    "presenter": (
        rf"^\W*who(?:'s| is| was)?(?: the {_PRESENTER}| (?:{_PRESENTS})(?: (?:the|this) {_TALK})?)\W*$"
        rf"|\bname of the {_PRESENTER}\b|\b{_PRESENTER}(?:'s name| called)\b"
    ),
    "output": r"\b(?:output|print(?:ed|s)?|result of)\b",
    "command": rf"\b(?:commands?|(?:been|g[eo]t) typed|(?:he|she|they|i|we|was|were) (?:\w+ )?{_RAN})\b",
    "fault": FAULT.pattern,
    "title": r"\b(?:title|head(?:ing|line))\b",
    "slide": rf"\b{_SLIDE}s?\b",
}
RELATION = re.compile(
    r"(?i)\b(?:(?P<later>after|follow(?:ed|s|ing)|(?P<cure>fix(?:ed)?))|before|preced\w+"
    r"|(?P<cause>caused?|led to|triggered))\b"
)
COMPOUND = re.compile(r"\w+(?:-\w+)+")
APPOINTMENT = re.compile(r"(?i)^\W*when(?:'s| is| will) (?:the|our) ((?:next )?\w+)(?: be)?\W*$")
STEP = re.compile(rf"(?i)\b(?:(?P<later>next)|previous) (?={_SLIDE}|one|command)|\b(?P<then>next|then)\W*$")
PLACE = re.compile(
    rf"(?i)\b(?:({'|'.join(PLACES)}|last|final|latest|opening|closing)"
    rf" (?:{_SLIDE}|one|thing|command|error|title|line|output)|slide (?:number )?(\d\d?\d?))\b"
)
PRESENT = re.compile(
    rf"\b(?:now|current\w*|just|this (?:{_SLIDE}|error|command))\b"
    r"|^\W*(?:what(?:'s| is| does)|read|can you read)\b"
)
NUMBER = re.compile(r"\bhow (?!d|is|are|was|were)|\b(?:number|percent\w*|year|date|version)\b")
SHOWING = re.compile(
    r"\b(?:show\w*|appear\w*|display\w*|visible|seen?|up|point|minute|timestamp|find|locate|jump|go to)\b"
)
A_NUMBER = re.compile(rf"(?i)\b(?:\d|(?:{'|'.join(NUMBERS)})\b)")
A_DATE = re.compile(
    r"\b(?:(?:19|20)\d\d|\d+:\d\d|\d+ ?[ap]m|[A-Z][a-z]+days?|Q[1-4]|noon|midnight|tomorrow"
    r"|(?:Jan|Feb)(?:r?uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|(?:Sept?|Oct|Nov|Dec)(?:[eo]m?ber)?)\b"
)
IN_VIEW = re.compile(
    rf"(?i)\b((?:is|was|are|were|has|have) (?:s?he|they|(?:th\w+ )?(?:{_PERSON}))(?: been)?)"
    r" on (?:the )?screen"
)
OF_A_TERMINAL = re.compile(r"\b(?:terminal|console|output|listing)\b")
PRONOUN = re.compile(r"\b(?:he|she|they|i|him|her)\b")
ASKING = re.compile(r"\b(?:what|which|who|where|why|how)\b")
GOING_ON = re.compile(r"^when\W*$|^\W*(?:and|(?:what|how) about)\b|\b(?:it|that)\b")
