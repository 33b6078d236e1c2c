"""The timeline, evidence, forgetting and alerts over HTTP. The engine is scripted."""

import base64
import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

from longwatch.server._alerts import log
from longwatch.server._base import limits
from support.cards import noise
from support.serving import encoded, eventually


def code(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_the_timeline_and_both_kinds_of_reply_point_at_the_same_pictures(server):
    times = [server.post_frame("door", noise(seed)).json()["seen_until"] for seed in range(2)]
    moments = server.listed("door", "timeline")
    assert [moment["time"] for moment in moments] == times
    assert moments[0]["held"] == {"sensory": 0.25, "working": 0.5, "long_term": 1}
    path = moments[1]["thumbnail"]
    assert server.get(path).content == encoded(noise(1), "JPEG")

    server.backend.cited = (1,)
    picture = path.replace("/thumbnails/", "/pictures/")
    evidence = [{"moment_id": 1, "time": times[1], "weight": 0.25, "thumbnail": path, "picture": picture}]
    assert server.ask("door").json()["longwatch"]["evidence"] == evidence
    *_, ending, _done = server.ask("door", stream=True).text.strip().split("\n\n")
    assert json.loads(ending.removeprefix("data:"))["longwatch"]["evidence"] == evidence

    server.delete("/v1/streams/door")
    for _ in range(2):
        server.post_frame("door")
    for stale in (path, f"{path}x", "/v1/streams/door/thumbnails/1"):
        assert code(server.get(stale)) == (404, "thumbnail_not_found")


def test_forgetting_takes_frames_on_their_way_in_and_alerts_but_leaves_watches(server):
    backend = server.backend
    server.watch("door")
    backend.probability = 0.9
    server.post_frame("door")
    [moment] = server.listed("door", "timeline")
    backend.may_ingest.clear()
    with ThreadPoolExecutor() as pool:
        pool.submit(server.post_frame, "door")
        eventually(lambda: backend.num_ingesting)
        waiting = [pool.submit(server.post_frame, "door") for _ in range(2)]
        eventually(lambda: server.status("door")["frames_dropped"])  # one has replaced the other
        forgetting = pool.submit(server.post, "/v1/streams/door/forget")
        assert [each.result().json()["ingested"] for each in waiting] == [False, False]
        backend.may_ingest.set()
    status = forgetting.result().json()
    assert (status["memory_tokens"], status["seen_until"], status["frames_ingested"]) == (0, None, 2)
    assert server.listed("door", "timeline") == server.past_alerts(stream="door") == []
    assert [server.get(path).status_code for path in (moment["thumbnail"], "/page/previews/door")] == [
        404
    ] * 2
    assert code(server.ask("door")) == (409, "no_frames")

    assert len(server.listed("door", "watches")) == 1
    server.post_frame("door")
    assert server.ask("door").is_success and len(server.listed("door", "timeline")) == 1


def test_every_subscriber_gets_new_alerts_until_the_stream_is_deleted(server):
    condition, before = 'a "dog"\n\ndata: 1 \u2028 <b>犬</b>', server.metric("alerts_total")
    watch = server.watch("door", condition).json()
    server.backend.probability = 0.9
    server.post_frame("door")
    with server.alerts("door") as first, server.alerts("door") as second:
        status = server.post_frame("door", noise(1)).json()
        alert = next(first)
        server.delete("/v1/streams/door")
        assert (list(first), list(second)) == ([], [alert])
    assert (alert["watch_id"], alert["condition"], alert["probability"]) == (watch["id"], condition, 0.9)
    assert (
        alert["unix_time"] == status["started_at"] + alert["time"] and alert["time"] == status["seen_until"]
    )
    assert base64.b64decode(alert["thumbnail"].removeprefix("data:image/jpeg;base64,")) == encoded(
        noise(1), "JPEG"
    )
    assert server.metric("alerts_total") == before + 2
    assert code(server.get("/v1/streams/door/alerts")) == (404, "stream_not_found")


def test_a_subscriber_catches_up_on_a_bounded_number_of_alerts(server):
    server.backend.probability = 0.9
    for _ in range(8):
        server.watch("door")
    times = [
        server.post_frame("door").json()["seen_until"] for _ in range(limits.MAX_ALERTS_REPLAYED // 8 + 1)
    ]
    assert server.get("/v1/streams/door/alerts", headers={"Last-Event-ID": "x"}).status_code == 400
    with server.alerts("door", **{"Last-Event-ID": "0"}) as from_the_start:
        oldest = next(from_the_start)
        with server.alerts("door", **{"Last-Event-ID": str(oldest["id"])}) as resumed:
            server.delete("/v1/streams/door")
            rest = list(resumed)
        assert list(from_the_start) == rest
    assert (oldest["time"], len(rest)) == (times[1], limits.MAX_ALERTS_REPLAYED - 1)


def test_subscribers_are_bounded_kept_alive_and_let_go(server, monkeypatch):
    def subscribe():
        return server.stream("GET", "/v1/streams/door/alerts")

    def status_of_another():
        with subscribe() as reply:
            return reply.status_code

    server.post_frame("door")
    with contextlib.ExitStack() as stack:
        replies = [stack.enter_context(subscribe()) for _ in range(limits.MAX_ALERT_SUBSCRIBERS)]
        assert {reply.status_code for reply in replies} == {200}
        assert status_of_another() == 429
    eventually(lambda: status_of_another() == 200)
    monkeypatch.setattr(log, "QUIET_SECONDS", 0.01)
    with subscribe() as reply:
        assert any(line.startswith(":") for line in reply.iter_lines())
