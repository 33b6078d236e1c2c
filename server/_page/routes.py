"""What the page's script fetches. These routes are the page's own, and no part of the public API."""

import asyncio
import dataclasses
from pathlib import Path

import psutil
from fastapi import APIRouter, HTTPException, Response
from starlette.responses import FileResponse

from longwatch.replay._rtc import Reachability
from longwatch.server._base import RefusalError
from longwatch.server._streams import Hub

FOLDER = Path(__file__).parent / "static"
SHOWN_ALERTS = 12
TYPES = {".js": "text/javascript", ".svg": "image/svg+xml", ".webm": "video/webm"}


def page_routes(hub: Hub, reachability: Reachability) -> APIRouter:
    router = APIRouter(prefix="/page")
    files = {path.name: path for path in FOLDER.iterdir() if path.suffix in TYPES}
    ice_servers = [
        {"urls": server.urls, "username": server.username or "", "credential": server.credential or ""}
        for server in reachability.ice_servers
    ]

    @router.get("/files/{name}")
    async def file(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        headers = {"Cache-Control": "no-cache"}
        return FileResponse(files[name], media_type=TYPES[files[name].suffix], headers=headers)

    @router.get("/status")
    async def status(stream: str = "") -> dict[str, object]:
        gpus = (await hub.readings()).engine.gpus
        found = hub.streams.get(stream)
        answer = found.last_answer if found else None
        alerts = hub.alerts.log.of(stream) if found else None
        return {
            "model": hub.model and dataclasses.asdict(hub.model),
            "streams": {name: each.inbox.state for name, each in hub.streams.items()},
            "stream": found and found.status(),
            "is_reserved": stream in hub.reserved_names,
            "ttft": answer and answer.ttft,
            "tpot": answer and answer.tpot,
            "cited": [each.moment_id for each in answer.evidence] if answer else [],
            "memory_key": found and found.memory.key,
            "newest_alert": alerts[-1].id if alerts else None,
            "watches": [dataclasses.asdict(each) for each in await found.watches()] if found else [],
            "gpu_bytes": sum(gpu.allocated_bytes for gpu in gpus) if gpus else None,
            "process_bytes": psutil.Process().memory_info().rss,
            "ice_servers": ice_servers,
        }

    @router.get("/alerts/{name}")
    async def latest_alerts(name: str) -> list[dict[str, object]]:
        latest = hub.alerts.log.of(hub.find(name).name)[-SHOWN_ALERTS:]
        return [record.describe() for record in reversed(latest)]

    @router.get("/previews/{name}")
    async def preview(name: str) -> Response:
        picture = hub.find(name).inbox.newest
        if picture is None:
            raise RefusalError(404, "no_frames", "The stream has no frames yet.")
        jpeg = await asyncio.to_thread(picture.preview_jpeg)
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})

    return router
