"""Lets through only the part of Gradio that the page uses.

The rest stores uploads, serves files and fetches URLs, and no route here may do that for a client.
"""

import re

from starlette.routing import BaseRoute, Match
from starlette.types import Receive, Scope, Send

READS = re.compile(
    r"/(|config/?|theme\.css|manifest\.json|favicon\.ico|(assets|static)/.+|gradio_api/(info|app_id)/?)"
)


class GradioGate(BaseRoute):
    def __init__(self, mount: BaseRoute) -> None:
        self._mount = mount

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        is_read = scope["method"] in ("GET", "HEAD") and READS.fullmatch(scope["path"])
        return self._mount.matches(scope) if is_read else (Match.NONE, {})

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._mount.handle(scope, receive, send)
