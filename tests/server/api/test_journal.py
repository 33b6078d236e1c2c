"""The journal through the server, over the real engine and a staged scene."""

import contextlib
import io
import json
import re
import time
from http.client import HTTPConnection

import pytest
from PIL import Image

from longwatch.engine import Engine
from longwatch.engine._base import EngineConfig
from longwatch.engine._journal import Looker, search
from longwatch.server._backends import local
from longwatch.server._base import limits
from support import staged
from support.serving import eventually, threaded_server
from support.tiny import use_index

SCRIPT = {"a dog": [(10, 13), (40, 42)], "a van": [(25, 28)]}
TIME_OF_DAY = "Did a dog come by since 3 pm?"


@pytest.fixture(scope="module")
def server(tiny_model, _tiny_index_folder, tmp_path_factory):
    """`yard` is on disk alone at first: the server's places go to two newer streams."""
    folder, options = tmp_path_factory.mktemp("state"), {"model": str(tiny_model), "budget": 200}
    with pytest.MonkeyPatch.context() as patch:
        use_index(patch, _tiny_index_folder)
        patch.setattr(local, "PROGRESS_SECONDS", 0.02)
        patch.setattr(limits, "MAX_WAITING_QUESTIONS", 1)
        staged.stage(patch)
        with Engine(**options) as engine:
            stream = engine.open_stream()
            stream.add_frames(staged.frames(SCRIPT, range(60)))
            stream.save(folder / "yard.snapshot")
            for name in ("empty", "plain"):
                engine.open_stream(journal_mb=0).save(folder / f"{name}.snapshot")
        backend = local.LocalBackend(EngineConfig(**options), max_streams=2)
        with threaded_server(backend, max_streams=2, state_dir=folder) as server:
            yield server


@pytest.fixture
def endless(monkeypatch):
    """Every look goes on until it is stopped."""

    def look(looker, *_):
        while True:
            time.sleep(0.005)
            looker._on_look()
            yield None

    monkeypatch.setattr(Looker, "phrase", look)
    monkeypatch.setattr(search, "check", look)


def periods(found):
    return [(each["start"], each["end"]) for each in found]


def text(reply):
    return reply.raise_for_status().json()["choices"][0]["message"]["content"]


def test_a_search_brings_a_saved_stream_back_and_lists_visits_with_their_pictures(server):
    assert "yard" not in server.names()
    first, second = server.listed("yard", "sightings", q="a dog", since="", until="")
    assert periods([first, second]) == SCRIPT["a dog"]
    assert set(first) == {"start", "end", "score", "moment_id", "text", "thumbnail", "picture"}
    for kind in ("thumbnail", "picture"):
        assert Image.open(io.BytesIO(server.get(first[kind]).content)).convert("L").getpixel((28, 32)) > 200
    missing = server.get(re.sub(r"-\d+", "-9999", first["picture"]))
    assert (missing.status_code, missing.json()["error"]["code"]) == (404, "picture_not_found")
    assert server.listed("yard", "sightings", q="a dog", since=20) == [second]
    assert server.listed("yard", "sightings", q="a dog", until=20) == [first]
    assert server.listed("yard", "sightings", q="a cat") == []
    assert server.metric("search_seconds_count", kind="sightings") == 4


def test_events_and_the_journals_figures(server):
    events = server.listed("yard", "events", since=20)
    assert [each["caption"] for each in events] == ["A van.", "A dog."]
    assert periods(events) == [(25, 28), (40, 42)]
    assert server.get(events[0]["picture"]).headers["content-type"] == "image/jpeg"
    journal = server.status("yard")["journal"]
    assert journal["is_on"] and journal["keyframes"] > 5
    assert server.metric("journal_bytes") == journal["num_bytes"] > 0
    assert server.metric("journal_reach_seconds") == journal["seconds"] == 59


def test_a_question_takes_its_scope_and_period_from_the_body(server):
    def ask(**scoping):
        return server.ask("yard", "Did a van come by?", max_tokens=20, longwatch=scoping)

    before = {scope: server.metric("answers_total", scope=scope) for scope in ("now", "past", "memory")}
    reply = ask(scope=None)
    assert text(reply).startswith("Yes")
    extras = reply.json()["longwatch"]
    assert (extras["scope"], extras["tpot"]) == ("past", None)
    assert server.get(extras["evidence"][0]["picture"]).is_success
    assert text(ask(since=30, until=59)).startswith("No") and text(ask(until=20)).startswith("No")
    assert [ask(scope=scope).json()["longwatch"]["scope"] for scope in ("now", "memory")] == ["now", "memory"]
    assert [server.metric("answers_total", scope=scope) - before[scope] for scope in before] == [1, 3, 1]
    assert server.metric("search_seconds_count", kind="question") == before["past"] + 3


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("yard/sightings", 400, "q must"),
        ("yard/sightings?q=" + "x" * 201, 400, "too long"),
        ("yard/sightings?q=dog&since=noon", 400, "since must be a number"),
        ("yard/events?until=nan", 400, "until must be a number"),
        ("yard/events?since=9&until=2", 400, "is after until"),
        ("nobody/events", 404, "No stream"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_search_is_refused(server, path, status, cause):
    reply = server.get(f"/v1/streams/{path}")
    assert reply.status_code == status and cause in reply.json()["error"]["message"]


def test_a_search_takes_a_questions_place_until_its_client_leaves(server, endless):
    with contextlib.closing(HTTPConnection("127.0.0.1", server.base_url.port)) as connection:
        connection.request("GET", "/v1/streams/yard/sightings?q=a+dog")
        eventually(lambda: server.metric("questions_waiting") == 1)
        assert [server.ask("yard").status_code, server.get("/v1/streams/yard/events").status_code] == [
            429
        ] * 2
    eventually(lambda: server.metric("questions_waiting") == 0)


def test_a_long_answer_shows_its_looks_until_its_client_leaves(server, endless):
    body = {"model": "yard", "messages": [{"role": "user", "content": "Did a dog come by?"}], "stream": True}
    with server.stream("POST", "/v1/chat/completions", json=body) as reply:
        chunks = (json.loads(line[5:]) for line in reply.iter_lines() if line)
        _, first, second = (next(chunks) for _ in range(3))
    assert 0 < first["longwatch"]["looks"] < second["longwatch"]["looks"]
    eventually(lambda: server.metric("questions_waiting") == 0)


def test_restored_and_new_streams_know_the_time_of_day_before_any_save(server):
    server.listed("yard", "timeline")
    server.delete("/v1/streams/empty")
    server.delete("/v1/streams/plain")
    server.post_frame("door").raise_for_status()
    for name in ("yard", "door"):
        reply = server.ask(name, TIME_OF_DAY)
        assert reply.json()["longwatch"]["scope"] == "past" and "no time of day" not in text(reply)
