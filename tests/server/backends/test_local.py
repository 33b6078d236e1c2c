"""The server in a thread, over the real engine with tiny models."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import torch
from PIL import Image

from longwatch.engine._base import EngineConfig
from longwatch.engine._ingest import Ingest
from longwatch.server._backends.local import LocalBackend
from longwatch.server._sources import Picture
from support.cards import noise
from support.families import save_family
from support.serving import eventually, threaded_server


def local_server(model):
    config = EngineConfig(model=str(model), budget=1024, journal_mb=0)  # tiny models have few positions
    return threaded_server(LocalBackend(config, max_streams=2), max_streams=2)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["llava", "qwen2_5", "qwen3"])
def test_each_family_answers_through_the_server(family, tmp_path):
    with local_server(save_family(family, tmp_path)) as server:
        statuses = [server.post_frame("door", noise(seed)).raise_for_status().json() for seed in range(3)]
        reply = server.ask("door", max_tokens=4).raise_for_status().json()
        assert 1 <= reply["usage"]["completion_tokens"] <= 4
        assert reply["longwatch"]["seen_until"] == statuses[-1]["seen_until"]
        held = {moment["thumbnail"] for moment in server.listed("door", "timeline")}
        cited = {each["thumbnail"] for each in reply["longwatch"]["evidence"]}
        assert cited and cited <= held
        assert Image.open(io.BytesIO(server.get(cited.pop()).content)).format == "JPEG"


@pytest.fixture(scope="module")
def engine_server(tiny_model):
    with local_server(tiny_model) as server:
        yield server


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"a dog", "Invalid JSON"),
        (b"{}", "condition"),
        (b'{"condition": " "}', "empty"),
        (b'{"condition": "\\ud83d"}', "Invalid JSON"),
        (b'{"condition": "%s"}' % (b"dog " * 60), "too long"),
        (b'{"condition": "a dog", "treshold": 0.5}', "treshold"),
        (b'{"condition": "a dog", "threshold": 70}', "between 0 and 1"),
        (b'{"condition": "a dog", "debounce": true}', "debounce"),
        (b'{"condition": "a dog", "cooldown": NaN}', "cooldown"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_watch_is_refused_and_leaves_no_stream(engine_server, body, cause):
    reply = engine_server.post("/v1/streams/yard/watches", content=body)
    assert reply.status_code == 400 and cause in reply.json()["error"]["message"]
    assert engine_server.get("/v1/streams/yard").status_code == 404


def test_a_frame_is_chosen_when_the_engine_comes_to_its_stream(engine_server, monkeypatch):
    server, is_busy, may_go_on, rgb = engine_server, threading.Event(), threading.Event(), Picture.rgb

    def slow_rgb(picture):
        is_busy.set()
        may_go_on.wait(60)
        return rgb(picture)

    server.post_frame("gate")
    monkeypatch.setattr(Picture, "rgb", slow_rgb)
    with ThreadPoolExecutor(3) as pool:
        pool.submit(server.post_frame, "hall")
        assert is_busy.wait(60)
        older = pool.submit(server.post_frame, "gate", noise(1))
        assert not wait([older], timeout=0.3).done
        newer = pool.submit(server.post_frame, "gate", noise(2))
        is_older_kept = older.result(10).json()["ingested"]
        may_go_on.set()
    assert (is_older_kept, newer.result().json()["ingested"]) == (False, True)
    assert [server.delete(f"/v1/streams/{name}").status_code for name in ("gate", "hall")] == [200, 200]


def test_an_allocation_that_fails_gets_503_and_the_stream_carries_on(engine_server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Ingest, "_add", lambda *_, **__: torch.empty(2**60, dtype=torch.uint8))
        reply = engine_server.post_frame("gate")
    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "full")
    assert "out of memory" in engine_server.status("gate")["problem"]
    assert engine_server.post_frame("gate").json()["ingested"]
    engine_server.delete("/v1/streams/gate")


def test_a_watch_sees_the_first_frame_outlives_forgetting_and_is_removed(engine_server):
    server = engine_server
    added = server.watch("door", threshold=1e-9, cooldown=0)  # even random weights pass it
    watch = added.json()
    assert (added.status_code, watch["debounce"], watch["probability"]) == (201, 1, None)
    with server.alerts("door") as alerts:
        for _ in range(2):
            seen_until = server.post_frame("door", noise(1)).json()["seen_until"]
            assert next(alerts)["time"] == seen_until
            assert len(server.listed("door", "timeline")) == 1
            assert server.post("/v1/streams/door/forget").json()["memory_tokens"] == 0
    assert [each["alerts"] for each in server.listed("door", "watches")] == [2]

    assert [server.watch("door").status_code for _ in range(8)] == [201] * 7 + [503]
    removals = [
        server.delete(f"/v1/streams/door/watches/{each}") for each in (watch["id"], watch["id"], "dog")
    ]
    assert [reply.status_code for reply in removals] == [200, 404, 404]
    assert len(server.listed("door", "watches")) == 7


def test_a_long_look_holds_up_no_frame_and_the_last_post_is_answered_after_it(engine_server, monkeypatch):
    monkeypatch.setattr("longwatch.engine._ingest.intake.WATCH_SECONDS", 1e-3)
    monkeypatch.setattr("longwatch.engine._ingest.intake.BRIEF_WATCH_SECONDS", 1e-3)
    may_end = threading.Event()

    def judge(looker, keyframe, thing):
        while not may_end.wait(0.001):
            yield None
        return 5.0

    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    engine_server.post("/v1/streams/slow/watches", json={"condition": "a dog"}).raise_for_status()
    with ThreadPoolExecutor(2) as pool:
        try:
            posts = []
            for count in (1, 2):
                posts.append(pool.submit(engine_server.post_frame, "slow", noise(count)))
                eventually(lambda count=count: engine_server.status("slow")["frames_ingested"] == count)
            assert posts[0].result(30).json()["ingested"] and not wait(posts[1:], timeout=0.3).done
        finally:
            may_end.set()
        assert posts[1].result(30).json()["ingested"]
    assert len(engine_server.get("/v1/alerts?stream=slow").json()["data"]) == 1
    engine_server.delete("/v1/streams/slow")
