"""`/mcp` through the official SDK's client."""

import asyncio
import base64
import contextlib
import io
import time
from datetime import datetime

import httpx2
import numpy as np
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from PIL import Image

from longwatch.engine import Engine
from longwatch.engine._base import EngineConfig, checked_watch
from longwatch.server._backends import local
from longwatch.server._base import limits
from longwatch.server._options import StreamSettings
from support import staged
from support.serving import ScriptedBackend, eventually, scripted_server, threaded_server

MODES = ["auto", "legacy"]  # the newest protocol, and the one with a handshake
HEADERS = {"Accept": "application/json, text/event-stream"}
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@contextlib.asynccontextmanager
async def connected(server, mode="auto", path="/mcp", **headers):
    if "authorization" in server.headers:
        headers["Authorization"] = server.headers["authorization"]
    async with (
        httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False) as http,
        Client(streamable_http_client(server.url + path, http_client=http), mode=mode) as client,
    ):
        yield client


def call(server, tool, mode="auto", **arguments):
    async def run():
        async with connected(server, mode) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(run())


def reply(server, tool, **arguments):
    result = call(server, tool, **arguments)
    assert not result.is_error, result.content
    return result.structured_content


def refusal(server, tool, **arguments):
    result = call(server, tool, **arguments)
    assert result.is_error
    return result.content[0].text


def shade(server, **arguments):
    """Of the picture's middle."""
    [content] = call(server, "get_picture", **arguments).content
    assert (content.type, content.mime_type) == ("image", "image/jpeg")
    image = Image.open(io.BytesIO(base64.b64decode(content.data)), formats=["JPEG"])
    return image.convert("L").getpixel((28, 32))


def card(level):
    return np.full((48, 64, 3), level, np.uint8)


def list_tools(server, *arguments, **headers):
    async def run():
        async with connected(server, *arguments, **headers) as client:
            return {tool.name: tool for tool in (await client.list_tools()).tools}

    return asyncio.run(run())


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
@pytest.mark.parametrize("mode", MODES)
def test_the_tools_describe_themselves(server, mode, path):
    assert server.post(path, json=LIST, headers=HEADERS).status_code == 200  # and no redirect
    tools = list_tools(server, mode, path)
    reading = {"list_streams", "ask", "find", "list_events", "get_picture", "list_alerts", "list_watches"}
    assert set(tools) == reading | {"add_watch", "remove_watch"}
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == reading
    for tool in tools.values():
        assert tool.description
        assert all(each["description"] for each in tool.input_schema["properties"].values())


@pytest.mark.parametrize("mode", MODES)
def test_a_question_is_answered_and_counted(server, mode):
    server.post_frame("door", card(20))
    server.post_frame("door", card(220))
    [door] = reply(server, "list_streams", mode=mode)["streams"]
    assert (door["name"], door["frames_ingested"]) == ("door", 2)
    assert door["seen_until"] <= door["now"] < 60
    server.backend.cited, before = (0,), server.metric("questions_total", outcome="answered")
    answer = reply(server, "ask", mode=mode, stream="door", question="Who?", scope="past", since=1)
    [evidence], [asked] = answer["evidence"], server.backend.questions
    assert (answer["answer"], asked.text, asked.scope, asked.since) == ("A grey card.", "Who?", "past", 1)
    assert datetime.fromisoformat(evidence["local_time"]).timestamp() == pytest.approx(time.time(), abs=60)
    assert server.metric("questions_total", outcome="answered") == before + 1
    assert shade(server, stream="door") == pytest.approx(220, abs=3)


def test_watches_are_the_same_as_over_http(server):
    watch = reply(server, "add_watch", stream="door", condition="a dog", zone=[0, 0, 0.5, 1], threshold=0.8)
    assert (watch["zone"], watch["threshold"]) == ([0, 0, 0.5, 1], 0.8)
    assert reply(server, "list_watches", stream="door")["watches"] == server.listed("door", "watches") != []
    assert reply(server, "remove_watch", stream="door", watch_id=watch["id"])["deleted"]
    assert server.listed("door", "watches") == []


def test_past_alerts_page_and_have_pictures(server):
    server.watch("door", threshold=0.05)
    for level in (20, 120, 220):
        server.post_frame("door", card(level))
    newest, middle = reply(server, "list_alerts", limit=2)["alerts"]
    [oldest] = reply(server, "list_alerts", stream="door", before=middle["id"])["alerts"]
    assert (newest["stream"], newest["description"]) == ("door", "A grey card.")
    assert "thumbnail" not in newest
    shades = [shade(server, stream="door", alert_id=each["id"]) for each in (oldest, middle, newest)]
    assert shades == pytest.approx([20, 120, 220], abs=3)
    server.post("/v1/streams/door/forget")
    assert reply(server, "list_alerts")["alerts"] == []
    assert "not_found" in refusal(server, "get_picture", stream="door", alert_id=newest["id"])


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("look", {}, "bad_input: No tool is named 'look'. The tools are: list_streams"),
        ("ask", {"stream": "yard", "question": "Who?"}, "stream_not_found: No stream is named 'yard'. The"),
        ("ask", {"question": "Who?"}, "no_frames: "),
        ("ask", {}, "bad_input: question: Field required"),
        ("ask", {"question": " "}, "bad_input: The question is empty"),
        ("ask", {"question": "why " * 600}, "too_large: "),
        ("ask", {"question": "Who?", "scope": "all"}, "bad_input: scope: "),
        ("find", {"query": "a dog", "from": 3}, "bad_input: find has no argument 'from'. It takes: stream"),
        ("list_events", {"since": 5, "until": 1}, "bad_input: since (5 s) is after until"),
        ("get_picture", {}, "no_frames: "),
        ("get_picture", {"moment_id": 1, "alert_id": 1}, "bad_input: Give moment_id or alert_id"),
        ("list_alerts", {"limit": 10**6}, "bad_input: limit"),
        ("add_watch", {"condition": "a dog", "zone": [0, 0, 640, 480]}, "bad_input: zone must be"),
        ("add_watch", {"condition": "a dog", "webhook": "http://127.0.0.1"}, "bad_input: add_watch has no"),
        ("remove_watch", {"watch_id": 10**9}, "watch_not_found: "),
    ],
)
def test_a_refusal_names_its_cause(server, tool, arguments, cause):
    server.watch("door")
    assert refusal(server, tool, **{"stream": "door", **arguments}).startswith(cause)


