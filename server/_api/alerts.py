"""Past alerts and their pictures, and new ones as server-sent events."""

import contextlib
import re
from collections.abc import AsyncGenerator

from fastapi import APIRouter, Request, Response

from longwatch.engine import InputError
from longwatch.server._alerts import AlertLog
from longwatch.server._api.events import EventResponse, event
from longwatch.server._base import Places, RefusalError, check_stream_name, limits
from longwatch.server._streams import Hub

ID = re.compile(r"[0-9]{1,18}")
DEFAULT_LIMIT, MAX_LIMIT = 100, 1000


def alert_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/v1")
    log = hub.alerts.log
    subscribers = Places(limits.MAX_ALERT_SUBSCRIBERS, "alert subscriptions")

    @router.get("/alerts")
    async def list_alerts(stream: str = "", before: str = "", limit: str = "") -> dict[str, object]:
        """Past alerts, newest first. For the next page, give the last one's id as `before`."""
        return page_of_alerts(log, stream, before, limit)

    @router.get("/alerts/{alert_id}/picture")
    async def alert_picture(alert_id: str) -> Response:
        """An alert's JPEG."""
        record = log.records.get(int(alert_id)) if ID.fullmatch(alert_id) else None
        if not (jpeg := record and await hub.alerts.picture(record)):
            raise RefusalError(404, "alert_not_found", f"No alert {alert_id[:20]!r} is kept.")
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})

    @router.get("/streams/{name}/alerts")
    async def follow_alerts(name: str, request: Request) -> Response:
        """New alerts as server-sent events. `Last-Event-ID` resumes."""
        resumed_id = request.headers.get("last-event-id")
        hub.check_running()
        # After a restart a subscriber is back before its stream is, and would give up at a 404.
        if not (resumed_id and (hub.is_saved(name) or log.of(name))):
            hub.find(name)
        if resumed_id and not ID.fullmatch(resumed_id):
            raise InputError("Last-Event-ID must be an alert's id, or 0.")
        events = _events(log, name, int(resumed_id or log.last_id), subscribers)
        await anext(events)  # a refusal is raised here, while it can still set the status
        return EventResponse(events, events)

    return router


def page_of_alerts(log: AlertLog, stream: str, before: str, limit: str) -> dict[str, object]:
    if stream:
        check_stream_name(stream)
    if before and not ID.fullmatch(before):
        raise InputError("before must be an alert's id.")
    if limit and not (ID.fullmatch(limit) and 1 <= int(limit) <= MAX_LIMIT):
        raise InputError(f"limit must be a whole number from 1 to {MAX_LIMIT}.")
    found = [each for each in reversed(log.of(stream or None)) if not before or each.id < int(before)]
    page = [each.describe() for each in found[: int(limit or DEFAULT_LIMIT)]]
    return {"object": "list", "data": page, "has_more": len(found) > len(page)}


async def _events(log: AlertLog, name: str, after_id: int, subscribers: Places) -> AsyncGenerator[str, None]:
    with subscribers.take(), log.subscription(name) as wake:
        yield ""
        yield f"id: {after_id}\n\n"  # so that a client that reconnects before its first alert misses none
        async with contextlib.aclosing(log.follow(wake, name, after_id)) as records:
            async for record in records:
                if record is None:
                    yield ": still watching\n\n"  # proxies close a silent connection
                else:
                    yield f"id: {record.id}\n{event(record.describe())}"
