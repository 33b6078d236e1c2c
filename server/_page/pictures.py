"""A stream's picture now, or at a time."""

import asyncio
import math

from fastapi import APIRouter, Response

from longwatch.engine import InputError
from longwatch.server._base import RefusalError
from longwatch.server._streams import Hub


def picture_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/page")

    @router.get("/previews/{name}")
    async def preview(name: str) -> Response:
        stream = hub.find(name)
        if (picture := stream.inbox.newest) is not None:
            return _jpeg(await asyncio.to_thread(picture.preview_jpeg), "no_frames")
        seen_until = stream.memory.seen_until  # a restored stream has no newest frame
        return _jpeg(None if seen_until is None else await stream.picture_at(seen_until), "no_frames")

    @router.get("/pictures/{name}")
    async def picture(name: str, at: str = "", size: str = "") -> Response:
        jpeg = await hub.find(name).picture_at(_seconds(at), is_small=size == "small")
        return _jpeg(jpeg, "picture_not_found")

    @router.get("/moments/{name}/{moment_id:int}")
    async def moment(name: str, moment_id: int) -> dict[str, float | None]:
        """When the picture of an event or a sighting was taken."""
        return {"time": await hub.find(name).time_of(moment_id)}

    return router


def _seconds(text: str) -> float:
    try:
        if math.isfinite(seconds := float(text)):
            return seconds
    except ValueError:
        pass
    raise InputError("at must be a number of seconds.")


def _jpeg(jpeg: bytes | None, missing_code: str) -> Response:
    if jpeg is None:
        raise RefusalError(404, missing_code, "The memory holds no such picture now.")
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})
