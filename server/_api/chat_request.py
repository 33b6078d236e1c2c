"""OpenAI's chat request, read as one question with its history."""

import re
import sys
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from longwatch.engine import InputError
from longwatch.engine._base import SCOPES, Exchange, check_choice
from longwatch.server._api.json_body import JsonBody
from longwatch.server._backends import Question
from longwatch.server._base import limits

NO_LIMIT = -1  # as llama.cpp's clients spell it
# Most clients open with this, and a small model then apologises for being an AI where it would have answered.
PERSONA = re.compile(r"\A\s*You are [^.\n]{0,60}\b(assistant|AI|language model)\b[^.\n]{0,60}(\.\s+|\.?\s*$)")


class _Part(JsonBody):
    type: str = "text"
    text: str | None = None


class _Message(JsonBody):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part | str] | None = None
    tool_calls: list[object] | None = None
    function_call: object = None

    @property
    def parts(self) -> list[str | None]:
        """None for one that is not text."""
        parts = self.content if isinstance(self.content, list) else [self.content or ""]
        return [part if isinstance(part, str) else part.text for part in parts]

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.parts))

    @property
    def is_dialogue(self) -> bool:
        """Not a system prompt, nor another model's dealings with its tools."""
        return self.role in ("user", "assistant") and not (self.tool_calls or self.function_call)


class _StreamOptions(JsonBody):
    include_usage: bool | None = None


class _Scoping(JsonBody):
    model_config = ConfigDict(extra="forbid")  # a misspelt bound would quietly widen the search

    scope: str | None = Field(default=None, description=f"One of {', '.join(SCOPES)}.")
    since: float | None = None
    until: float | None = None


class ChatRequest(JsonBody):
    """Fields not named here, such as `temperature` and `tools`, are ignored: clients send them unasked."""

    model: str = Field(description="A stream's name.")
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: int | None = Field(None, ge=NO_LIMIT)
    max_completion_tokens: int | None = Field(None, ge=NO_LIMIT)
    stop: Annotated[list[str], Field(max_length=limits.MAX_STOPS)] | str | None = None
    longwatch: _Scoping | None = None
    # Ignoring one of these would give a reply that the client can't use.
    n: int | None = Field(None, description="Refused unless it is 1.")
    tool_choice: str | dict[str, object] | None = Field(None, description="Refused if it requires a call.")
    function_call: str | dict[str, object] | None = Field(None, description="As `tool_choice`.")
    response_format: dict[str, object] | None = Field(None, description="Refused unless it is text.")

    def question(self) -> Question:
        self._refuse_unsupported()
        text, history = _read_dialogue([message for message in self.messages if message.is_dialogue])
        max_tokens = self.max_completion_tokens or self.max_tokens or Question.max_tokens
        system = (each.text for each in self.messages if each.role in ("system", "developer"))
        question = Question(
            text,
            history,
            sys.maxsize if max_tokens == NO_LIMIT else max_tokens,
            instructions=PERSONA.sub("", "\n".join(system)),
            stops=tuple(filter(None, self.stop if isinstance(self.stop, list) else [self.stop])),
            **(self.longwatch or _Scoping()).model_dump(exclude_none=True),
        )
        check_choice("scope", question.scope, SCOPES)
        return question

    def _refuse_unsupported(self) -> None:
        if 0 in (self.max_tokens, self.max_completion_tokens):
            raise InputError("max_tokens must be at least 1.")
        if self.n not in (None, 1):
            raise InputError("n above 1 is not supported.")
        for name, choice in (("tool_choice", self.tool_choice), ("function_call", self.function_call)):
            if _requires_a_call(choice):
                raise InputError(
                    f'Answers are text and never a tool call, so {name} must be "auto" or "none".'
                )
        if (self.response_format or {}).get("type") not in (None, "text"):
            raise InputError(
                'Answers are plain text and never JSON, so response_format must be of type "text".'
            )


def _requires_a_call(choice: object) -> bool:
    match choice:
        case {"allowed_tools": {"mode": mode}} | {"mode": mode} | {"type": mode}:
            return _requires_a_call(mode)
    return bool(choice) and choice not in ("auto", "none")


def _read_dialogue(messages: list[_Message]) -> tuple[str, tuple[Exchange, ...]]:
    """Front ends send a refused message again with each later one, so only the last may cause a refusal."""
    if messages and messages[-1].role == "assistant" and not messages[-1].text:
        messages = messages[:-1]  # the place that a front end has made for the answer
    if not messages or messages[-1].role != "user":
        raise InputError("The last message must be the user's question.")
    if None in messages[-1].parts:
        raise InputError("A question holds text only. Send pictures to /v1/streams/{stream}/frames.")
    if not messages[-1].text.strip():
        raise InputError("The question is empty.")
    history: list[Exchange] = []
    asked = ""
    for message in messages:
        if message.role == "user":
            joined = f"{asked}\n{message.text}"
            asked = joined if asked and len(joined) <= limits.MAX_QUESTION_CHARACTERS else message.text
        else:
            history += [(asked, message.text)] if asked and message.text else []
            asked = ""
    return asked, tuple(history)
