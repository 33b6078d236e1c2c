"""Searching a stream's journal."""

import dataclasses
from collections.abc import Sequence

from fastapi import APIRouter, Request

from longwatch.engine import Event, InputError, Sighting
from longwatch.engine._base import checked_period
from longwatch.server._api.leaving import unless_left
from longwatch.server._backends import Search
from longwatch.server._streams import Hub


def journal_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/v1/streams/{name}")

    async def listing(
        request: Request, name: str, kind: str, search: Search[Sequence[Sighting | Event]]
    ) -> dict[str, object]:
        stream, found = await unless_left(hub.search(name, kind, search), request)
        data = [dataclasses.asdict(each) | stream.image_paths(each.moment_id) for each in found]
        return {"object": "list", "data": data}

    @router.get("/sightings")
    async def sightings(
        request: Request, name: str, q: str = "", since: str = "", until: str = ""
    ) -> dict[str, object]:
        if not q.strip():
            raise InputError("q must say what to look for, such as q=a+dog.")
        period = _period(since, until)
        return await listing(
            request, name, "sightings", lambda each, look: each.find(q, *period, on_look=look)
        )

    @router.get("/events")
    async def events(request: Request, name: str, since: str = "", until: str = "") -> dict[str, object]:
        period = _period(since, until)
        return await listing(request, name, "events", lambda each, look: each.events(*period, on_look=look))

    return router


def _period(since: str, until: str) -> tuple[float | None, float | None]:
    period = _seconds("since", since), _seconds("until", until)
    checked_period(*period)
    return period


def _seconds(name: str, text: str) -> float | None:
    try:
        return float(text) if text else None
    except ValueError:
        raise InputError(f"{name} must be a number of seconds, not {text[:64]!r}") from None
