"""Past alerts: listing, their bounds, their files, and erasing. The engine is scripted."""

import asyncio
import errno
import json
import os
import threading

import pytest

from longwatch.server._alerts import folder, store
from longwatch.server._base import limits
from longwatch.server._streams import ServedStream
from support.cards import noise
from support.receivers import http_receiver
from support.serving import ScriptedBackend, door, encoded, eventually, raise_alerts, scripted_server


def files(state):
    return sorted(path.name for path in state.glob("alerts/*") if ".visit." not in path.name)


def test_pages_run_from_the_newest_and_each_alert_has_its_picture(server):
    for name in ("door", "gate"):
        server.watch(name)
    for name in ("door", "gate", "door"):
        raise_alerts(server, stream=name)
    server.post_frame("door", noise(1000))
    alerts = server.past_alerts()
    assert [each["stream"] for each in alerts] == ["door", "door", "gate", "door"]
    assert alerts[0]["description"] == "A grey card."
    picture = server.get(alerts[0]["picture"])
    assert (picture.content, picture.headers["content-type"]) == (
        encoded(noise(1000), "JPEG", quality=95),
        "image/jpeg",
    )

    first = server.get("/v1/alerts", params={"stream": "door", "limit": 2}).json()
    assert first == {"object": "list", "data": alerts[:2], "has_more": True}
    rest = server.get("/v1/alerts", params={"stream": "door", "before": alerts[1]["id"]}).json()
    assert (rest["data"], rest["has_more"]) == (alerts[3:], False)
    assert server.get("/v1/alerts?stream=&before=&limit=").json()["data"] == alerts
    assert server.past_alerts(stream="nowhere") == []


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=1001", "limit=x", "before=-1", "before=1.5", "stream=../a"]
)
def test_a_bad_query_is_refused_by_name(server, query):
    reply = server.get(f"/v1/alerts?{query}")
    assert reply.status_code == 400 and query.partition("=")[0] in reply.json()["error"]["message"]


@pytest.mark.parametrize("bound", ["MAX_ALERTS_KEPT", "MAX_ALERT_BYTES"])
def test_over_a_bound_the_busiest_stream_loses_its_oldest(tmp_path, monkeypatch, bound):
    with scripted_server(state_dir=tmp_path) as server:
        server.watch("gate"), server.watch("door")
        raise_alerts(server, stream="gate"), raise_alerts(server)
        oldest, quiet = server.past_alerts()
        size = len(oldest["thumbnail"]) + len(server.get(oldest["picture"]).content)
        monkeypatch.setattr(limits, bound, 3 if bound == "MAX_ALERTS_KEPT" else 3.5 * size)
        raise_alerts(server, 5)
        kept = server.past_alerts()
        assert [each["stream"] for each in kept] == ["door", "door", "gate"] and kept[-1] == quiet
        assert server.get(oldest["picture"]).json()["error"]["code"] == "alert_not_found"
        eventually(lambda: files(tmp_path) == sorted(f"{each['id']}.alert" for each in kept))


def test_a_restart_keeps_alerts_and_a_subscriber_resumes_while_the_model_loads(tmp_path):
    with scripted_server(state_dir=tmp_path) as server:
        server.watch("door", "a dog\n犬")
        raise_alerts(server, 3)
        before = server.past_alerts()
        pictures = [server.get(each["picture"]).content for each in before]
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("alerts/*")} == {0o600}

    (backend := ScriptedBackend()).may_load.clear()
    with scripted_server(backend, state_dir=tmp_path) as server:
        assert server.past_alerts() == before
        assert [server.get(each["picture"]).content for each in before] == pictures
        with server.alerts("door", **{"Last-Event-ID": str(before[2]["id"])}) as resumed:
            assert [next(resumed), next(resumed)] == [before[1], before[0]]
            backend.may_load.set()
            eventually(lambda: server.watch("door").is_success)
            raise_alerts(server)
            assert next(resumed) == server.past_alerts()[0]


def test_a_damaged_file_costs_only_its_own_alert_and_a_later_version_is_left_alone(tmp_path, caplog):
    with scripted_server(state_dir=tmp_path, streams=door("a dog")) as server:
        raise_alerts(server, 4)
        good = server.past_alerts()[0]
    cut, empty, later, _ = (tmp_path / "alerts" / name for name in files(tmp_path))
    assert json.loads(later.read_bytes().partition(b"\n")[0])["version"] == 1
    cut.write_bytes(cut.read_bytes()[:-1])
    empty.write_bytes(b"")
    later.write_text('{"version": 2}\n')
    with scripted_server(state_dir=tmp_path) as server:
        assert server.past_alerts() == [good]
    assert files(tmp_path) == [later.name, f"{good['id']}.alert"]
    assert caplog.text.count("damaged") == 2 and "from a later release" in caplog.text


