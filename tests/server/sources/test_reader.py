"""The operator's sources, which the server reads itself."""

import contextlib
import json
import logging
import signal
import subprocess
import sys

import pytest

from support.clips import numbered_frame, write_clip
from support.needs import need_program
from support.serving import eventually, free_port, is_listening, running, scripted_server

PASSWORD = "s3cret-word"


@contextlib.contextmanager
def rtsp_camera(folder, port):
    """mediamtx behind a password, with ffmpeg feeding it."""
    config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [
            {"user": "ann", "pass": PASSWORD, "permissions": [{"action": "read"}, {"action": "publish"}]}
        ],
        "paths": {"cam": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(config))
    arguments = "-re -f lavfi -i testsrc=size=160x120:rate=15 -pix_fmt yuv420p -c:v libx264 -tune zerolatency"
    feed = [need_program("ffmpeg"), *f"{arguments} -g 8 -rtsp_transport tcp -f rtsp {rtsp_url(port)}".split()]
    with running([need_program("mediamtx"), "mediamtx.yml"], cwd=folder, stdout=subprocess.DEVNULL) as camera:
        eventually(lambda: is_listening(port))
        with running(feed, stderr=subprocess.DEVNULL):
            yield camera


def rtsp_url(port, password=PASSWORD):
    return f"rtsp://ann:{password}@127.0.0.1:{port}/cam"


@pytest.mark.slow
def test_an_rtsp_camera_is_found_late_and_again_after_a_crash_with_its_password_hidden(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    port = free_port()
    sources = (f"yard={rtsp_url(port)}", f"wrong={rtsp_url(port, PASSWORD + '2')}")
    with scripted_server(sources=sources) as server:
        assert "Connection refused" in eventually(lambda: server.status("yard").get("problem"))
        with rtsp_camera(tmp_path, port) as camera:
            assert server.wait_for("yard", "live", frames=2)["problem"] is None
            eventually(lambda: "401" in server.status("wrong")["problem"])
            camera.send_signal(signal.SIGSTOP)
            before = server.wait_for("yard", "stalled")
        eventually(lambda: server.status("yard")["problem"])
        assert server.ask("yard").status_code == 200
        shown = [
            server.get(path).text for path in ("/v1/streams", "/metrics", "/", "/page/status?stream=yard")
        ]
        with rtsp_camera(tmp_path, port):
            after = server.wait_for("yard", "live", frames=before["frames_ingested"] + 2)
        assert after["seen_until"] > before["seen_until"]
        assert server.metric("source_failures_total") >= 3
    assert "source yard is back" in caplog.text
    assert not any(PASSWORD in text for text in [*shown, caplog.text])


@pytest.mark.skipif(sys.platform != "linux", reason="the device is a path only on Linux")
def test_an_unplugged_camera_reaches_its_driver_and_is_tried_again(tmp_path):
    with scripted_server(sources=(f"desk=camera:{tmp_path / 'video0'}",)) as server:
        assert "No such file" in eventually(lambda: server.status("desk").get("problem"))
        eventually(lambda: server.metric("source_failures_total") >= 2)


def test_a_file_loops_upright_and_only_the_operator_feeds_its_stream(tmp_path):
    sideways = write_clip(tmp_path / "a=b.mp4", map(numbered_frame, range(4)), fps=4, rotation=90)
    with scripted_server(sources=(f"yard={sideways}",)) as server:
        server.wait_for("yard", "live", frames=10)
        assert {rgb.shape for rgb, _ in server.backend.frames_of("yard")} == {(96, 64, 3)}
        assert server.get("/page/previews/yard").content.startswith(b"\xff\xd8")
        assert server.post_frame("yard").status_code == 409
        assert server.post("/whip/yard", headers={"Content-Type": "application/sdp"}).status_code == 409

        server.delete("/v1/streams/yard").raise_for_status()
        server.wait_for("yard", "live", frames=1)
        assert len(server.backend.closed) == 1 and len(server.backend.frames) == 2
