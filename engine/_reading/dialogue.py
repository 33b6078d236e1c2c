"""A question as tokens: checked, and given as much of its history as fits."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from longwatch.engine._backbones import Backbone
from longwatch.engine._base import SCOPES, Exchange, InputError, check_choice, check_count, checked_period

MAX_CHARACTERS = 65_536  # checked before tokenising
MAX_HISTORY_TURNS = 32
MAX_INSTRUCTION_TOKENS = 256  # they are read again for each question, ahead of its first token
MAX_KEPT_SENTENCES = 3  # of longer instructions
SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
HOW_TO_ANSWER = re.compile(
    r"((always|please|only|you (must|should)) )*"
    r"((answer|reply|respond) (only )?(in|with|using|\w+ly)|be (very )?(brief|concise)"
    r"|keep (your )?(answers|replies|responses))\b",
    re.IGNORECASE,
)
FORMAT_TOKENS = 2  # a backbone's `after_video` adds at most this many


@dataclass(frozen=True)
class Question:
    text: str
    max_tokens: int
    history: Sequence[Exchange]
    prefill: str
    remember: bool
    scope: str = "auto"
    since: float | None = None
    until: float | None = None
    instructions: str = ""  # a system prompt: the model reads it, but it has no say in what is asked

    def __post_init__(self) -> None:
        check_text("the question", self.text)
        check_count("max_tokens", self.max_tokens)
        check_choice("scope", self.scope, SCOPES)
        checked_period(self.since, self.until)
        if self.prefill != "":
            check_text("prefill", self.prefill)
        if not isinstance(self.instructions, str):
            raise InputError(f"instructions must be text, not {type(self.instructions).__name__}")
        for turn in self.history:
            is_pair = isinstance(turn, tuple | list) and len(turn) == 2
            if not is_pair or not all(isinstance(part, str) for part in turn):
                raise InputError("history must be a list of (question, answer) pairs of text")

    @property
    def says_how_to_answer(self) -> bool:
        return bool(self._rules())

    def _rules(self) -> list[str]:
        sentences = SENTENCE_END.split(self.instructions.strip()[:MAX_CHARACTERS])
        return [
            *dict.fromkeys(filter(HOW_TO_ANSWER.match, (each.strip().lstrip("-* ") for each in sentences)))
        ]

    def instructed(self, backbone: Backbone, asked: str, room: int = MAX_INSTRUCTION_TOKENS) -> str:
        """`asked`, after the instructions. Of long ones, only the sentences that say how to answer are kept.

        Given a front end's pages about itself, or just their start, a small model talks about those.
        """
        text, room = self.instructions.strip()[:MAX_CHARACTERS], min(room, MAX_INSTRUCTION_TOKENS)
        if len(backbone.text.plain(f"{text}\n")) > room:
            text = ""
            for sentence in self._rules()[:MAX_KEPT_SENTENCES]:
                longer = f"{text} {sentence}".strip()
                text = longer if len(backbone.text.plain(f"{longer}\n")) <= room else text
        return f"{text}\n{asked}" if text else asked


def check_text(name: str, text: object, longest: int = MAX_CHARACTERS) -> None:
    if not isinstance(text, str):
        raise InputError(f"{name} must be text, not {type(text).__name__}")
    if not text.strip():
        raise InputError(f"{name} is empty")
    if len(text) > longest:
        raise InputError(f"{name} is too long: {len(text)} characters")


def turn_tokens(backbone: Backbone, asked: str, answer: str, is_first: bool) -> list[int]:
    chat = backbone.chat
    template = (chat.first_question if is_first else chat.later_question) + (chat.answer if answer else "")
    return backbone.text.markup(template, question=asked, answer=answer)


def fit_dialogue(backbone: Backbone, question: Question, room: int) -> tuple[list[int], int]:
    """The tokens that follow the video, and how many the answer may have, in `room` positions."""
    turn = functools.partial(turn_tokens, backbone)
    room -= FORMAT_TOKENS
    alone = turn(question.text, question.prefill, is_first=True)
    longest = room * 3 // 4
    if len(alone) > longest:
        raise InputError(f"the question is too long: {len(alone)} tokens, where {longest} fit")
    history_room = room - min(question.max_tokens, room // 4)
    text = question.instructed(backbone, question.text, max(0, longest - len(alone) - 1))
    fitted, later = (turn(text, question.prefill, is_first=is_first) for is_first in (True, False))
    for asked, answer in reversed(question.history[-MAX_HISTORY_TURNS:]):
        if len(asked) + len(answer) > MAX_CHARACTERS:
            break
        longer = turn(asked, answer, is_first=True) + later
        if len(longer) > history_room:
            break
        fitted, later = longer, turn(asked, answer, is_first=False) + later
    return fitted, min(question.max_tokens, room - len(fitted))
