"""What a question asks of the words in a video. Whether it is about them at all is decided later."""

import re
from dataclasses import dataclass, replace

import longwatch.engine._transcript.vocabulary as v
from longwatch.engine._transcript.matching import Terms, terms_of
from longwatch.engine._transcript.words import PLACES, words_in

# These name no text. The reader sees no colours.
_IDIOMS = re.compile(
    r"(?i) in total\b| screen time\b"
    r"| (?:red|green|blue|yellow|white|black)(?= (?:text|output|writing|window)\b)"
    r"|(?<=he) spend(?= (?:at|in|by) )"
    r"| in(?:to)? th(?:e|at) (?:black |dark )?window\b"
)
_LARGE_WRITING = re.compile(r"(?i)\b(?:big|large|bold)(?:g?est)? (?:writing|text|letters|words)\b")


@dataclass(frozen=True)
class Request:
    asks: v.Asks
    target: v.Target
    terms: Terms
    place: int | None = None  # among its like: 0 is the first, and -1 the last
    step: int = 0  # 1 for what came after `other`, and -1 for what came before
    other: "Request | None" = None  # with a step, None is what the last answer was about
    is_reading: bool = False  # it names a slide, a command or the like
    is_hearing: bool = False  # it asks what was said
    is_mentioning: bool = False  # either the screen or the subtitles will do
    is_looking: bool = False  # it is about how things look
    names_people: bool = False
    has_pronoun: bool = False
    is_present: bool = False
    goes_on: bool = False  # from the question before
    wants_number: bool = False
    wants_fact: bool = False  # unlike "Thanks" or "Describe the scene"
    wants_date: bool = False  # its "when" may be answered on the screen: "When was the war?"
    wants_reason: bool = False
    sentence: str = ""

    @property
    def wants_figure(self) -> bool:
        """A number that no look could count: "How much was the van?"."""
        return self.wants_number and "how many" not in self.sentence

    @property
    def is_of_a_terminal(self) -> bool:
        return bool(v.OF_A_TERMINAL.search(self.sentence))

    @property
    def wants_text(self) -> bool:
        """Otherwise a time, a count or a yes will do."""
        return self.asks in ("what", "outline") or self.wants_date


def read_request(sentence: str) -> Request:
    """Of a sentence without its words of time."""
    sentence = v.IN_VIEW.sub(r"\1 in view", sentence.replace("\u2019", "'"))
    sentence = re.sub(r"(?i)\bat what second\b", "when", sentence)
    sentence = _LARGE_WRITING.sub("title", _IDIOMS.sub("", sentence))
    whole = sentence.lower()
    asks: v.Asks = next((name for name, pattern in v.ASKS.items() if re.search(pattern, whole)), "what")
    if asks == "order" and (rivals := _rivals(sentence)):
        return rivals
    sentence, step, other = _related(sentence)
    text = sentence.lower()
    wants_number = bool(v.NUMBER.search(text))
    target: v.Target = next((name for name, each in v.TARGETS.items() if re.search(each, text)), "any")
    if target == "presenter":
        return Request("what", target, Terms(), names_people=True)
    if v.HEARING.search(text) or v.NAMED_SPEAKER.search(sentence):
        target, sentence = "speech", v.NAMED_SPEAKER.sub("", sentence)
    elif target == "fault" and wants_number:  # "How many tests failed?"
        target = "any"
    elif target == "command" and v.FAULT.search(text) and not step:  # "Which command failed?"
        sentence, step, other = "", -1, read_request("the error")
    sentence = v.OUTLINE.sub(
        "", v.PLACE.sub("", v.FAULT.sub("", sentence) if target == "fault" else sentence)
    )
    hints = [word for word in words_in(sentence) if word.lower() in v.OF_ASKING]
    is_of_the_video = v.SHOWING.search(whole) or v.MENTIONING.search(whole)
    wants_date = asks == "when" and target == "any" and not is_of_the_video
    shape = v.A_NUMBER if wants_number else v.A_DATE if wants_date else None
    return Request(
        "what" if asks == "order" else asks,
        target,
        terms_of(_sought(sentence), hints, shape),
        _place(text),
        step,
        other,
        is_reading=bool(v.READING.search(whole)),
        is_hearing=target == "speech",
        is_mentioning=bool(v.MENTIONING.search(whole)),
        is_looking=bool(v.LOOKING.search(whole)),
        names_people=bool(v.PEOPLE.search(whole)),
        has_pronoun=bool(v.PRONOUN.search(whole)),
        is_present=bool(v.PRESENT.search(text)),
        goes_on=bool(v.GOING_ON.search(text)),
        wants_number=wants_number,
        wants_fact=bool(v.ASKING.search(whole)),
        wants_reason=whole.startswith("why"),
        wants_date=wants_date,
        sentence=text,
    )


def _related(sentence: str) -> tuple[str, int, Request | None]:
    """What is asked for, and its `step` from an `other`. "Revenue after tax" has neither."""
    if match := v.STEP.search(sentence):
        rest = sentence[: match.start()] + sentence[match.end() :]
        return rest, 1 if match["later"] or match["then"] else -1, None
    if (match := v.RELATION.search(sentence)) and not _sought(sentence[: match.start()]):
        other = read_request(sentence[match.end() :])
        if (match["cause"] or match["cure"]) and other.target != "fault":
            if not re.search(v.TARGETS["command"], sentence.lower()):
                return sentence, 0, None  # "What caused the war?" doesn't ask for the slide before
            other = read_request("the error")
        is_named = other.terms.sought or other.target == "fault" or other.place is not None
        return sentence[: match.start()], 1 if match["later"] else -1, other if is_named else None
    return sentence, 0, None


def _rivals(sentence: str) -> Request | None:
    sentence = re.sub(r"(?i),? or (?:before|after)\W*$", "", sentence)
    joint = "before or after|or" if " or " in sentence.lower() else "before|after"
    if len(parts := re.split(rf"(?i) (?:{joint}) ", sentence)) != 2:
        return None
    one, other = map(read_request, parts)
    if not (one.terms.sought and other.terms.sought):
        return None
    place = -1 if re.search(r"(?i)\b(later|last)\b", sentence) else 0
    return replace(one, asks="order", target="any", place=place, step=0, other=other)


def _sought(sentence: str) -> list[str]:
    """Any word counts in "follow-up", and in "When is the next meeting?"."""
    named = [*v.COMPOUND.findall(sentence), *v.APPOINTMENT.findall(sentence)]
    passed_over = (v.GRAMMAR | v.OF_ASKING) - set(words_in(" ".join(named).lower()))
    return [word for word in words_in(sentence) if word.lower() not in passed_over]


def _place(text: str) -> int | None:
    if not (match := v.PLACE.search(text)):
        return None
    if match[2]:
        return max(0, int(match[2]) - 1)
    return PLACES.index(match[1]) if match[1] in PLACES else 0 if match[1] == "opening" else -1
