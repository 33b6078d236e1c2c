"""`/openapi.json` names every public route, and real requests and replies fit it."""

import asyncio
import json
import re

import httpx
import pytest
from fastapi.openapi.models import OpenAPI
from fastapi.openapi.utils import get_openapi
from jsonschema import Draft202012Validator, ValidationError

from longwatch.engine import Engine
from longwatch.engine._base import EngineConfig
from longwatch.replay._rtc import create_peer
from longwatch.server import _serve
from longwatch.server._api import create_api
from longwatch.server._api.watches import _WatchBody
from longwatch.server._backends import local
from longwatch.server._options import StreamSettings
from support import staged
from support.serving import encoded, free_port, scripted_server, threaded_server

ONE = "/v1/streams/{stream}"
CHAT = {"model": "door", "messages": [{"role": "user", "content": "When did a dog come?"}], "max_tokens": 3}


def routes_of(document):
    return {f"{method.upper()} {path}" for path, methods in document["paths"].items() for method in methods}


def closed(schema):
    """The description lets replies gain fields, but today's must all be in it."""
    return {"additionalProperties": False, **schema} if "properties" in schema else schema


class Checker:
    """Makes requests, and holds each request and its reply to the description."""

    def __init__(self, server):
        self.server, self.succeeded = server, set()
        self.document = server.get("/openapi.json").json()
        self.schemas = {name: closed(each) for name, each in self.document["components"]["schemas"].items()}

    def fit(self, value, schema):
        Draft202012Validator({**schema, "components": {"schemas": self.schemas}}).validate(value)

    def call(self, route, path=None, status=200, **request):
        method, template = route.split()
        operation = self.document["paths"][template][method.lower()]
        if status < 400:
            self.succeeded.add(route)
            self._check_request(operation, request)
        with self.server.stream(method, path or template.format(stream="door"), **request) as reply:
            assert reply.status_code == status, reply.read()
            described = operation["responses"][str(status)]
            kind = reply.headers.get("content-type", "").partition(";")[0]
            kind = "" if reply.headers.get("content-length") == "0" else kind
            assert kind in described.get("content", [""])
            assert {"Location", "Retry-After"} & set(described.get("headers", ())) == {
                name for name in ("Location", "Retry-After") if name in reply.headers
            }
            reply.values = self._read(reply, kind, is_endless=route == f"GET {ONE}/alerts")
        for value in reply.values:
            self.fit(value, described["content"][kind]["schema"])
        return reply

    def _check_request(self, operation, request):
        schemas = {each["name"]: each["schema"] for each in operation["parameters"] if each["in"] == "query"}
        for name, value in request.get("params", {}).items():
            self.fit(value, schemas[name])
        if "json" in request:
            self.fit(request["json"], operation["requestBody"]["content"]["application/json"]["schema"])

    def _read(self, reply, kind, is_endless):
        if kind != "text/event-stream":
            body = reply.read()
            return [json.loads(body)] if kind == "application/json" else []
        data = (line[5:] for line in reply.iter_lines() if line.startswith("data:") and "[DONE]" not in line)
        return [json.loads(each) for each in ([next(data)] if is_endless else data)]

    def listed(self, route, **request):
        [first, *_] = self.call(route, **request).values[0]["data"]  # an empty list would fit any schema
        return first


async def offer():
    peer = create_peer("127.0.0.1")
    peer.addTransceiver("video", direction="sendonly")
    await peer.setLocalDescription(await peer.createOffer())
    sdp = peer.localDescription.sdp
    await peer.close()
    return re.sub(r"a=(end-of-)?candidate.*\n", "", sdp)


def test_it_is_valid_and_behind_the_token():
    with scripted_server(token="key") as server:
        document = server.get("/openapi.json").json()
        assert httpx.get(f"{server.url}/openapi.json", trust_env=False).status_code == 401
        assert {server.get(path).status_code for path in ("/docs", "/redoc")} == {404}
        Checker(server).call("GET /v1/streams", status=401, headers={"Authorization": "Bearer no"})
    OpenAPI.model_validate(document)
    schemas = document["components"]["schemas"]
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) == set(schemas)
    assert (document["security"], document["paths"]["/healthz"]["get"]["security"]) == ([{"token": []}], [])
    assert document["components"]["securitySchemes"]["token"] == {"type": "http", "scheme": "bearer"}
    assert set(schemas["NewWatch"]["properties"]) == set(_WatchBody.model_fields)


def test_it_has_every_public_route_and_query_and_no_other(monkeypatch):
    def queries(document):
        return {
            (method, re.sub(r"{\w+}", "{}", path)): {
                each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"
            }
            for path, methods in document["paths"].items()
            for method, operation in methods.items()
        }

    def create_and_note(*arguments):
        app = create_api(*arguments)  # before the page adds its own routes
        served.update(queries(get_openapi(title="Longwatch", version="1", routes=app.routes)))
        return app

    served = {("post", "/mcp"): set()}  # which is not FastAPI's
    monkeypatch.setattr(_serve, "create_api", create_and_note)
    with scripted_server() as server:
        assert queries(server.get("/openapi.json").json()) == served


