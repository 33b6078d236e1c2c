"""Left and right, near and far, as questions speak of them."""

import re
from typing import Literal

import longwatch.engine._wording.words as w

_GOING = (
    r"\b(?:(?:turn|walk|head)(?:s|ed|ing)?|(?:mov|com|driv|rid)(?:e|es|ed|ing)|go|goes|going|went|came|drove"
    r"|rode|r[au]n|running|get(?:ting)?(?= (?:any )?(?:closer|nearer))) (?:off |out )?"
)
_DIRECTIONS = {
    "left": r"(?:to the |towards? the )?left(?=\W*$| or| at| after)",
    "right": r"(?:to the |towards? the )?right(?=\W*$| or)",
    "nearer": "(?:any )?(?:closer|nearer)(?! to)|towards? (?:the camera|me|us)",
    "farther": "away from (?:the camera|me|us)|further away",
}
_ELSEWHERE = re.compile(
    r"(?:switch|chang)\w* (?:perch|seat|chair|place|spot|side|lane|position)\w*$"
    r"|(?:mov|fl(?:y|ew|own|ies)|hop|jump|go|went|walk)\w* (?:(?:over|across|back) )*(?:on)?to "
    r"(?:the (?:other|opposite)|another|a different|a new) "
    r"(?:perch|branch|seat|chair|place|spot|side|end|corner|lane|position)\b"
    r"|(?:(?:get|got|be|been) )?moved?(?: (?:about|around))?(?: from (?:where|its)\b.*)?$"
    r"|(?:leav\w+|left) its (?:bed|basket|perch|nest|spot|place)$"
)
_PICTURE = r"(?: of the (?:picture|frame|image|screen|shot|view|video))?"
_OF_A_PLACE = rf"(?: of the (?:picture|image|screen|shot|view|video|stage|table|cage|pen|tank|{w.PLACE}))?"
_AS_THE_END = rf"(?: side)?{_OF_A_PLACE}(?: now)?\W*$"
_SIDE = re.compile(
    rf"\b(?:which|what) (?:side|half){_OF_A_PLACE} (?:is|was|are|were)\b"
    r"|\bwhere in the (?:picture|frame|shot)\b"
    rf"|\b(?:is|was|are|were)\b.* (?:left or (?:on )?(?:the )?right|right or (?:the )?left){_AS_THE_END}"
    rf"|^(?:is|was) (?:he|she|it|the [\w -]+?) (?:still )?on the (?:left|right){_AS_THE_END}"
)
_AFTER_A_SIDE = w.AUXILIARIES | w.VERBS | w.STATES | w.COLOURS | w.word_set("a an got in on now still asleep")
_PICKED = re.compile(
    rf"\b((?:the|that)(?: [\w-]+){{1,3}}?) (?:on|at) the (?:far |front )?(left|right)(?: side)?{_PICTURE}"
    rf"(?=\W*$|,| (?:\w+(?:ing|ed)|{'|'.join(sorted(_AFTER_A_SIDE))})\b)"  # and not "the right shelf"
)
_OF_ITS_OWN = re.compile(
    r"\b(facing|looking|pointing|leaning|turned|lying|sleeping|hands?|up|down|his|her|their|its|hit)\b"
)
_THE_LENS = r"(?:the|my|your|our) (?:camera|lens|webcam)\b"
_COMING_CLOSE = re.compile(
    r"\b(?:(?:clos|near)(?:e|er|est)?(?: up)?(?: to)?|right (?:to|at|in|into|on)|up (?:to|at|in)|against"
    rf"|approach\w*) {_THE_LENS}|\b(?:up|that|so|really|super|very) close(?=\W*$| for)"
    r"|\b(?:fill|block|cover)\w* (?:up )?(?:most of )?the (?:whole |entire )?(?:frame|lens|picture|shot)\b"
)
_BACKING_OFF = re.compile(
    rf"\b(?<!lean )(?<!leaned )(?:back|pull)(?:s|ed)? (?:off|away|back)(?=\W*$| again| from {_THE_LENS})"
)
_OF_SOMETHING_ELSE = re.compile(r"\b(?:h[eo]ld|show|br(?:ing|ought)|put (?!its)|[oi]n the \w+ (?:near|clos))")
_WHOLE = (
    r"(?: of th(?:e|at|is) (?!night|day|morning|afternoon|evening|video|clip|recording)(?:\w+ ){0,2}\w+)?"
)
_ENDING = r"(?=\W*$| (?:at|now|right now|yet|when|before|after)\b)"  # and not "on the left shelf"
_BY_A_THING = re.compile(r"\b(?:near|by|at|beside) the \w+ on the (?:left|right)\b")
_PARTS = {
    "in the middle": rf"in(?:to)? the (?:middle|cent(?:re|er)){_WHOLE}{_ENDING}",
    "in the foreground": r"in the (?:front row|foreground)\b",
    "in the background": r"in the (?:back row|background)\b",
    **{
        f"on the {side}": rf"(?:on|at|in|reach\w*|g[eo]ts? to) the (?:far )?{side}"
        rf"(?:[- ]hand)?(?: side| edge| half| aisle)?{_WHOLE}{_ENDING}"
        for side in ("left", "right")
    },
}


def is_of_a_side(text: str) -> bool:
    """Of the picture, that a question's subject is on."""
    return bool(_SIDE.search(text)) and not (_OF_ITS_OWN.search(text) or direction_in(text))


def direction_in(text: str) -> str | None:
    """That a question asks whether something went in, as "Did the car turn left?" does."""
    return next(
        (name for name, words in _DIRECTIONS.items() if re.search(rf"{_GOING}(?:{words})\b", text)), None
    )


def is_of_changing_place(act: str) -> bool:
    return bool(_ELSEWHERE.match(act))


def part_in(said: str) -> str | None:
    """Of the picture, that someone is said to be in."""
    if _BY_A_THING.search(said):  # which is what is on the left
        return None
    return next((part for part, words in _PARTS.items() if re.search(rf"\b{words}", said)), None)


def closeness_in(said: str, doer: str) -> Literal["come", "leave", ""]:
    """To the camera, of what is alive. A thing is held up to it, which one picture shows."""
    if (doer and not w.is_alive(doer)) or _OF_SOMETHING_ELSE.search(said):
        return ""
    if _BACKING_OFF.search(said) and (re.search(_THE_LENS, said) or (doer and not w.is_someone(doer))):
        return "leave"
    return "come" if _COMING_CLOSE.search(said) else ""


def without_its_side(text: str) -> tuple[str, str] | None:
    """Of "what is the man on the left holding": "what is the man holding", and "left"."""
    text = re.sub(r"^(who (?:is|was))(?: that)? (?=on|at)", r"\1 that person ", text)
    text = re.sub(
        r"\bthe one (?=on the (?:left|right) (?:\w+ )?(?:wear|got on|have on|hold))", "the person ", text
    )
    if len(found := list(_PICKED.finditer(text))) != 1 or is_of_a_side(text) or direction_in(text):
        return None
    return _PICKED.sub(r"\1", text), found[0][2]
