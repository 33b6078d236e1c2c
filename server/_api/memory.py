"""What a stream's memory holds, and forgetting it."""

import asyncio

from fastapi import APIRouter, Response
from starlette.responses import JSONResponse

from longwatch.engine import Moment
from longwatch.server._base import RefusalError
from longwatch.server._streams import Hub, ServedStream

BANDS = ("sensory", "working", "long_term")


def memory_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/v1/streams/{name}")

    @router.get("/timeline")
    async def timeline(name: str) -> Response:
        stream = await hub.use(name)
        moments: list[Moment] = await stream.read(lambda each: each.timeline(), [])
        return await asyncio.to_thread(_listing, stream, moments)  # there can be thousands

    @router.get("/thumbnails/{file_name}")
    async def thumbnail(name: str, file_name: str) -> Response:
        return _image(await hub.find(name).thumbnail(file_name), "thumbnail_not_found")

    @router.get("/pictures/{file_name}")
    async def picture(name: str, file_name: str) -> Response:
        return _image(await hub.find(name).picture(file_name), "picture_not_found")

    @router.post("/forget")
    async def forget(name: str) -> dict[str, object]:
        return (await hub.forget(name)).status()

    return router


def _image(jpeg: bytes | None, missing_code: str) -> Response:
    if jpeg is None:
        raise RefusalError(404, missing_code, "The memory holds no such picture now.")
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})


def _listing(stream: ServedStream, moments: list[Moment]) -> Response:
    data = [
        {
            "id": moment.id,
            "time": moment.time,
            "held": {band: round(share, 4) for band, share in zip(BANDS, moment.held, strict=True)},
            "thumbnail": stream.thumbnail_path(moment.id) if moment.has_thumbnail else None,
        }
        for moment in moments
    ]
    return JSONResponse({"object": "list", "data": data})
