"""Bounds on every request's body, whether or not it states its length."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from longwatch.server._base import RefusalError, limits


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):  # no route reads their bodies
            return await self._app(scope, receive, send)
        limit = _limit_for(scope["path"])
        too_large = RefusalError(
            413, "too_large", f"The body is over the limit of {limit // limits.MEGABYTE} MB."
        )
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            return await too_large.response()(scope, receive, send)
        num_bytes, has_more = 0, True

        async def receive_within_limit() -> Message:
            nonlocal num_bytes, has_more
            try:
                async with asyncio.timeout(limits.BODY_PAUSE_SECONDS if has_more else None):
                    message = await receive()
            except TimeoutError:
                raise RefusalError(408, "timeout", "The body stopped arriving.") from None
            num_bytes += len(message.get("body", b""))
            has_more = message.get("more_body", False)
            if num_bytes > limit:
                raise too_large
            return message

        return await self._app(scope, receive_within_limit, send)


def _limit_for(path: str) -> int:
    if path.startswith("/page/uploads/"):
        return limits.MAX_UPLOAD_BYTES
    if path.startswith("/v1/streams/") and path.endswith("/frames"):
        return limits.MAX_IMAGE_BYTES
    return limits.MAX_BODY_BYTES
