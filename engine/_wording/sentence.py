"""A message as its asking sentence, in plain lower-case words, and its multiple-choice options."""

import re
from typing import NamedTuple

MAX_CHARACTERS = 300  # a longer sentence asks for more than a search can give
MAX_MESSAGE_CHARACTERS = 2000

_OPTION = re.compile(r"^ *\(?([A-Z])[.)] *(.*\S)", re.MULTILINE)
_VIDEO = r"(the|this) (whole |entire )?(video( clip)?|clip|footage|recording|stream|feed)"
_AWAY = r"(out|away|gone|asleep|at \w+)"
_NAMED_THE_VIDEO = "\0"
_SPELLINGS = (
    (r"\u2019", "'"),
    (r"\b(what|who|there|it|anyone|anybody|someone)'?s (been|happened|come|gone)\b", r"\1 has \2"),
    (r"\b(what|where|who|when|how|there)'?s\b", r"\1 is"),
    (r"\b(it|he|she|that)'s\b", r"\1 is"),
    (r"\b(is|was|were|did|has|have|are)n'?t\b", r"\1"),
    (r"'ve\b", " have"),
    (r"\bu\b", "you"),
    (r"\b(pls|plz|please|for me|thanks|thank you|by the way|by any chance)\b", ""),
    (rf"\b(in|of|from|on|during|throughout) {_VIDEO}\b", _NAMED_THE_VIDEO),
    (rf"\b(while|whilst|when|since) (i|we) (was|were|have been|left)( {_AWAY})?(?=\W*$)", "so far"),
    (r"\b(at any (point|time|stage)|at all|at some point|(up )?(until|till|to) now)\b", "ever"),
    (r"\b(right now|at (the|this) (moment|minute)(?! \w)|at present|atm|currently|presently)\b", "now"),
    (r",? right\?", "?"),
)
_LEAD_IN = re.compile(
    r"""^\W*(and|so|but|also|ok(ay)?|hey|hi|hello|well|then|sorry|(quick\ )?question
    | now(?=,|\ tell|\ describe) | (what|how)\ about | any\ idea | remind\ me | let\ me\ know
    | (can|could|would|will)\ you(?!\ (see|spot|hear)\b(?!\ if|\ whether))(\ kindly)?
    | (can|could|may)\ (i|we)\ (have|get) | do\ you\ (know|remember|recall)
    | i('d|\ would)\ (like|love)(\ to\ know)? | i\ (want|need)(\ to\ know)? | i\ wonder
    | i('m|\ am|\ was)\ (just\ )?(wondering|curious) | (tell|show|give)\ (me|us)(?!\ about)
    | (work|figure|find)\ out | check | confirm | see(?=\ if|\ whether))\b\W*""",
    re.VERBOSE,
)


class Sentence(NamedTuple):
    text: str  # plain
    original: str  # as it stands in the message
    options: dict[str, str]  # by letter
    has_context: bool  # the message says more, on which the question may rest
    names_the_video: bool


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
    asking = [each for each in sentences if "?" in each] or sentences[-1:]
    if len(asking[-1]) > MAX_CHARACTERS:
        return None
    text = asking[-1].lower()
    for pattern, plain in _SPELLINGS:
        text = re.sub(pattern, plain, text)
    names_the_video, text = _NAMED_THE_VIDEO in text, " ".join(text.replace(_NAMED_THE_VIDEO, "").split())
    while match := _LEAD_IN.match(text):
        text = text[match.end() :]
    return Sentence(text, asking[-1], options, sentences.index(asking[-1]) > 0, names_the_video)


def words_of(text: str) -> list[str]:
    return re.findall(r"\w(?:[\w'-]*\w)?|,", text)
