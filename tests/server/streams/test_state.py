"""`--state-dir`, over the real engine with a tiny model."""

import concurrent.futures
import errno
import os
import shutil
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pytest

from longwatch.cli._main import main
from longwatch.engine import Engine, InputError
from longwatch.server._streams.clock import StreamClock
from longwatch.server._streams.state_dir import StateDir
from support.cards import noise
from support.serving import OWN_POLICY, eventually, saved_stream, serve_command, state_server

OF_ANOTHER_MODEL = Path(__file__).parents[2] / "engine/version-1.snapshot"


def post(server, name, seeds):
    return [server.post_frame(name, noise(seed)).raise_for_status().json() for seed in seeds][-1]


def wait_until_saved(path, frames):
    eventually(lambda: saved_stream(path).get("frames_ingested") == frames)


def files(folder):
    return {path.name for path in folder.iterdir()} - {".lock"}


@pytest.fixture(scope="module")
def saving(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    with state_server(tiny_model, folder, save_seconds=0.1) as server:
        yield server, folder


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="can't limit another process's files")
@pytest.mark.slow
def test_streams_outlast_a_disk_that_refuses_and_kill_9(tiny_model, tmp_path, capsys):
    folder = tmp_path / "state"
    options = ("--budget", 200, "--state-dir", folder, "--save-seconds", 0.1)
    with state_server(tiny_model, folder) as server:  # only a whole snapshot promises the very same answers
        server.watch("door", threshold=1e-9)
        last = post(server, "door", range(4))
    with serve_command(tiny_model, *options) as server:
        server.watch("door", "a cat appears", threshold=1 - 1e-9)
        eventually(lambda: len(saved_stream(folder / "door.snapshot").get("watches", ())) == 2)
        before = server.remembered("door")
        assert [path.stat().st_mode & 0o777 for path in (folder, folder / "door.snapshot")] == [0o700, 0o600]

        assert main(["serve", "--port", "0", "--state-dir", str(folder)]) == 2
        assert "in use by another server" in capsys.readouterr().err

        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (12_000, 12_000))
        post(server, "door", [4])
        eventually(lambda: server.metric("snapshots_total", outcome="failed") >= 2)
        assert server.log().count("stream door can't be saved: File too large") == 1
        assert (
            post(server, "door", [5])["frames_ingested"] == 6 and server.ask("door", max_tokens=1).is_success
        )
        server.process.kill()
    (folder / "door.snapshot.partial").write_bytes(b"half a save")

    with state_server(tiny_model, folder) as server:
        assert server.names() == {"door"} and files(folder) == {
            "door.snapshot",
            "door.snapshot.changes",
            "alerts",
        }
        assert server.remembered("door") == before
        sent_at = time.time()
        status = post(server, "door", [6])
        assert (status["frames_ingested"], status["started_at"]) == (5, last["started_at"])
        assert sent_at - 0.1 < status["started_at"] + status["seen_until"] < time.time() + 0.1
    assert saved_stream(folder / "door.snapshot")["frames_ingested"] == 5  # at shutdown: no minute has passed


def test_time_rises_even_if_the_wall_clock_was_put_back():
    clock = StreamClock(started_at=time.time() + 3600, earliest=50)
    now = time.monotonic()
    assert clock.at(now - 10) == 50 and 51 <= clock.at(now + 1) < 60


def test_a_start_restores_what_fits_and_sets_aside_what_it_cannot_trust(
    saving, tiny_model, tmp_path, clip, caplog
):
    earlier_server, folder = saving
    post(earlier_server, "old", range(2))
    wait_until_saved(folder / "old.snapshot", 2)
    good = (folder / "old.snapshot").read_bytes()
    bad = {"cut": good[:-1], "empty": b"", "foreign": OF_ANOTHER_MODEL.read_bytes()}
    for age, (name, content) in enumerate({**bad, "new": good, "old": good, "camera": good}.items()):
        (path := tmp_path / f"{name}.snapshot").write_bytes(content)
        os.utime(path, (1e9 - age, 1e9 - age))
    shutil.copy(path, stranger := tmp_path / "camera - Copy.snapshot")

    with state_server(tiny_model, tmp_path, max_streams=2, sources=(f"camera={clip}",)) as server:
        assert server.names() == {"camera", "new"}
        for name, content in bad.items():
            [aside] = tmp_path.glob(f"{name}.*")
            assert aside.read_bytes() == content and f"set aside as {aside}" in caplog.text
        assert "is from another model" in caplog.text and "is damaged" in caplog.text
        assert server.metric("snapshots_total", outcome="set_aside") == 3
        assert server.status("camera")["started_at"] == server.status("new")["started_at"]
        server.wait_for("camera", frames=3)

        assert server.ask("old", max_tokens=1).is_success  # takes the place of one that nobody has used
        assert server.names() == {"camera", "old"}
        assert server.ask("new").json()["error"]["code"] == "full"
        assert server.delete("/v1/streams/new").is_success and not (tmp_path / "new.snapshot").exists()
        assert server.delete("/v1/streams/camera").is_success
        assert server.wait_for("camera", frames=1)["started_at"] > server.status("old")["started_at"]
    assert stranger.read_bytes() == good and len(list(tmp_path.glob("*.set-aside-*"))) == 3


