"""Lets through only the part of Gradio that the page uses.

The rest stores uploads, serves files and fetches URLs, and no route here may do that for a client.
"""

import json
import re

from starlette.requests import Request
from starlette.routing import BaseRoute, Match
from starlette.types import Message, Receive, Scope, Send

from longwatch.engine import InputError

READS = re.compile(
    r"/(|config/?|theme\.css|manifest\.json|favicon\.ico|(assets|static)/.+"
    r"|gradio_api/(info/?|app_id/?|queue/data|heartbeat/\w+))"
)
CALL = "/gradio_api/queue/join"


class GradioGate(BaseRoute):
    def __init__(self, mount: BaseRoute) -> None:
        self._mount = mount

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        is_read = scope["method"] in ("GET", "HEAD") and READS.fullmatch(scope["path"])
        is_call = scope["method"] == "POST" and scope["path"] == CALL
        return self._mount.matches(scope) if is_read or is_call else (Match.NONE, {})

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] != CALL:
            return await self._mount.handle(scope, receive, send)
        body = await Request(scope, receive).body()
        _check_call(body)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._mount.handle(scope, receive_again, send)


def _check_call(body: bytes) -> None:
    """Gradio downloads any input that is shaped like a file, whichever component it is for."""
    try:
        is_plain = all(isinstance(value, str | bool | None) for value in json.loads(body)["data"])
    except (ValueError, KeyError, TypeError, RecursionError):
        is_plain = False
    if not is_plain:
        raise InputError("The page's inputs are plain text.")
