"""Questions in OpenAI's format. The `model` is a stream's name."""

import dataclasses
import logging
import secrets
import time
from collections.abc import AsyncGenerator, AsyncIterator

from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse

from longwatch.engine import Answer, LongwatchError
from longwatch.server._api.chat_request import ChatRequest
from longwatch.server._api.events import EventResponse, event
from longwatch.server._api.leaving import unless_left
from longwatch.server._backends import Part, Progress
from longwatch.server._base import RefusalError
from longwatch.server._streams import Hub, ServedStream

Parts = AsyncGenerator[Part, None]

logger = logging.getLogger(__name__)


def chat_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/v1")

    def describe(name: str) -> dict[str, object]:
        return {
            "id": name,
            "object": "model",
            "created": int(hub.find(name).clock.started_at),
            "owned_by": "longwatch",
        }

    @router.get("/models")
    async def list_models() -> dict[str, object]:
        return {"object": "list", "data": [describe(name) for name in hub.streams]}

    @router.get("/models/{name}")
    async def show_model(name: str) -> dict[str, object]:
        return describe(name)

    @router.post("/chat/completions")
    async def complete(request: Request) -> Response:
        chat = ChatRequest.parse(await request.body())
        stream = hub.streams.get(chat.model)
        parts = hub.ask(chat.model, chat.question())
        await anext(parts)  # a refusal is raised here, while it can still set the status
        stream = stream or hub.find(chat.model)  # it may have been deleted since
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": chat.model}
        if chat.stream:
            wants_usage = bool(chat.stream_options and chat.stream_options.include_usage)
            return EventResponse(parts, _events(parts, head, stream, wants_usage))
        answer = await unless_left(whole_answer(parts), request)
        choice = _choice(answer.finish_reason, message={"role": "assistant", "content": answer.text})
        details = {"usage": _usage(answer), "longwatch": _extras(answer, stream)}
        return JSONResponse({**head, "object": "chat.completion", "choices": [choice], **details})

    return router


async def whole_answer(parts: Parts) -> Answer:
    return [part async for part in parts if isinstance(part, Answer)][-1]


async def _events(
    parts: Parts, head: dict[str, object], stream: ServedStream, wants_usage: bool
) -> AsyncIterator[str]:
    def chunk(*choices: object, **fields: object) -> str:
        return event({**head, "object": "chat.completion.chunk", "choices": choices, **fields})

    yield chunk(_choice(None, delta={"role": "assistant", "content": ""}))
    try:
        async for part in parts:
            if isinstance(part, str):
                yield chunk(_choice(None, delta={"content": part}))
            elif isinstance(part, Progress):
                yield chunk(_choice(None, delta={}), longwatch={"looks": part.looks})
            else:
                yield chunk(_choice(part.finish_reason, delta={}), longwatch=_extras(part, stream))
                if wants_usage:
                    yield chunk(usage=_usage(part))
    except Exception as error:
        if not isinstance(error, LongwatchError):
            logger.exception("an answer failed")
        yield event(RefusalError.of(error).body())
    yield "data: [DONE]\n\n"


def _choice(finish_reason: str | None, **content: object) -> dict[str, object]:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _usage(answer: Answer) -> dict[str, int]:
    prompt, output = answer.prompt_tokens, answer.output_tokens
    return {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output}


def _extras(answer: Answer, stream: ServedStream) -> dict[str, object]:
    return {
        "seen_until": answer.seen_until,
        "ttft": answer.ttft,
        "tpot": answer.tpot,
        "scope": answer.scope,
        "evidence": [
            dataclasses.asdict(each) | stream.image_paths(each.moment_id) for each in answer.evidence
        ],
    }
