"""The many ways to put a question, brought down to the few that the rules know."""

import re

_VIDEO = r"(the|this) (whole |entire )?(video( clip)?|clip|footage|recording|stream|feed)"
NAMES_THE_VIDEO = re.compile(rf"\b(in|of|from|on|during|throughout) {_VIDEO}\b")
_ASKS = r"(?:what|which|who|when|where|how)\b"
_AUXILIARY = r"(?:is|are|was|were|did|do|does|has|have)"
_EMBEDDED = rf"(?:{_ASKS}|if\b|whether\b)"
_CHATTY = r"\b(?:i|you|me|idea|check|look|know|question)\b"
_SEE = r"(?:see|seen|saw|notice|noticed|spot|spotted|catch|caught|record|recorded|picked up|captured)"

_SPELLINGS = (
    (r"\u2019", "'"),
    (r"\b(what|who|there|it|anyone|anybody|someone)'?s (been|happened|come|gone)\b", r"\1 has \2"),
    (r"\b(what|where|who|when|how|there)'?s\b", r"\1 is"),
    (r"\b(what|where|who|when|how)'d\b", r"\1 did"),
    (r"\bhow long'?s\b", "how long has"),
    (r"\b(it|he|she|that)'s\b", r"\1 is"),
    (rf"\b({_AUXILIARY})n'?t\b", r"\1"),
    (r"'ve\b", " have"),
    (r"\bu\b", "you"),
    (r"(\bno\.|#) of\b", "number of"),
)
_COURTESIES = (
    (r"\b(pls|plz|please|kindly|for me|thanks|thank you|by the way|by any chance|happen to|exactly)\b", ""),
    (rf"(?:,? (?:right|then)|, {_AUXILIARY} (?:you|he|she|it|they|there))\?", "?"),
    # "Would you be able to say when ...", "I can't remember if ...".
    (rf"^(?!{_ASKS}|{_AUXILIARY} (?!you))(?=[^?]*?{_CHATTY}.* {_EMBEDDED})"
     rf"(?:(?!{_ASKS}|\d| the ).)*? (?={_EMBEDDED})", ""),
    (r"^\W*(?:(?:and|so|but|also|ok(?:ay)?|hey|hi|hello|well|then|sorry|question|just)\b\W*)+", ""),
    (rf"^i(?:'m| am)? [^,?]*, (?={_AUXILIARY} )", ""),
    (r"^now\b,? (?=tell|describe|show|give|summar|the last)|^(?:what|how) about\b", ""),
    (r"^(?:can|could|would|will) you(?: mind| be able to)?\b(?! (?:see|spot|hear)\b)", ""),
    (r"^(?:can|could|may) (?:i|we) (?:have|get)\b|^i(?:'d like| would like| want| need)\b", ""),
    (r"^\s*(?:(?:tell|show|give) (?:me|us)(?! about)|let me know|remind me|check|confirm)\b", ""),
    (rf"^\s*(?:about|around|roughly|approximately) (?={_ASKS})", ""),
)  # fmt: skip
_PARAPHRASES = (
    (r"\b(?:while|whilst|when|since) (?:i|we) (?:was|were|have been|left|went|slept)\b[\w ]{0,16}", "so far"),
    (r"\b(?:at any (?:point|time|stage)|at all|at some point|(?:up )?(?:until|till|to) now)\b", "ever"),
    (r"\b(?:right now|at (?:the|this) (?:moment|minute)(?! \w)|at present|atm|currently|presently)\b", "now"),
    (r"^(?:the )?current (?:view|picture|scene|status)\b", "what do you see now"),
    (r"^\s*(?:is there )?any (?:footage|sightings?|video|signs?) of\b", "did you see"),
    (rf"\b(?:has|did) the camera {_SEE}\b", "did you see"),
    (r"^(?:(?:have (?:we|you|i) )?got|do (?:we|you|i) have)(?= an?\b| any| some)", "is there"),
    (r"\bdid you have(?= an?\b| any| some)", "was there"),
    (r"^(?:spot|see|notice|catch)(?= an?\b| any)", "did you see"),
    (r"^(is|was) (?:the|my|it) ?\w* occupied\b", r"\1 anyone there"),
    (r"^(how many [\w ]+) (?:can|do) you see\b", r"\1 are there"),
    (r"\b(?:the two|both|the pair) of them\b", "they"),
    (r"\bthe (?:very (?=first|last))", "the "),
    (r"(?<=[a-z])(?<!was)(?<!is) dressed(?: all)? in\b", " in"),
    (r"\bwho came and went\b|\bthe activity\b", "events"),
    (r"\bthe most recent\b", "the last"),
    (r"\b(?:in all|in total|altogether)\b", "so far"),
    (r"^(?:(?:did|have) (?:we|i) (?:get|have|had)|you did see|no(?= \w+s\b))\b", "were there"),
    (rf"\b(?:did |have )?you (first|last) {_SEE} ([\w' -]+)", r"was \2 \1 seen"),
    (r"^(?:the )?(?:most recent|latest|last) sighting of ([\w' -]+)", r"when was \1 last seen"),
    (r"^(?:the )?(?:first|earliest) (?:sighting|appearance) of ([\w' -]+)", r"when did \1 first appear"),
    (r"^(?:(?:what (?:is|was) )?the )?(?:time|arrival)(?: time)? of\b|^how (?:early|late)\b", "when was"),
    (r"^where(?= (?:does|did) .* (?:appear|show up))", "when"),
    (
        r"^(?:total )?time spent by\b|^(?:what (?:is|was) )?(?:the )?length of(?=.* (?:visit|stay))",
        "how long was",
    ),
    (rf"^{_AUXILIARY} ([\w' ]+) (?:stay|here|there|for) long\b", r"how long was \1 there"),
    (r"^count (?=how)|^(?:what (?:is|was) )(?=the (?:total )?(?:number|count) of)", ""),
    (r"^add up\b", "count"),
    (r"^how (?:was|were) ([\w' ]+) dressed\b", r"what was \1 wearing"),
    (r"^(?:a )?description of\b", "describe"),
    (r"^(colou?r|make|breed) of\b", r"what was the \1 of"),
    (r"\bwhat sequence\b", "what order"),
    (r"\b(?:ahead of|prior to)\b", "before"),
    (r"\bbefore(?=\W*$)", "earlier"),
    (r"\b(?:that|the) same\b", "that"),
    # The subject, or the thing that it came after, may be put first.
    (rf"^((?:after|before) [\w' -]+), ({_ASKS}[^?]*)", r"\2 \1"),
    (rf"^((?:the|that|my) [\w' -]+), ({_ASKS}[^?]*?)\b(?:it|he|she|they)\b", r"\2\1"),
    (rf"^((?:the|that|my) [\w' -]+), ({_ASKS}[^?]*?)\b(?:its|his|her|their) ([\w ]+)", r"\2the \3 of \1"),
)


def plain(sentence: str) -> str:
    text = NAMES_THE_VIDEO.sub("", sentence.lower())
    for pattern, replacement in (*_SPELLINGS, *_COURTESIES, *_PARAPHRASES):
        text = " ".join(re.sub(pattern, replacement, text).split())
    return text