def test_a_file_from_python_is_served_unless_it_needs_a_users_policy(
    tiny_model, tmp_path, monkeypatch, caplog
):
    (tmp_path / "served_policy.py").write_text(OWN_POLICY)
    monkeypatch.syspath_prepend(tmp_path)
    (folder := tmp_path / "state").mkdir()
    with Engine(tiny_model, budget=200, journal_mb=0) as engine:
        for name, policy in (("plain", "hermes"), ("own", "served_policy:Newest")):
            stream = engine.open_stream(policy=policy)
            stream.add_frame(noise(0), time=5000)
            stream.note.update(camera="north", started_at="noon")
            stream.save(folder / f"{name}.snapshot")
    own = (folder / "own.snapshot").read_bytes()

    with state_server(tiny_model, folder, save_seconds=0.1) as server:
        assert server.names() == {"plain"} and "keeps its own policy hermes" in caplog.text
        server.ask("plain", "Kept?", max_tokens=1)  # its policy makes that a change
        assert eventually(lambda: saved_stream(folder / "plain.snapshot")["last_exchange"])[0] == "Kept?"
        status = post(server, "plain", [1])
        assert (
            status["seen_until"] > 5000
            and abs(status["started_at"] + status["seen_until"] - time.time()) < 60
        )
        for reply in (server.ask("own"), server.post_frame("own")):
            assert (reply.status_code, reply.json()["error"]["code"]) == (503, "storage")
            assert "served_policy:Newest" in reply.text
    assert (folder / "own.snapshot").read_bytes() == own
    assert saved_stream(folder / "plain.snapshot")["note"]["camera"] == "north"


@pytest.mark.slow
def test_an_expired_stream_comes_back_and_one_that_cannot_be_saved_stays(tiny_model, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def wait_for_expiry():
        eventually(lambda: server.get("/v1/streams/door").status_code == 404)

    with state_server(tiny_model, tmp_path, idle_seconds=0.3) as server:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full_disk)
            first = post(server, "door", range(2))
            eventually(lambda: server.metric("snapshots_total", outcome="failed") >= 2)
            assert server.names() == {"door"}
            before = server.remembered("door")
        wait_for_expiry()
        assert files(tmp_path) == {"door.snapshot"}
        assert server.watch("door", " ").status_code == 400  # which removes a stream that it has just made
        wait_for_expiry()
        assert server.ask("door", "What was there?", max_tokens=6).json()["choices"] == before["answer"][0]
        wait_for_expiry()
        assert server.metric("snapshots_total", outcome="saved") == 1  # nothing has changed since
        status = post(server, "door", [2])
        assert status["frames_ingested"] == 3 and status["seen_until"] > first["seen_until"]
        wait_for_expiry()
        assert server.post("/v1/streams/door/forget").is_success and not files(tmp_path)


@pytest.mark.parametrize(("method", "route"), [("DELETE", ""), ("POST", "/forget")])
def test_a_save_under_way_does_not_undo_erasing(saving, monkeypatch, method, route):
    (server, folder), is_saving, may_save = saving, threading.Event(), threading.Event()
    fsync = os.fsync

    def slow_fsync(descriptor):
        if not is_saving.is_set():
            is_saving.set()
            may_save.wait(60)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", slow_fsync)
    post(server, "gate", [0])
    assert is_saving.wait(60)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        erasing = threads.submit(server.request, method, f"/v1/streams/gate{route}")
        assert not concurrent.futures.wait([erasing], timeout=0.5).done
        may_save.set()
        assert erasing.result().is_success
    assert not list(folder.glob("gate*"))
    post(server, "gate", [1])
    assert len(server.listed("gate", "timeline")) == 1
    server.delete("/v1/streams/gate")


def test_forgetting_leaves_only_the_watches_on_disk(saving):
    server, folder = saving
    watch = server.watch("yard").json()
    post(server, "yard", range(2))
    wait_until_saved(path := folder / "yard.snapshot", 2)
    assert b"\xff\xd8\xff" in path.read_bytes()  # a JPEG
    server.post("/v1/streams/yard/forget").raise_for_status()
    left = saved_stream(path)
    assert (left["moments"], left["present"], left["cursor"]["length"]) == ([], None, left["prompt_tokens"])
    assert [each["id"] for each in left["watches"]] == [watch["id"]] and b"JFIF" not in path.read_bytes()
    server.delete(f"/v1/streams/yard/watches/{watch['id']}")
    eventually(lambda: not path.exists())


def test_names_stay_inside_the_folder_and_apart_where_case_is_ignored(tmp_path):
    folder = StateDir(tmp_path, save_seconds=1)
    names = ["door", "Door", "DOOR", "a..", "door.snapshot"]
    for name in names:
        folder.path(name).touch()
    assert len({name.lower() for name in files(tmp_path)}) == len(names)
    for name in ("..", "../door", "/door", "a/../../door", "a\\b", ""):
        with pytest.raises(InputError):
            folder.path(name)
    folder.close()
    assert StateDir(tmp_path, save_seconds=1).names == set(names)


def test_without_the_option_nothing_is_written(tiny_model, tmp_path, clip, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for variable in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    with state_server(tiny_model, None, save_seconds=0.1) as server:
        server.watch("door", threshold=1e-9)
        server.post("/page/uploads/door", content=clip.read_bytes()).raise_for_status()
        server.wait_for("door", "idle", frames=1)
        assert server.remembered("door")["timeline"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
