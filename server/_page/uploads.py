"""Takes a file from the page, for a stream to read."""

import asyncio
import contextlib
import tempfile
from pathlib import Path

from fastapi import APIRouter, Request

from longwatch.server._base import Places, RefusalError, limits
from longwatch.server._sources import check_upload
from longwatch.server._streams import Hub, VideoFile, check_can_take_file, read_file

MAX_TITLE_CHARACTERS = 255


def upload_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/page/uploads")
    uploading = Places(limits.MAX_UPLOADS_AT_ONCE, "uploads")

    @router.post("/{name}")
    async def upload(name: str, request: Request, title: str = "", watches_of: str = "") -> dict[str, object]:
        await check_can_take_file(hub, name)
        with uploading.take(), contextlib.ExitStack() as on_failure:
            try:
                with tempfile.NamedTemporaryFile(prefix="longwatch-upload-", delete=False) as body:
                    path = Path(body.name)
                    on_failure.callback(path.unlink, missing_ok=True)
                    async for chunk in request.stream():
                        await asyncio.to_thread(body.write, chunk)
            except OSError as error:
                message = f"The server can't store the file: {error.strerror}."
                raise RefusalError(503, "full", message) from None
            file = VideoFile(
                title[:MAX_TITLE_CHARACTERS] or name, await asyncio.to_thread(check_upload, path)
            )
            stream = await read_file(hub, name, path, file, watches_of or name)
            on_failure.pop_all()
        return stream.status()

    @router.delete("/{name}")
    async def stop_reading(name: str) -> dict[str, object]:
        await (stream := hub.find(name)).stop_reading()
        return stream.status()

    return router
