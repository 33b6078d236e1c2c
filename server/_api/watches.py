"""A stream's watches."""

import dataclasses
import re

from fastapi import APIRouter, Request
from pydantic import ConfigDict

from longwatch.server._api.json_body import JsonBody
from longwatch.server._base import RefusalError
from longwatch.server._streams import Hub

ID = re.compile(r"[0-9]{1,18}")


class _WatchBody(JsonBody):
    """The engine checks the values, and has the defaults."""

    model_config = ConfigDict(extra="forbid")

    condition: str
    threshold: float | None = None
    debounce: int | None = None
    cooldown: float | None = None
    zone: list[float] | None = None


def watch_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/v1/streams/{name}")

    @router.get("/watches")
    async def list_watches(name: str) -> dict[str, object]:
        watches = await hub.watches(name)
        return {"object": "list", "data": [dataclasses.asdict(watch) for watch in watches]}

    @router.post("/watches", status_code=201)
    async def add_watch(name: str, request: Request) -> dict[str, object]:
        settings = _WatchBody.parse(await request.body()).model_dump(exclude_none=True)
        return dataclasses.asdict(await hub.add_watch(name, **settings))

    @router.delete("/watches/{watch_id}")
    async def remove_watch(name: str, watch_id: str) -> dict[str, object]:
        number = int(watch_id) if ID.fullmatch(watch_id) else -1
        if not await hub.remove_watch(name, number):
            raise RefusalError(404, "watch_not_found", f"Stream '{name}' has no watch {watch_id[:20]!r}.")
        return {"id": number, "deleted": True}

    return router
