"""Takes a file that the browser can't play itself, for the server to play."""

import asyncio
import contextlib
import tempfile
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import FiniteFloat

from longwatch.server._base import Places, RefusalError, limits
from longwatch.server._sources import Reader, check_upload, play_upload
from longwatch.server._streams import Hub


def upload_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/page/uploads")
    uploading = Places(limits.MAX_UPLOADS_AT_ONCE, "uploads")

    @router.post("/{name}")
    async def upload(name: str, request: Request, start: FiniteFloat = 0) -> dict[str, object]:
        hub.check_can_feed(name)
        hub.require_model()
        with uploading.take(), contextlib.ExitStack() as on_failure:
            try:
                with tempfile.NamedTemporaryFile(prefix="longwatch-upload-", delete=False) as file:
                    path = Path(file.name)
                    on_failure.callback(path.unlink)
                    async for chunk in request.stream():
                        await asyncio.to_thread(file.write, chunk)
            except OSError as error:
                message = f"The server can't store the file: {error.strerror}."
                raise RefusalError(503, "full", message) from None
            await asyncio.to_thread(check_upload, path)
            stream = hub.open_for_client(name)
            on_failure.pop_all()
        await stream.inbox.attach(Reader(name, play_upload(path, max(start, 0)), hub.metrics))
        return stream.status()

    @router.delete("/{name}")
    async def stop_playing(name: str) -> dict[str, object]:
        stream = hub.find(name)
        if stream.inbox.source is not None and stream.inbox.source.kind == "upload":
            await stream.inbox.source.stop()
        return stream.status()

    return router
