"""Files that the browser can't play itself. The server plays each once, and keeps none."""

import asyncio
import contextlib
import functools
import itertools
import tempfile
import threading
from pathlib import Path

import av
from fastapi import APIRouter, Request
from pydantic import FiniteFloat

from longwatch.engine import InputError
from longwatch.replay._media import decode_pictures
from longwatch.server._base.limits import MAX_PIXELS, MAX_UPLOADS_AT_ONCE
from longwatch.server._base.refusals import Places, RefusalError
from longwatch.server._sources.inputs import Frames, Input, play_file
from longwatch.server._sources.reader import Reader
from longwatch.server._streams.hub import Hub

# Formats that hold their own video. A playlist would have FFmpeg open the paths and URLs in it.
FORMATS = "asf,avi,dv,flv,gif,matroska,mov,mpeg,mpegts,mxf,ogg,yuv4mpegpipe"


def upload_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/page/uploads")
    uploading = Places(MAX_UPLOADS_AT_ONCE, "uploads")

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
                raise RefusalError(
                    503, "full", f"The server can't store the file: {error.strerror}."
                ) from None
            await asyncio.to_thread(_check_video, path)
            stream = hub.open_for_client(name)
            on_failure.pop_all()
        source = Input("upload", functools.partial(_play_and_delete, path, max(start, 0)))
        await Reader(hub, name, source, reconnects=False).start()
        return stream.status()

    @router.delete("/{name}")
    async def stop_playing(name: str) -> dict[str, object]:
        stream = hub.find(name)
        if stream.source is not None and stream.source.kind == "upload":
            await stream.source.stop()
        return stream.status()

    return router


def _check_video(path: Path) -> None:
    if path.stat().st_size == 0:
        raise InputError("The file is empty.")
    try:
        options = {"format_whitelist": FORMATS}
        with av.open(str(path), container_options=options, metadata_errors="replace") as container:
            codecs = [stream.codec_context for stream in container.streams.video]
            if any(codec and codec.width * codec.height > MAX_PIXELS for codec in codecs):
                raise RefusalError(413, "too_large", f"The video is over the limit of {MAX_PIXELS:,} pixels.")
        with contextlib.closing(decode_pictures(path)) as pictures:
            next(pictures)
    except (av.FFmpegError, InputError):
        raise InputError("The file is not a video that can be read.") from None


def _play_and_delete(path: Path, start: float, stop: threading.Event) -> Frames:
    try:
        with contextlib.closing(play_file(path, stop, start)) as frames:
            yield from itertools.islice(frames, 1)
            # It is open now, so where the system allows, not even a crash leaves it behind.
            with contextlib.suppress(PermissionError):
                path.unlink()
            yield from frames
    finally:
        path.unlink(missing_ok=True)