@pytest.mark.parametrize("has_expired", [False, True])
@pytest.mark.parametrize(("method", "route"), [("DELETE", ""), ("POST", "/forget")])
def test_erasing_takes_one_streams_alerts_from_the_disk(tmp_path, method, route, has_expired):
    with scripted_server(state_dir=tmp_path, idle_seconds=1 if has_expired else 600) as server:
        for name in ("gate", "door"):
            server.watch(name)
            raise_alerts(server, stream=name)
        erased, kept = server.past_alerts()
        eventually(lambda: len(files(tmp_path)) == 2 and not (has_expired and server.names()))
        assert server.past_alerts() == [erased, kept]
        server.request(method, f"/v1/streams/door{route}").raise_for_status()
        assert files(tmp_path) == [f"{kept['id']}.alert"] and server.past_alerts() == [kept]
        assert not list(tmp_path.glob(f"alerts/{erased['id']}.*"))
        assert server.get(erased["picture"]).status_code == 404


def test_without_a_folder_alerts_outlast_their_stream_until_they_are_erased():
    with scripted_server(idle_seconds=1) as server:
        for name in ("door", "gate"):
            server.watch(name)
            raise_alerts(server, stream=name)
        eventually(lambda: not server.names())
        assert server.watch("door", " ").status_code == 400  # which makes the stream, and removes it again
        assert [server.get(each["picture"]).status_code for each in server.past_alerts()] == [200, 200]
        assert (
            server.delete("/v1/streams/door").is_success and server.post("/v1/streams/gate/forget").is_success
        )
        assert server.past_alerts() == [] and server.delete("/v1/streams/door").status_code == 404


def test_a_frame_under_way_leaves_no_alert_after_a_deletion(server):
    server.watch("door")
    server.backend.probability = 0.9
    server.backend.may_ingest.clear()
    (posting := threading.Thread(target=server.post_frame, args=("door",))).start()
    eventually(lambda: server.backend.num_ingesting)
    server.delete("/v1/streams/door")
    server.backend.may_ingest.set()
    posting.join()
    assert server.past_alerts() == []


def test_a_deletion_that_meets_the_streams_expiry_still_erases_its_alerts(tmp_path, monkeypatch):
    async def erase_once_expired(stream):
        stream._last_used = stream.inbox._newest_at = -1e9
        while stream.phase is not stream.phase.CLOSED:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await erase(stream)

    erase = ServedStream.erase
    monkeypatch.setattr(ServedStream, "erase", erase_once_expired)  # as when it waits for the last save
    with scripted_server(state_dir=tmp_path) as server:
        server.watch("door")
        raise_alerts(server)
        server.delete("/v1/streams/door").raise_for_status()
        assert server.past_alerts() == files(tmp_path) == []


@pytest.mark.parametrize("fault", ["full", "hanging"])
def test_a_failing_disk_loses_no_delivery_and_catches_up(tmp_path, monkeypatch, caplog, fault):
    is_mended, write = threading.Event(), folder.AlertFolder._write

    def failing(*arguments):
        if not is_mended.wait(60 if fault == "hanging" else 0):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(*arguments)

    monkeypatch.setattr(folder.AlertFolder, "_write", failing)
    monkeypatch.setattr(store, "PATIENCE_SECONDS", 0.1)
    with (
        http_receiver() as hook,
        scripted_server(
            state_dir=tmp_path, streams=door("a dog", webhooks=(f"http://{hook.address}",))
        ) as server,
    ):
        raise_alerts(server, 2)
        eventually(lambda: len(hook.received) == 2, 30)
        assert all(server.get(each["picture"]).is_success for each in server.past_alerts())
        assert files(tmp_path) == []
        if fault == "full":
            eventually(lambda: server.metric("alert_save_failures_total") > 2)
            assert caplog.text.count("alerts can't be saved") == 1 and "No space left" in caplog.text
        is_mended.set()
        eventually(lambda: [name.partition(".")[2] for name in files(tmp_path)] == ["alert"] * 2)