def test_a_crash_goes_to_the_log_and_not_to_the_client(server, caplog):
    server.post_frame("door")
    server.backend.answer_error = RuntimeError("a private path")
    assert "private" not in refusal(server, "ask", stream="door", question="Who?")
    assert "a private path" in caplog.text


@pytest.mark.parametrize("mode", MODES)
def test_a_question_holds_one_of_the_shared_places_until_its_client_leaves(monkeypatch, mode):
    monkeypatch.setattr(limits, "MAX_WAITING_QUESTIONS", 1)

    async def ask_and_leave(server):
        async with connected(server, mode) as client:
            question = {"stream": "door", "question": "Who?"}
            asking = asyncio.create_task(client.call_tool("ask", question))
            await asyncio.to_thread(eventually, lambda: server.backend.num_answering)
            assert server.ask("door").status_code == 429
            assert (await client.call_tool("ask", question)).content[0].text.startswith("busy: ")
            asking.cancel()

    with scripted_server() as server:
        server.post_frame("door")
        server.backend.may_finish.clear()
        asyncio.run(ask_and_leave(server))
        eventually(lambda: server.metric("questions_total", outcome="cancelled") == 1, 20)
        server.backend.may_finish.set()
        assert server.ask("door").is_success


def test_it_is_guarded_like_every_route(server):
    def status(**headers):
        return server.post("/mcp", json=LIST, headers=HEADERS | headers).status_code

    assert (status(Host="evil.test"), status(Origin="https://evil.test")) == (403, 403)
    large = b" " * (limits.MAX_BODY_BYTES + 1)
    for body in (large, iter([large])):  # with a stated length, and without
        refused = server.post("/mcp", content=body, headers=HEADERS | {"Content-Type": "application/json"})
        assert (refused.status_code, refused.json()["error"]["code"]) == (413, "too_large")
    assert server.get("/mcp", headers=HEADERS).status_code == 405  # no stream that stays open


def test_an_allowed_host_name_works():
    with scripted_server(allowed_hosts=("cam.test",)) as server:
        assert "ask" in list_tools(server, Host="cam.test", Origin="https://cam.test")


def test_the_token_is_needed_and_is_enough_under_any_name_while_the_model_loads():
    backend = ScriptedBackend()
    backend.may_load.clear()
    streams = {"door": StreamSettings(watches=(checked_watch("a dog"),))}
    with scripted_server(backend, token="key", streams=streams) as server:
        for path in ("/mcp", "/mcp/"):
            assert server.post(path, json=LIST, headers={"Authorization": "Bearer no"}).status_code == 401
        assert "ask" in list_tools(server, Host="192.0.2.1:7860")
        assert refusal(server, "ask", stream="door", question="Who?").startswith("loading: ")
        backend.may_load.set()
        [watch] = eventually(lambda: server.get("/readyz").is_success and server.listed("door", "watches"))
        assert refusal(server, "remove_watch", stream="door", watch_id=watch["id"]).startswith("declared: ")


def test_the_journal_of_a_real_engine(tiny_model, tiny_index, tmp_path, monkeypatch):
    staged.stage(monkeypatch)
    visits, options = [(3, 6), (20, 22)], {"model": str(tiny_model), "budget": 200}
    with Engine(**options) as engine:
        stream = engine.open_stream()
        stream.add_frames(staged.frames({"a dog": visits}, range(30)))
        stream.save(tmp_path / "yard.snapshot")
    with threaded_server(local.LocalBackend(EngineConfig(**options), 2), state_dir=tmp_path) as server:
        found = reply(server, "find", stream="yard", query="a dog")["sightings"]
        assert [(each["start"], each["end"]) for each in found] == visits
        assert len(reply(server, "find", stream="yard", query="a dog", since=10)["sightings"]) == 1
        assert server.metric("search_seconds_count", kind="sightings") == 2
        assert shade(server, stream="yard", moment_id=found[0]["moment_id"]) > 200
        events = reply(server, "list_events", stream="yard")["events"]
        assert [each["caption"] for each in events] == [e["caption"] for e in server.listed("yard", "events")]
        assert events
        assert refusal(server, "get_picture", stream="yard", moment_id=999).startswith("picture_not_found")
        assert refusal(server, "find", stream="yard", query="").startswith("bad_input")
