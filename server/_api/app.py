"""Puts the routes and the guards together."""

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from longwatch.engine import LongwatchError
from longwatch.server._api.access import AccessGuard
from longwatch.server._api.alerts import alert_routes
from longwatch.server._api.body_limit import BodyLimit
from longwatch.server._api.chat import chat_routes
from longwatch.server._api.journal import journal_routes
from longwatch.server._api.memory import memory_routes
from longwatch.server._api.openapi import openapi_routes
from longwatch.server._api.streams import health_routes, stream_routes
from longwatch.server._api.watches import watch_routes
from longwatch.server._api.whip import whip_routes
from longwatch.server._base import RefusalError
from longwatch.server._options import ServerOptions
from longwatch.server._streams import Hub


def create_api(hub: Hub, options: ServerOptions) -> FastAPI:
    from longwatch.server._api.mcp import mcp_routes  # its SDK takes a second, so bad options go first

    app = FastAPI(openapi_url=None)  # its documentation pages load scripts from outside
    for kind in (LongwatchError, MemoryError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _refuse)
    for routes in (health_routes, stream_routes, memory_routes, journal_routes, watch_routes, chat_routes):
        app.include_router(routes(hub))
    app.include_router(alert_routes(hub))
    app.include_router(whip_routes(hub, options.host, options.reachability))
    app.include_router(mcp_routes(hub))
    app.include_router(openapi_routes(has_token=options.token is not None))
    return app


def guarded(app: FastAPI, options: ServerOptions) -> ASGIApp:
    return AccessGuard(BodyLimit(app), options)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=400)  # nobody reads it
    if not isinstance(error, HTTPException):
        return RefusalError.of(error).response()
    message = f"{error.detail}: {request.method} {request.url.path[:200]}"
    response = RefusalError(error.status_code, "no_such_route", message).response()
    response.headers.update(error.headers or {})
    return response
