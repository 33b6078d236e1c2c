"""A message as its asking sentence and its multiple-choice options."""

import re
from typing import NamedTuple

import longwatch.engine._wording.words as w
from longwatch.engine._wording.spelling import respelt
from longwatch.engine._wording.statements import as_a_question

MAX_CHARACTERS = 300  # a longer sentence asks for more than a search can give
MAX_MESSAGE_CHARACTERS = 2000

_RIDER = re.compile(r"(?i)(and )?if (so|yes)\b")  # a yes comes with its times anyway
_REQUEST = re.compile(r"(?i)(please )?tell me (what (the|he|she)|who|when|how (many|long)) \w+ \w")
_COURTESY = re.compile(
    r"(?i)\W*(((can|could|would|will) you )?(please )?(check|confirm|tell me)|thanks?( you)?|please"
    r"|(keep it|be) (short|brief|quick))\W*$"
)
_ASKING = rf"(?!(?:what|how) about)(?:{'|'.join(w.QUESTION_WORDS | w.AUXILIARIES)})\b"
_GOING_ON = "and|so|but|also|well|sorry|(?:al)?right|cool|great|thanks|hang on"
# "So, ..." and "I'm off at 5, ..." are no part of what is asked.
_LEAD_IN = re.compile(
    rf"^\W*(?:(?:{w.INTERJECTION}|(?:{_GOING_ON})\b)\W*)*"
    rf"(?:(?:i|we|s?he is|my [\w ]+ (?:is|was|has)|before i|just so|out of|quick) [^,?:]*[,:] )?"
    rf"(?={_ASKING}(?! (?:it|he|she|they|you|there)\W*$))"  # but "..., is it?" asks of the lead-in
)
# Nor is what people add in passing.
_ASIDE = re.compile(
    r"(?<=\w)(?:,? (?:lol|lmao|haha\w*|btw|tho|for the (?:record|log|report)|by any chance|by the way"
    r"|real quick)"
    r"|, (?:bless \w+|(?:do|would) you (?:know|think|reckon|say)|c(?:an|ould) you (?:tell me|say)"
    r"|if you (?:can|know|would)|that you have seen|out of (?:interest|curiosity)|dear))+(?=\W*$)"
)
_WINDING = re.compile(
    r"(?i)\b(?<!came )(?<!got )(?<!was )(?:go|back|jump|skip|rewind|look|check|pause|stop|ahead)(?: to| at)? "
    r"(\d+:\d\d(?::\d\d)?)[a-z ]*\.\s*$"
)
# Of a follow-up.
OPENER = re.compile(r"^(?:(?:and|or|so|ok|okay|but|what about|how about|no|i meant?|,),? )*")
_OPTION = re.compile(r"^ *\(?([A-Z])[.)] *(.*\S)", re.MULTILINE)


class Sentence(NamedTuple):
    text: str  # in lower case, and respelt
    original: str  # as it stands in the message
    options: dict[str, str]  # by letter
    context: str  # what the message says before it, on which the question may rest


def asking_sentence(message: str) -> Sentence | None:
    """None if the message asks at great length."""
    if len(message) > MAX_MESSAGE_CHARACTERS:
        return None
    matches = list(_OPTION.finditer(message))
    is_choice = len(matches) > 1 and [match[1] for match in matches[:2]] == ["A", "B"]
    options = {match[1]: match[2] for match in matches} if is_choice else {}
    head = message[: matches[0].start()] if is_choice else message
    lines = [line for line in head.splitlines() if re.search(r"\w", line) and not line.rstrip().endswith(":")]
    lines = [line for line in lines if "?" in line] or lines[-1:]
    sentences = re.split(r"(?<![ap]\.m\.)(?<=[.!?])\s+", lines[-1].strip()) if lines else [head]
    asking = [each for each in sentences if ("?" in each and not _RIDER.match(each)) or _REQUEST.match(each)]
    asking = asking or sentences[-1:]
    if len(asking[-1]) > MAX_CHARACTERS:
        return None
    last = asking[-1]
    if _COURTESY.match(last) and (at := sentences.index(last)):  # "Someone came. Can you check?"
        last = sentences[at - 1][:MAX_CHARACTERS]
    before = " ".join(sentences[: sentences.index(last)])
    lead = f"at {wound[1]} " if (wound := _WINDING.search(before)) else ""
    text = as_a_question(_ASIDE.sub("", _LEAD_IN.sub("", respelt(last.lower()))))
    return Sentence(lead + text, last, options, before)


def asks_on_its_own(sentence: str) -> bool:
    asked = re.sub(r"^for ", "", _LEAD_IN.sub("", respelt(sentence.lower())))
    return bool(re.match(_ASKING, asked)) and not _COURTESY.match(sentence)


def words_of(text: str) -> list[str]:
    return re.findall(r"\w(?:[\w'-]*\w)?|,", text)
