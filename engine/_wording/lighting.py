"""Darkness, a covered lens and a camera that was off, however they are put, as things that come and go."""

import re

from longwatch.engine._wording.words import Rewrite

_BE, _BECOME = r"(?:is|was|has|had)", r"(?:go(?:es|ne)?|went|gets?|got(?:ten)?|turn(?:s|ed)?|bec[oa]mes?)"
_WHEN = r"(?:(?:ever|still|been|last|first) )*"
_WHOLLY = r"(?:(?:all|already|completely|totally|pitch|too|very) )?"
_CAMERA = r"(?:the|my|your|this) (?:camera|webcam|cam)"
_PICTURE = rf"(?:everything|(?:the|my) (?:picture|image|view|video|feed)|{_CAMERA})"
_ROOM = r"(?:the|my) (?:(?:living )?\w*room|office|hall\w*|shop|house|kitchen|corridor|garage|\w*yard|street)"
_LENS = rf"(?:{_CAMERA}(?:'s)?(?: lens| view)?|(?:the|your) (?:lens|view))"
_FEED = rf"(?:{_CAMERA}|the (?:feed|stream|connection))"
_IT = r"it(?!(?<=^was it) dark\W*$)"  # a bare "Was it dark?" may be of a coat
_DARK = r"dark(?: outside| inside| out(?: there)?| in (?:t?here|the \w+))?"
_OF_TIME = r"at|now|yet|again|since|between|before|after|during|in(?! colou?r)|for|last|this|today|all|when"
_END = rf"(?=\W*$|,| (?:{_OF_TIME})\b)"
_COVERED = r"(?:covered|blocked|obscured|obstructed)(?: up| over)?"
_ALERT = r"(?:(?:[\w']+ ){0,3}(?:when|if|whenever) )?"

# Whole conditions of a watch.
OF_A_COVERED_LENS = re.compile(
    rf"{_ALERT}(?:(?:some|any)(?:one|body|thing) (?:covers|blocks|(?:is )?(?:cover|block)ing)(?: up)? {_LENS}"
    rf"|{_LENS} (?:is |gets )?{_COVERED})\W*"
)
OF_DARKNESS = re.compile(
    rf"{_ALERT}(?:{_PICTURE} (?:is|{_BECOME}) {_WHOLLY}black|{_ROOM} is {_WHOLLY}dark)\W*"
)


def _as_a_thing(whose: str, state: str, thing: str) -> tuple[Rewrite, ...]:
    state = rf"{_WHOLLY}(?:{state}){_END}"
    return (
        (rf"\b({_BE}) {whose} ({_WHEN}){state}", rf"\1 {thing} \2there"),
        (rf"\b{whose} ({_BE}) ({_WHEN}){state}", rf"{thing} \1 \2there"),
        (rf"\b(?:did|has) {whose} ({_WHEN}){_BECOME} {state}", rf"did {thing} \1appear"),
        (rf"\b{whose} {_BECOME} {state}", f"{thing} appeared"),
    )


LIGHTING: tuple[Rewrite, ...] = (
    *_as_a_thing(_IT, _DARK, "the blackout"),
    *_as_a_thing(_ROOM, _DARK, "the blackout"),
    *_as_a_thing(_PICTURE, f"{_DARK}|black", "the blackout"),
    (r"\bpower (?:cut|outage|failure)\b", "blackout"),
    (rf"\bdid it ({_WHEN}){_BECOME} (?:light|bright)(?: outside| again)?{_END}", r"did the lights \1come on"),
    (r"\b(while|whilst) the lights? (?:was|were) (?:off|out)(?=\W*$)", r"\1 the blackout was there"),
    (r"^((?:and )?when did) they (?=come back on\W*$)", r"\1 the lights "),
    (r"\b(come|came|go|went|turn(?:ed)?) back on(?=\W*$)", r"\1 on"),
    *_as_a_thing(_LENS, _COVERED, "the covered lens"),
    (rf"\b(?:did|has) (?:any|some)(?:one|body|thing) ({_WHEN})(?:cover|block)(?:ed)?(?: up)? {_LENS}{_END}",
     r"did the covered lens \1appear"),
    *_as_a_thing(_FEED, "off|offline|down|disconnected", "the outage"),
    (rf"^when did {_FEED} come (?:back(?: online)?|on)(?=\W*$)", "how long was the outage there"),
    (r"^(?:was|has) there (?:been )?an(?:y)? outage\b", "was the outage ever there"),
    (r"^who (?:turned|switched|put) (?:(on|off) the lights?|the lights? (on|off))(?=\W*$)",
     r"who was there when the lights went \1\2"),
)  # fmt: skip
