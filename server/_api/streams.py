"""Posted frames, stream status, the probes and the metrics."""

import asyncio

from fastapi import APIRouter, Request, Response
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from longwatch.server._base import Places, RefusalError, WorkerLostError, limits
from longwatch.server._sources import decode_image
from longwatch.server._streams import Hub


def stream_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/v1/streams")
    decoding = Places(limits.MAX_IMAGES_AT_ONCE, "images")

    @router.get("")
    async def list_streams() -> dict[str, object]:
        return {"object": "list", "data": [stream.status() for stream in hub.streams.values()]}

    @router.get("/{name}")
    async def show_stream(name: str) -> dict[str, object]:
        return hub.find(name).status()

    @router.delete("/{name}")
    async def delete_stream(name: str) -> dict[str, object]:
        await hub.delete(name)
        return {"name": name, "deleted": True}

    @router.post("/{name}/frames")
    async def post_frame(name: str, request: Request) -> dict[str, object]:
        hub.check_can_feed(name)
        hub.require_model()
        with decoding.take():
            picture = await asyncio.to_thread(decode_image, await request.body())
        stream = hub.open_for_client(name)
        return {"ingested": await stream.post(picture), **stream.status()}

    return router


def health_routes(hub: Hub) -> APIRouter:
    router = APIRouter()

    @router.get("/healthz")
    async def alive() -> dict[str, str]:
        return {"status": "ok"}

    @router.get("/readyz")
    async def ready() -> dict[str, str]:
        hub.require_model()
        readings = await hub.readings()
        if not readings.workers.ready:
            raise WorkerLostError("No worker is ready: a new one is starting.")
        if not readings.is_ready:
            raise RefusalError(503, "stuck", "The model's worker has stopped moving.")
        return {"status": "ok"}

    @router.get("/metrics")
    async def metrics() -> Response:
        return Response(hub.metrics.render(await hub.readings()), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
