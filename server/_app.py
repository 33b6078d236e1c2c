"""Puts the routes, the page and the guards together."""

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from longwatch.engine import LongwatchError
from longwatch.server._access import AccessGuard, Token
from longwatch.server._body_limit import BodyLimit
from longwatch.server._chat_routes import chat_routes
from longwatch.server._hub import Hub
from longwatch.server._memory_routes import memory_routes
from longwatch.server._options import ServerOptions
from longwatch.server._page._gradio import mount_page
from longwatch.server._page._login import login_routes
from longwatch.server._page._routes import page_routes
from longwatch.server._page._uploads import upload_routes
from longwatch.server._refusals import RefusalError
from longwatch.server._stream_routes import health_routes, stream_routes
from longwatch.server._watch_routes import watch_routes
from longwatch.server._whip_routes import whip_routes


def create_app(hub: Hub, options: ServerOptions) -> ASGIApp:
    app = FastAPI(openapi_url=None)  # its documentation pages load scripts from outside
    for kind in (LongwatchError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _refuse)
    app.include_router(health_routes(hub))
    app.include_router(stream_routes(hub))
    app.include_router(memory_routes(hub))
    app.include_router(watch_routes(hub))
    app.include_router(chat_routes(hub))
    app.include_router(whip_routes(hub, options.host, options.reachability))
    app.include_router(page_routes(hub, options.reachability))
    app.include_router(upload_routes(hub))
    if options.token is not None:
        app.include_router(login_routes(Token(options.token)))
    mount_page(app, hub)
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
