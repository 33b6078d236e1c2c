"""Writes the operations out as OpenAPI 3.1."""

import functools
import re
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from longwatch.server._api.access import PROBES
from longwatch.server._api.openapi import shapes
from longwatch.server._api.openapi.operations import (
    EVENTS,
    JSON,
    OPERATIONS,
    PARAMETERS,
    REFUSALS,
    Content,
    Operation,
)

Json = dict[str, Any]

ABOUT = "Watches live video, answers questions about it and raises alerts. Replies may gain fields."


def openapi_routes(has_token: bool) -> APIRouter:
    router = APIRouter()

    @router.get("/openapi.json")
    def description() -> Json:  # on a thread, since the first call builds it
        return _document(has_token)

    return router


@functools.cache
def _document(has_token: bool) -> Json:
    writer, paths = _Writer(), dict[str, Json]()
    for operation in OPERATIONS:
        method, path = operation.route.split()
        paths.setdefault(path, {})[method.lower()] = writer.operation(operation, method, path)
    webhook = {
        "summary": "An alert, sent to the operator's webhooks as Standard Webhooks specifies",
        "security": [],
        "requestBody": {"required": True, "content": writer.content({JSON: shapes.AlertWebhook})},
        "responses": {"2XX": {"description": "Taken. Anything else is tried again."}},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Longwatch", "version": version("longwatch"), "description": ABOUT},
        "security": [{"token": []}] if has_token else [{}, {"token": []}],
        "paths": paths,
        "webhooks": {"alert": {"post": webhook}},
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": writer.schemas,
        },
    }


class _Writer:
    def __init__(self) -> None:
        self.schemas: Json = {}  # the named ones, which the others refer to

    def operation(self, operation: Operation, method: str, path: str) -> Json:
        places = [(name, "path", True) for name in re.findall(r"{(\w+)}", path)]
        places += [(name, "query", True) for name in operation.required]
        places += [(name, "query", False) for name in operation.optional]
        places += [(name, "header", False) for name in operation.headers]
        written = {
            "operationId": operation.name,
            "summary": operation.summary,
            "parameters": [self._parameter(*place) for place in places],
            "responses": self._responses(operation, method, path),
        }
        if operation.body:
            written["requestBody"] = {"required": True, "content": self.content(operation.body, "validation")}
        return written | ({"security": []} if path in PROBES else {})

    def _parameter(self, name: str, place: str, is_required: bool) -> Json:
        schema = self._schema(PARAMETERS[name], "validation")
        about = schema.pop("description")
        return {"name": name, "in": place, "required": is_required, "description": about, "schema": schema}

    def _responses(self, operation: Operation, method: str, path: str) -> Json:
        statuses = {500, *operation.refusals}
        statuses |= set() if path in PROBES else {401, 403}
        statuses |= set() if method == "GET" else {413}
        statuses |= {400, 408} if operation.body else set()
        responses = {}
        for status in statuses:
            headers = {"Retry-After": "Seconds to wait."} if status in (429, 503) else {}
            responses[status] = self._response(REFUSALS[status], {JSON: shapes.Error}, headers)
        for status, (about, content) in operation.other_replies.items():
            responses[status] = self._response(about, content, {})
        responses[operation.status] = self._response("Done.", operation.reply, operation.reply_headers)
        return {str(status): responses[status] for status in sorted(responses)}

    def _response(self, about: str, content: Content, headers: Content) -> Json:
        described = {
            name: {"description": text, "schema": {"type": "string"}} for name, text in headers.items()
        }
        parts = {"description": about, "content": self.content(content), "headers": described}
        return {key: part for key, part in parts.items() if part}

    def content(self, content: Content, mode: JsonSchemaMode = "serialization") -> Json:
        written = {media: {"schema": self._schema(kind, mode)} for media, kind in content.items()}
        if EVENTS in written:  # OpenAPI 3.1 has no word for the items of a stream
            written[EVENTS]["schema"]["description"] = "The data of each server-sent event."
        return written

    def _schema(self, kind: Any, mode: JsonSchemaMode) -> Json:
        template = "#/components/schemas/{model}"
        schemas, named = TypeAdapter.json_schemas([(0, mode, TypeAdapter(kind))], ref_template=template)
        self.schemas |= named.get("$defs", {})
        return dict(schemas[0, mode])
