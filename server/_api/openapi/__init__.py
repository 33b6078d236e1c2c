"""`/openapi.json`. The routes read their own input, to refuse it in our words, so FastAPI can't derive it."""

from longwatch.server._api.openapi.document import openapi_routes

__all__ = ["openapi_routes"]
