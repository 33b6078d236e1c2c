"""A stream's watches, and their alerts as server-sent events."""

import contextlib
import dataclasses
import re
from collections.abc import AsyncGenerator

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict

from longwatch.engine import InputError
from longwatch.server._api.events import EventResponse, event
from longwatch.server._api.json_body import JsonBody
from longwatch.server._base import Places, RefusalError, limits
from longwatch.server._streams import Hub, ServedStream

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
    subscribers = Places(limits.MAX_ALERT_SUBSCRIBERS, "alert subscriptions")

    @router.get("/watches")
    async def list_watches(name: str) -> dict[str, object]:
        watches = await (await hub.use(name)).watches()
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

    @router.get("/alerts")
    async def follow_alerts(name: str, request: Request) -> Response:
        stream = hub.find(name)
        after_id = request.headers.get("last-event-id") or str(stream.alerts.last_id)
        if not ID.fullmatch(after_id):
            raise InputError("Last-Event-ID must be an alert's id, or 0.")
        events = _alert_events(stream, int(after_id), subscribers)
        await anext(events)  # a refusal is raised here, while it can still set the status
        return EventResponse(events, events)

    return router


async def _alert_events(
    stream: ServedStream, after_id: int, subscribers: Places
) -> AsyncGenerator[str, None]:
    with subscribers.take():
        yield ""
        yield f"id: {after_id}\n\n"  # so that a client that reconnects before its first alert misses none
        async with contextlib.aclosing(stream.alerts.follow(after_id)) as entries:
            async for entry in entries:
                if entry is None:
                    yield ": still watching\n\n"  # proxies close a silent connection
                else:
                    yield f"id: {entry.id}\n{event(entry.describe(stream.clock.started_at))}"
