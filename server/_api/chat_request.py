"""OpenAI's chat request, read as one question with its history."""

from typing import Literal

from pydantic import ConfigDict, Field

from longwatch.engine import InputError
from longwatch.engine._base import SCOPES, Exchange, check_choice
from longwatch.server._api.json_body import JsonBody
from longwatch.server._backends import Question


class _Part(JsonBody):
    type: str
    text: str = ""


class _Message(JsonBody):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        if any(part.type != "text" for part in self.content):
            raise InputError("Messages hold text only. Send pictures to /v1/streams/{stream}/frames.")
        return "\n".join(part.text for part in self.content)


class _StreamOptions(JsonBody):
    include_usage: bool | None = None


class _Scoping(JsonBody):
    model_config = ConfigDict(extra="forbid")  # a misspelt bound would quietly widen the search

    scope: str | None = Field(default=None, description=f"One of {', '.join(SCOPES)}.")
    since: float | None = None
    until: float | None = None


class ChatRequest(JsonBody):
    """Fields not named here, such as `temperature`, are ignored: clients send them unasked."""

    model: str = Field(description="A stream's name.")
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    longwatch: _Scoping | None = None
    # Ignoring one of these would give a reply that the client can't use.
    n: int | None = Field(None, description="Refused unless it is 1.")
    stop: str | list[str] | None = Field(None, description="Refused.")
    tools: list[object] | None = Field(None, description="Refused.")
    response_format: dict[str, object] | None = Field(None, description="Refused unless it is text.")

    def question(self) -> Question:
        self._refuse_unsupported()
        instructions = [message.text for message in self.messages if message.role in ("system", "developer")]
        turns = [message for message in self.messages if message.role in ("user", "assistant")]
        if not turns or turns[-1].role != "user":
            raise InputError("The last message must be the user's question.")
        history: list[Exchange] = []
        unanswered: list[str] = []
        for message in turns:
            if message.role == "user":
                unanswered.append(message.text)
            elif unanswered:
                history.append(("\n".join(unanswered), message.text))
                unanswered = []
        if not unanswered[-1].strip():
            raise InputError("The question is empty.")
        max_tokens = self.max_completion_tokens or self.max_tokens or Question.max_tokens
        scoping = (self.longwatch or _Scoping()).model_dump(exclude_none=True)
        question = Question("\n".join(instructions + unanswered), tuple(history), max_tokens, **scoping)
        check_choice("scope", question.scope, SCOPES)
        return question

    def _refuse_unsupported(self) -> None:
        asked_for = {
            "n above 1": self.n not in (None, 1),
            "stop": self.stop,
            "tools": self.tools,
            "response_format": self.response_format not in (None, {"type": "text"}),
        }
        for name, value in asked_for.items():
            if value:
                raise InputError(f"{name} is not supported.")
