"""The Model Context Protocol over streamable HTTP. It keeps no sessions, so there are none to bound."""

import contextlib
import inspect
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations
from pydantic import ValidationError
from starlette.routing import Route

from longwatch.server._api.json_body import first_mistake
from longwatch.server._api.mcp_tools import INSTRUCTIONS, Tools
from longwatch.server._base import RefusalError
from longwatch.server._streams import Hub


def mcp_routes(hub: Hub) -> APIRouter:
    server = _Server(
        "longwatch",
        instructions=INSTRUCTIONS,
        version=version("longwatch"),
        log_level=None,  # or it would configure the process's logging
        subscriptions=False,  # the tools never change
    )
    tools = Tools(hub)
    for tool in tools.all():
        hints = ToolAnnotations(
            read_only_hint=tool not in (tools.add_watch, tools.remove_watch),
            destructive_hint=tool == tools.remove_watch,
            open_world_hint=False,
        )
        server.add_tool(tool, description=inspect.getdoc(tool), annotations=hints)
    # `AccessGuard` checks Host and Origin for every route. The SDK's own check knows only localhost.
    unguarded = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server.streamable_http_app(stateless_http=True, transport_security=unguarded)  # makes `session_manager`

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with server.session_manager.run():
            yield

    router = APIRouter(lifespan=lifespan)
    for path in ("/mcp", "/mcp/"):  # many clients follow no redirect
        router.routes.append(Route(path, StreamableHTTPASGIApp(server.session_manager), methods=["POST"]))
    return router


class _Server(MCPServer):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context | None = None
    ) -> CallToolResult | InputRequiredResult:
        """Refusals read as they do over HTTP. The SDK would hide them, as it does a crash."""
        known = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        if name not in known:
            raise ToolError(f"bad_input: No tool is named {name[:64]!r}. The tools are: {', '.join(known)}.")
        if unknown := arguments.keys() - known[name]:  # a misspelt bound would quietly widen a search
            takes = ", ".join(known[name]) or "none"
            raise ToolError(f"bad_input: {name} has no argument {min(unknown)[:64]!r}. It takes: {takes}.")
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(cause := error.__cause__, ValidationError):
                raise ToolError(f"bad_input: {first_mistake(cause)}") from None
            if isinstance(cause, Exception) and (refusal := RefusalError.of(cause)).code != "internal_error":
                raise ToolError(f"{refusal.code}: {refusal}") from None
            raise
