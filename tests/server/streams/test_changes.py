"""What a server writes between whole snapshots, and the bound on expired streams."""

import errno
import os
import shutil

import pytest

from longwatch.engine import Engine
from longwatch.engine._base import ChangesFile
from support.cards import noise
from support.serving import eventually, saved_stream, state_server


def post_and_wait(server, path, *seeds):
    for seed in seeds:
        status = server.post_frame(path.stem, noise(seed)).raise_for_status().json()
    eventually(lambda: saved_stream(path).get("frames_ingested") == status["frames_ingested"])


def names(folder):
    return {path.name for path in folder.iterdir()} - {".lock", "alerts"}


@pytest.fixture(scope="module")
def crashed(tiny_model, tmp_path_factory):
    """A running server's folder, as a crash would leave it, and what its stream then remembered."""
    folder, copy = tmp_path_factory.mktemp("state"), tmp_path_factory.mktemp("crashed")
    with state_server(tiny_model, folder, save_seconds=0.1) as server:
        post_and_wait(server, path := folder / "door.snapshot", 0)
        first = path.read_bytes()
        server.watch("door", threshold=1e-9)
        post_and_wait(server, path, *range(1, 20))
        assert path.read_bytes() == first and ChangesFile(path).path.stat().st_mode & 0o777 == 0o600
        remembered = server.remembered("door")
        shutil.copytree(folder, copy, dirs_exist_ok=True)
    assert names(folder) == {"door.snapshot"} and saved_stream(path)["frames_ingested"] == 20
    return copy, remembered


@pytest.fixture
def folder(crashed, tmp_path):
    return shutil.copytree(crashed[0], tmp_path / "state")


def test_a_crash_loses_nothing_that_was_saved_and_no_watch_alerts_again(tiny_model, crashed, folder):
    with state_server(tiny_model, folder, save_seconds=0.1) as server:
        after, before = server.remembered("door"), crashed[1]
        assert all(after[part] == before[part] for part in ("status", "timeline", "watches"))
        post_and_wait(server, folder / "door.snapshot", 20)
        assert len(server.past_alerts()) == server.listed("door", "watches")[0]["alerts"] == 1


@pytest.mark.parametrize(("method", "route"), [("DELETE", ""), ("POST", "/forget")])
def test_erasing_takes_the_changes_too(tiny_model, folder, method, route):
    with state_server(tiny_model, folder) as server:
        server.request(method, f"/v1/streams/door{route}").raise_for_status()
        assert names(folder) == ({"door.snapshot"} if route else set())
        assert not any(b"JFIF" in (folder / name).read_bytes() for name in names(folder))


def test_damaged_changes_are_set_aside_and_their_snapshot_opens(tiny_model, folder, caplog):
    os.truncate(changes := ChangesFile(folder / "door.snapshot").path, 9000)
    with state_server(tiny_model, folder) as server:
        assert server.status("door")["frames_ingested"] == 1
    [aside] = folder.glob("*.set-aside-*")
    assert f"damaged changes in {changes.name}" in caplog.text and aside.stat().st_size == 9000


def test_a_disk_with_no_room_for_a_whole_snapshot_still_gets_the_last_frames(tiny_model, folder, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("longwatch.engine._stream.write_atomically", full_disk)
    with state_server(tiny_model, folder) as server:
        server.post_frame("door", noise(20))
    assert saved_stream(folder / "door.snapshot")["frames_ingested"] == 21


def test_the_oldest_expired_streams_go_but_none_that_was_stored_for_good(tiny_model, tmp_path, caplog):
    with Engine(tiny_model, budget=200, journal_mb=0) as engine, engine.open_stream() as stream:
        stream.add_frame(noise(0), time=0)
        stream.save(tmp_path / "earlier.snapshot")
    room_gb = 2.5 * (tmp_path / "earlier.snapshot").stat().st_size / 1e9
    with state_server(tiny_model, tmp_path, idle_seconds=0.01, expired_gb=room_gb) as server:
        for name in ("earlier", "first", "second", "third"):
            server.post_frame(name, noise(0)).raise_for_status()
            eventually(lambda: not server.names())
        eventually(lambda: "expired stream first is deleted" in caplog.text)
        assert names(tmp_path) == {"earlier.snapshot", "second.snapshot", "third.snapshot"}
