"""Files that the page uploads."""

import tempfile

import pytest

from longwatch.replay._media import read_frames
from longwatch.server._base import limits
from support.clips import frame_number, numbered_clip
from support.serving import door, eventually, scripted_server


@pytest.fixture
def upload_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "uploads").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def upload(server, video, name="door", **query):
    return server.post(f"/page/uploads/{name}", content=video.read_bytes(), params=query)


def read_by(server, name="door"):
    return [(frame_number(rgb), time) for rgb, time in server.backend.frames_of(name)]


def test_a_slow_model_gets_every_frame_that_ask_would_with_the_files_times(server, tmp_path, upload_folder):
    video = numbered_clip(tmp_path / "old.avi", seconds=2, fps=25)
    server.backend.may_ingest.clear()
    assert upload(server, video, title="My film").json()["file"] == {
        "name": "My film",
        "seconds": 2,
        "is_whole": False,
    }
    eventually(lambda: server.backend.num_ingesting)
    assert not list(upload_folder.iterdir())
    server.backend.may_ingest.set()
    status = server.wait_for("door", "idle", frames=1)
    assert (status["file"]["is_whole"], status["problem"], status["frames_dropped"]) == (True, None, 0)
    assert read_by(server) == [
        (frame_number(rgb), time) for rgb, time in read_frames(video, server.backend.fps)
    ]


def test_a_file_gets_a_fresh_memory_with_the_watches_and_never_mixes_with_live_video(server, clip):
    server.watch("yard", "a van", zone=[0, 0, 0.5, 1])
    server.post_frame("yard")
    assert upload(server, clip, "yard").status_code == 409
    assert server.status("yard")["frames_ingested"] == 1

    for query in ({"watches_of": "yard"}, {}):
        upload(server, clip, **query).raise_for_status()
        assert server.wait_for("door", "idle", frames=1)["frames_ingested"] == 30
        [watch] = server.listed("door", "watches")
        assert (watch["condition"], watch["zone"]) == ("a van", [0, 0, 0.5, 1])
    assert "holds a file" in server.post_frame("door").json()["error"]["message"]
    assert server.post("/whip/door", headers={"Content-Type": "application/sdp"}).status_code == 409


def test_a_declared_stream_takes_no_file(clip):
    with scripted_server(streams=door("a dog")) as server:
        assert upload(server, clip).status_code == 409


@pytest.mark.parametrize(
    ("method", "path"), [("DELETE", "/page/uploads/door"), ("POST", "/v1/streams/door/forget")]
)
def test_stop_and_forget_end_the_reading(server, tmp_path, upload_folder, method, path):
    upload(server, numbered_clip(tmp_path / "long.avi", seconds=2000))
    server.wait_for("door", "live", frames=1)
    status = server.request(method, path).json()
    assert (status["state"], status["problem"], status["file"]["is_whole"]) == ("idle", None, False)
    assert not list(upload_folder.iterdir())


def test_a_file_that_breaks_off_says_so_until_it_is_forgotten(server, tmp_path, caplog):
    whole = numbered_clip(tmp_path / "long.avi", seconds=600).read_bytes()
    cut = whole[: whole.index(b"00dc", whole.index(b"00dc", whole.index(b"movi")) + 4)]  # after one frame
    server.post("/page/uploads/door", content=cut).raise_for_status()
    status = server.wait_for("door", "idle", frames=1)
    assert "pictures end at" in status["problem"] and "not read to its end" in caplog.text
    assert not status["file"]["is_whole"]
    assert server.post("/v1/streams/door/forget").json()["problem"] is None


def test_a_frame_that_fails_ends_the_reading_and_says_why(server, clip, upload_folder):
    server.backend.frame_error = MemoryError()
    upload(server, clip)
    status = server.wait_for("door", "idle")
    assert "rest of the file" in status["problem"] and not status["file"]["is_whole"]
    assert not list(upload_folder.iterdir())


def test_a_bad_upload_is_refused_and_deleted(server, upload_folder, monkeypatch):
    neighbour = numbered_clip(upload_folder / "private.avi", seconds=2)
    playlist = f"ffconcat version 1.0\nfile {neighbour.name}\n".encode()
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 1000)
    for body, status, cause in (
        (b"", 400, "empty"),
        (b"some notes", 400, "not a video"),
        (playlist, 400, "not a video"),
        (iter([b"0" * 1001]), 413, "limit"),
    ):
        reply = server.post("/page/uploads/door", content=body)
        assert reply.status_code == status and cause in reply.text
    assert list(upload_folder.iterdir()) == [neighbour]
    assert server.get("/v1/streams/door").status_code == 404
