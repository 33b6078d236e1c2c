"""Streams and watches that the configuration declares."""

import dataclasses
import time

from longwatch.engine._base import MAX_WATCHES, EngineConfig, checked_watch
from longwatch.server._backends.local import LocalBackend
from longwatch.server._options import StreamSettings
from support.cards import noise
from support.serving import ScriptedStream, door, scripted_server, threaded_server


def conditions(server):
    return [each["condition"] for each in server.listed("door", "watches")]


def test_restarts_follow_the_file_and_keep_what_has_not_changed(tiny_model, tmp_path, caplog):
    def started(*watches):
        backend = LocalBackend(EngineConfig(model=tiny_model, budget=200, journal_mb=0), max_streams=1)
        streams = {"door": StreamSettings(watches=watches)} if watches else {}
        return threaded_server(backend, state_dir=tmp_path, streams=streams)

    dog = checked_watch("a dog", threshold=1e-9, zone=[0, 0.5, 0.5, 1])
    with started(dog, checked_watch("a cat"), checked_watch("a fox")) as server:
        server.watch("door", "a hat", zone=[0, 0, 0.5, 0.5]).raise_for_status()
        server.post_frame("door", noise(0)).raise_for_status()
        fired, cat, _, users = server.listed("door", "watches")
        assert (fired["alerts"], fired["zone"], users["zone"]) == (1, [0, 0.5, 0.5, 1], [0, 0, 0.5, 0.5])

    with started(checked_watch("a cat", cooldown=99), dog) as server:
        *unchanged, edited = server.listed("door", "watches")
        assert unchanged == [fired, users]
        assert (edited["condition"], edited["cooldown"]) == ("a cat", 99) and edited["id"] != cat["id"]
        server.watch("door", "a cap").raise_for_status()

    many = [checked_watch(f"a box with {count} dots") for count in range(MAX_WATCHES - 1)]
    with started(*many) as server:
        assert conditions(server) == ["a hat", *(watch.condition for watch in many)]
        assert "'a cap' gave way" in caplog.text

    with started() as server:
        assert conditions(server) == ["a hat"]


def test_a_declared_stream_keeps_its_place_and_its_watches():
    with scripted_server(streams=door("a dog"), max_streams=1, idle_seconds=0.01) as server:
        [declared] = server.listed("door", "watches")
        assert server.post_frame("gate").json()["error"]["code"] == "full"
        assert server.post_frame("door").is_success and server.watch("door", "a hat").is_success
        assert (
            server.delete(f"/v1/streams/door/watches/{declared['id']}").json()["error"]["code"] == "declared"
        )
        server.post("/v1/streams/door/forget").raise_for_status()
        time.sleep(1.1)  # two rounds of expiry
        assert conditions(server) == ["a dog", "a hat"]
        server.delete("/v1/streams/door").raise_for_status()
        assert conditions(server) == ["a dog"] and server.status("door")["frames_ingested"] == 0


def test_a_stream_is_sampled_at_its_own_rate(clip):
    streams = {"door": StreamSettings(str(clip), fps=0.001), "gate": StreamSettings(str(clip))}
    with scripted_server(streams=streams) as server:
        server.wait_for("gate", frames=20)
        assert 1 <= server.status("door")["frames_ingested"] <= 2  # one may be from before the model came


def test_a_caveat_is_logged_once(monkeypatch, caplog):
    def add_watch(stream, **settings):
        watch = dataclasses.replace(add(stream, **settings), caveat="One frame can't show running.")
        stream._watches[watch.id] = watch
        return watch

    add = ScriptedStream.add_watch
    monkeypatch.setattr(ScriptedStream, "add_watch", add_watch)
    with scripted_server(streams=door("a dog runs")) as server:
        server.post("/v1/streams/door/forget").raise_for_status()
        server.post_frame("door").raise_for_status()
    [warning] = [each for each in caplog.records if each.levelname == "WARNING"]
    assert warning.message == "stream door, watch 'a dog runs': One frame can't show running."
