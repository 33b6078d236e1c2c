"""`longwatch status` against a server on loopback, and `--version`."""

import contextlib
import re
import subprocess
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from longwatch.cli._status import _describe
from longwatch.engine._base import JournalStats
from longwatch.server._options import StreamSettings
from support.serving import LONGWATCH, ScriptedBackend, eventually, free_port, scripted_server

HOSTILE = "a dog \x1b]0;title\x07 [bold]\x9b2J\u202e café"


@pytest.fixture(scope="module")
def server():
    streams = {"door": StreamSettings(webhooks=(f"http://127.0.0.1:{free_port()}/s3cret",))}
    with scripted_server(token="key", streams=streams) as server:
        server.backend.journal = JournalStats(True, 2, 3 * 2**19, 1)
        server.watch("door", "a parcel", threshold=0.05, zone=[0, 0, 0.5, 1])
        server.watch("yard", HOSTILE)
        server.post_frame("door")
        eventually(lambda: server.status("door")["deliveries"][0]["problem"])
        yield server


def test_each_stream_with_its_watches_and_failing_deliveries(longwatch, server):
    finished = longwatch("status", f"{server.url}/?stream=door", "--token", "key")
    door, watch, failing, yard, hostile = finished.stdout.splitlines()
    assert re.fullmatch(r"door: \w+, 0.0 fps, lag \d+.\d\d s, memory 10 tokens, journal 1.5 MB", door)
    assert re.fullmatch(r"  watch \d+ \(on, \d alerts?, zone \[0.0, 0.0, 0.5, 1.0\]\): a parcel", watch)
    assert failing == "  failing: webhook 1 of door: connection refused (1 waiting, 0 dropped)"
    assert yard == "yard: idle, 0.0 fps, lag unknown, memory 0 tokens, no journal"
    assert hostile.endswith(r"(off, 0 alerts): a dog \x1b]0;title\x07 [bold]\x9b2J\u202e café")


def test_frames_that_went_unchecked_are_shown(server):
    stream = server.status("yard") | {"frames_unchecked": 1200, "watches": []}
    assert [*_describe(stream)][1:] == ["  frames that a watch had no time for: 1,200"]


def test_a_terminal_that_lacks_a_character(server, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert rb"caf\xe9" in subprocess.check_output([*LONGWATCH, "status", server.url, "--token", "key"])


def test_json_has_the_servers_own_fields(longwatch, server, monkeypatch):
    monkeypatch.setenv("LONGWATCH_TOKEN", "key")
    report = longwatch("status", server.url, "--json").json()
    assert report["problem"] is None
    assert report["data"][1] == server.status("yard") | {"watches": server.listed("yard", "watches")}


def test_a_refusal_says_what_to_do(longwatch, server):
    assert "--token" in longwatch("status", server.url).refusal()
    assert "404" in longwatch("status", f"{server.url}/whip/door", "--token", "key").refusal()
    assert "needs http://" in longwatch("status", "127.0.0.1:1").refusal()
    line = longwatch("status", f"http://ann:s3cret@127.0.0.1:{free_port()}").refusal()
    assert "can't reach" in line and "s3cret" not in line


def test_a_loading_server_with_its_own_certificate(longwatch, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    backend = ScriptedBackend()
    backend.may_load.clear()
    with scripted_server(backend, tls=True, verify=False) as server:
        assert "SSL_CERT_FILE" in longwatch("status", server.url).refusal()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "longwatch/certificate.pem"))
        lines = longwatch("status", server.url).stdout.splitlines()
    assert lines == ["Not ready: The model is still loading. Try again shortly.", "No streams."]


@pytest.mark.parametrize(
    ("status", "body", "repeats", "cause"),
    [
        (200, b"<html>", 1, "not a Longwatch server"),
        (200, b'{"data": [1]}', 1, "not a Longwatch server"),
        (200, b"jpeg" * 2**18, 64, "too long"),
        (400, b"\x1b[2J", 1, r"400: \x1b[2J"),
    ],
    ids=["page", "json", "camera", "control characters"],
)
def test_another_kind_of_server(longwatch, status, body, repeats, cause):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.writelines([body] * repeats)

    with HTTPServer(("127.0.0.1", 0), Handler) as other:
        threading.Thread(target=other.handle_request, daemon=True).start()
        assert cause in longwatch("status", f"http://127.0.0.1:{other.server_port}").refusal()


def test_the_version(longwatch, pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    assert longwatch("--version") == (0, f"longwatch {project['version']}\n", "")


def test_a_restored_stream_that_was_only_listed_still_gives_way(longwatch, tmp_path):
    with scripted_server(state_dir=tmp_path) as server:
        server.post_frame("old").raise_for_status()
    with scripted_server(state_dir=tmp_path, max_streams=1) as server:
        assert longwatch("status", server.url).stdout.startswith("old: ")
        assert server.post_frame("new").is_success