def test_a_reply_with_an_undescribed_or_mistyped_field_would_fail(server):
    check, schema = Checker(server), {"$ref": "#/components/schemas/Stream"}
    server.post_frame("door")
    check.fit(status := server.status("door"), schema)
    for change in ({"new": 1}, {"memory_tokens": "10"}):
        with pytest.raises(ValidationError):
            check.fit(status | change, schema)


def tour_of_a_scripted_server(check):
    call, server = check.call, check.server
    watch = {"condition": "a dog", "threshold": 0.05, "debounce": 1, "cooldown": 0, "zone": [0, 0, 1, 1]}
    [added] = call(f"POST {ONE}/watches", status=201, json=watch).values
    call("POST /v1/chat/completions", status=409, json=CHAT)
    call(f"POST {ONE}/frames", content=encoded())
    call(f"POST {ONE}/frames", status=400, content=b"no picture")
    server.backend.looks, server.backend.cited = (3,), (0,)
    call("POST /v1/chat/completions", json=CHAT | {"longwatch": {"scope": "past", "since": 0}})
    call("POST /v1/chat/completions", status=413, content=b" " * 2**21)
    streamed = CHAT | {"stream": True, "stream_options": {"include_usage": True}}
    assert "usage" in call("POST /v1/chat/completions", json=streamed).values[-1]
    server.backend.answer_error = MemoryError()
    assert "error" in call("POST /v1/chat/completions", json=streamed).values[-1]
    call("POST /v1/chat/completions", status=503, json=CHAT)
    for path in ("/healthz", "/readyz", "/metrics", "/openapi.json", "/v1/models/{stream}", "/whip/{stream}"):
        call(f"GET {path}", status=204 if "whip" in path else 200)
    assert call(f"GET {ONE}").values[0]["deliveries"]
    call(f"GET {ONE}", "/v1/streams/nobody", 404)
    call(f"GET {ONE}", status=403, headers={"Origin": "https://evil.test"})
    for path in ("/v1/streams", "/v1/models", f"{ONE}/watches"):
        check.listed(f"GET {path}")
    call(f"GET {ONE}/thumbnails/{{file}}", check.listed(f"GET {ONE}/timeline")["thumbnail"])
    call(f"GET {ONE}/alerts", headers={"Last-Event-ID": "0"})
    alert = check.listed("GET /v1/alerts", params={"stream": "door", "before": 2**59, "limit": 1})
    call("GET /v1/alerts", status=400, params={"limit": 0})
    call("GET /v1/alerts/{id}/picture", alert["picture"])
    call("GET /v1/alerts/{id}/picture", "/v1/alerts/1/picture", 404)

    call("POST /whip/{stream}", status=415, content=b"")
    sdp = {"content": asyncio.run(offer()), "headers": {"Content-Type": "application/sdp"}}
    session = call("POST /whip/{stream}", status=201, **sdp).headers["Location"]
    call("GET /whip/{stream}/{session}", session, 204)
    call("DELETE /whip/{stream}/{session}", session)
    accept = {"Accept": "application/json, text/event-stream"}
    assert call("POST /mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=accept).values
    call("POST /mcp", status=202, json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    call("POST /mcp", status=400, json={}, headers=accept)
    call("POST /mcp", status=406, json={}, headers={"Accept": "text/html"})
    for status in (200, 404):
        call(f"DELETE {ONE}/watches/{{id}}", f"/v1/streams/door/watches/{added['id']}", status)
    call(f"POST {ONE}/forget")
    call(f"DELETE {ONE}")


def tour_of_a_journal(check):
    sighting = check.listed(f"GET {ONE}/sightings", params={"q": "a dog", "since": 0, "until": 9})
    check.call(f"GET {ONE}/sightings", status=400)
    check.listed(f"GET {ONE}/events", params={"since": 0, "until": 99})
    check.call(f"GET {ONE}/pictures/{{file}}", sighting["picture"])
    assert check.call("POST /v1/chat/completions", json=CHAT).values[0]["longwatch"]["evidence"]


def test_every_routes_real_reply_fits(tiny_model, tiny_index, tmp_path, monkeypatch):
    streams = {"door": StreamSettings(webhooks=(f"http://127.0.0.1:{free_port()}",))}
    with scripted_server(streams=streams) as server:
        tour_of_a_scripted_server(scripted := Checker(server))

    staged.stage(monkeypatch)
    options = {"model": str(tiny_model), "budget": 200}
    with Engine(**options) as engine:
        stream = engine.open_stream()
        stream.add_frames(staged.frames({"a dog": [(3, 6)]}, range(20)))
        stream.save(tmp_path / "door.snapshot")
    with threaded_server(local.LocalBackend(EngineConfig(**options), 2), state_dir=tmp_path) as server:
        tour_of_a_journal(real := Checker(server))
    assert scripted.succeeded | real.succeeded == routes_of(real.document)
