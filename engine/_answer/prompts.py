"""A question as it is put to the model about one picture."""

import re
from typing import NamedTuple

from longwatch.engine._wording import INTERJECTION, rewritten

_OF_THE_ASKER = re.compile(r"what (am|was) i (\w+ing)\b(.*)", re.IGNORECASE)
_EXCLAMATION = re.compile(rf"^(?:{INTERJECTION}[ ,!.]+)+(?=\w)", re.IGNORECASE)
_COLOUR = re.compile(
    r"what colou?r (is|are|was|were) ((?:the|his|her|its|their)(?: [\w'-]+){1,3})\W*", re.IGNORECASE
)
_NO_NAME = re.compile(r"\b(and|or|please|now|t?here|again|exactly|\w+ing$)\b")
_NOT_OF_ONE = re.compile(
    r"\b(how many|people|men|women|children|every\w*|any\w*|they|all|both|each|who|left|right|middle"
    r"|behind|front|next|near\w*|other|are|were)\b"
)
_LOOKS = re.compile(
    r"\b(colou?r|wear(ing)?|wore|dressed|look(s|ed)? like|hair|carry(ing)?|hold(ing)?|make|breed|have on)\b"
)
_ON_A_NOTICE = re.compile(
    r"what(?:'s| is| was) (on (?:the|this|that|my) (?:\w+ )?"
    r"(?:sign|label|note|card|page|paper|poster|banner|(?:white|black)board))\b",
    re.IGNORECASE,
)
_OF_WRITING = re.compile(
    r"\b(sa(y|ys|id)|read\w*|writ\w+|spel\w+|text|words?|letters?|numbers?|title|sign|label|screen|slide"
    r"|error|card|note|page|time|\w*board|name|brand|logo|price|plate|clock|app|tab|monitor|terminal"
    r"|warning|message)\b|\d|[\"“]"
)
_YES_OR_NO = re.compile(r"(?!.*\b(what|which|where|how|why)\b)\W*(\w+,? )?(is|are|does|do|ha[sd]|have|can)\b")
_ONE_THING = re.compile(r"(?!.*\b(and|see|happen\w*|going on|describe)\b).*\b(what|which|where)")
_A_CHOICE = re.compile(r"(?:is|are) (?!there|any)[^,]+ or (?!not\b)(?:an? )?\w+(?: \w+)?\W*")
_AS_OF_A_PICTURE = (
    (r"^.*?\b(?:if|whether) ((?:the |an? )?\w+) (is|are|was|were|am)\b", r"\2 \1"),
    (r"\b(?:am|was) i\b", "is the person"),
    (r"\b(?:do|did) i\b", "does the person"),
    (r"\bmy\b", "the"),
    (r"\bwas\b", "is"),
    (r"\bwere\b", "are"),
    (r"^did\b", "does"),
    (r" (?:(?:still|already)(?= \w)|(?:right )?now|at the moment)\b", ""),
)


class Prompt(NamedTuple):
    question: str
    beginning: str = ""  # of the model's answer, which then can't be that it doesn't know
    shown: str = ""  # that beginning, as the asker reads it


def prompt_for(question: str) -> Prompt:
    question = _EXCLAMATION.sub("", question)  # to which the model says that it is sorry, or an AI
    question = re.sub(r"^[Ww]hereabouts", "Where", question)  # or it says no
    if found := _OF_THE_ASKER.fullmatch(question.strip()):  # or the model would tell a story about itself
        verb, act, rest = found[1].lower(), found[2].lower(), re.sub(r"\bmy\b", "their", found[3])
        act_told = "" if act == "doing" else f" {act}"
        shown = f"You {'are' if verb == 'am' else 'were'}{act_told}"
        return Prompt(f"What is the person {act}{rest}", f"The person is{act_told}", shown)
    if (found := _COLOUR.fullmatch(question.strip())) and not _NO_NAME.search(found[2]):
        beginning = f"{found[2][0].upper()}{found[2][1:]} {found[1].lower()}"
        return Prompt(question, beginning, beginning)
    return Prompt(question)


def is_about_looks(question: str) -> bool:
    """Of one subject. Then its surroundings don't matter, and it can be enlarged."""
    return bool(_LOOKS.search(question.lower())) and not _NOT_OF_ONE.search(question.lower())


def for_the_referee(question: str) -> str | None:
    """In the present and the third person. None if it takes reading."""
    return None if is_of_writing(question) else rewritten(question.lower(), _AS_OF_A_PICTURE)


def is_of_writing(text: str) -> bool:
    return bool(_OF_WRITING.search(text.lower()) or re.search(r"\b[A-Z]{3}", text))


def asks_for_yes_or_no(question: str) -> bool:
    return bool(_YES_OR_NO.match(question))


def asks_for_one_thing(question: str) -> bool:
    return bool(_ONE_THING.match(question.lower())) or offers_a_choice(question)


def offers_a_choice(question: str) -> bool:
    return bool(_A_CHOICE.fullmatch(question.lower()))


def about_writing(question: str) -> str:
    """Asked what is on a sign, the model often tells its colours and not its words."""
    return _ON_A_NOTICE.sub(r"What is written \1", question)
