"""Searching a stream's journal."""

import dataclasses
from collections.abc import Sequence

from fastapi import APIRouter, Request

from longwatch.engine import Event, InputError, Sighting
from longwatch.engine._base import checked_period
from longwatch.server._api.leaving import unless_left
from longwatch.server._streams import Hub, ServedStream


def journal_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/v1/streams/{name}")

    @router.get("/sightings")
    async def sightings(
        request: Request, name: str, q: str = "", since: str = "", until: str = ""
    ) -> dict[str, object]:
        if not q.strip():
            raise InputError("q must say what to look for, such as q=a+dog.")
        return _listing(*await unless_left(find_sightings(hub, name, q, *_period(since, until)), request))

    @router.get("/events")
    async def events(request: Request, name: str, since: str = "", until: str = "") -> dict[str, object]:
        return _listing(*await unless_left(find_events(hub, name, *_period(since, until)), request))

    return router


async def find_sightings(
    hub: Hub, name: str, text: str, since: float | None, until: float | None
) -> tuple[ServedStream, list[Sighting]]:
    checked_period(since, until)
    return await hub.search(name, "sightings", lambda each, look: each.find(text, since, until, on_look=look))


async def find_events(
    hub: Hub, name: str, since: float | None, until: float | None
) -> tuple[ServedStream, list[Event]]:
    checked_period(since, until)
    return await hub.search(name, "events", lambda each, look: each.events(since, until, on_look=look))


def _listing(stream: ServedStream, found: Sequence[Sighting | Event]) -> dict[str, object]:
    data = [dataclasses.asdict(each) | stream.image_paths(each.moment_id) for each in found]
    return {"object": "list", "data": data}


def _period(since: str, until: str) -> tuple[float | None, float | None]:
    return _seconds("since", since), _seconds("until", until)


def _seconds(name: str, text: str) -> float | None:
    try:
        return float(text) if text else None
    except ValueError:
        raise InputError(f"{name} must be a number of seconds, not {text[:64]!r}") from None
