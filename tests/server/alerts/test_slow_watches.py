"""The real engine, with looks that take many jobs."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cards import noise
from support.serving import eventually, state_server


@pytest.fixture
def may_end(monkeypatch):
    """Each look says yes, but not before this is set."""
    for name in ("BRIEF_WATCH_SECONDS", "WATCH_SECONDS"):
        monkeypatch.setattr(f"longwatch.engine._ingest.intake.{name}", 1e-3)
    event = threading.Event()

    def judge(looker, keyframe, thing):
        for _ in range(5):
            yield None
            time.sleep(0.001)
        while not event.wait(0.001):
            yield None
        return 5.0

    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    return event


def post_in_turn(pool, server, count):
    posts = []
    for number in range(1, count + 1):
        posts.append(pool.submit(server.post_frame, "door", noise(number)))
        eventually(lambda number=number: server.status("door")["frames_ingested"] == number)
    return posts


def test_a_slow_first_look_after_a_crash_does_not_double_an_alert(tiny_model, tmp_path, may_end):
    state, before = tmp_path / "state", tmp_path / "before"
    may_end.set()
    with state_server(tiny_model, state) as server:
        server.watch("door", "a dog")
    shutil.copytree(state, before, ignore=shutil.ignore_patterns("alerts"))
    for _ in range(2):
        shutil.copytree(before, state, dirs_exist_ok=True)  # a snapshot that knows of no alert
        with state_server(tiny_model, state) as server:
            server.post_frame("door").raise_for_status()
            assert server.listed("door", "watches")[0]["alerts"] == len(server.past_alerts()) == 1


@pytest.mark.parametrize("is_in_time", [True, False])
def test_a_stop_waits_a_while_for_the_watches(tiny_model, tmp_path, may_end, monkeypatch, caplog, is_in_time):
    monkeypatch.setattr("longwatch.server._streams.stream.LAST_WATCH_SECONDS", 30 if is_in_time else 0)
    with ThreadPoolExecutor(1) as pool, state_server(tiny_model, tmp_path) as server:
        server.watch("door", "a dog")
        [post] = post_in_turn(pool, server, 1)
        server.stop()
        if is_in_time:
            threading.Timer(0.5, may_end.set).start()
        assert post.result(30).status_code == (200 if is_in_time else 503)
    assert ("before its watches have checked" in caplog.text) != is_in_time
    with state_server(tiny_model, tmp_path) as server:
        assert len(server.past_alerts()) == is_in_time


def test_frames_that_waited_too_long_are_counted(tiny_model, tmp_path, may_end, monkeypatch):
    monkeypatch.setattr("longwatch.engine._ingest.backlog.MAX_WAIT_SECONDS", 0)
    with ThreadPoolExecutor(4) as pool, state_server(tiny_model, tmp_path) as server:
        server.watch("door", "a dog")
        posts = post_in_turn(pool, server, 4)
        may_end.set()
        assert posts[-1].result(30).json()["frames_unchecked"] == server.metric("frames_unchecked_total") == 2
