"""Server-sent events."""

import contextlib
import json
from collections.abc import AsyncGenerator, AsyncIterator

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send


def event(data: dict[str, object]) -> str:
    return f"data: {json.dumps(data)}\n\n"


class EventResponse(StreamingResponse):
    """Closes the source of its events however the response ends, even before the first."""

    def __init__(self, source: AsyncGenerator[object, None], events: AsyncIterator[str]) -> None:
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(events, media_type="text/event-stream", headers=headers)
        self._source = source

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with contextlib.aclosing(self._source):
            await super().__call__(scope, receive, send)
