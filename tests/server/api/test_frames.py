"""Posted frames, and the life of a stream."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from longwatch.engine import CapacityError
from longwatch.server._base import limits
from longwatch.server._sources import Picture
from support.clips import frame_number, numbered_frame
from support.serving import ScriptedBackend, encoded, eventually, scripted_server


def ingested(server, body):
    server.post("/v1/streams/door/frames", content=body).raise_for_status()
    return server.backend.frames_of("door")[-1][0]


def test_a_frame_creates_its_stream_and_is_in_memory_by_the_reply(server):
    replies = [server.post_frame("door", numbered_frame(number)).json() for number in range(3)]
    assert [(reply["ingested"], reply["frames_ingested"]) for reply in replies] == [
        (True, n) for n in (1, 2, 3)
    ]
    frames = server.backend.frames_of("door")
    assert [frame_number(rgb) for rgb, _ in frames] == [0, 1, 2]
    assert 0 <= frames[0][1] < frames[1][1] < frames[2][1]
    [status] = server.get("/v1/streams").json()["data"]
    assert (status["name"], status["memory_tokens"], status["seen_until"]) == ("door", 30, frames[2][1])


def test_a_busy_engine_gets_only_the_newest_frame(server):
    backend = server.backend
    dropped_before = server.metric("frames_dropped_total", reason="busy")
    backend.may_ingest.clear()
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(server.post_frame, "door", numbered_frame(1))
        eventually(lambda: backend.num_ingesting)
        rivals = {
            number: pool.submit(server.post_frame, "door", numbered_frame(number)) for number in (2, 3, 4)
        }
        eventually(lambda: sum(reply.done() for reply in rivals.values()) == 2)
        backend.may_ingest.set()
    kept = [number for number, reply in rivals.items() if reply.result().json()["ingested"]]
    assert first.result().json()["ingested"] and len(kept) == 1
    assert [frame_number(rgb) for rgb, _ in backend.frames_of("door")] == [1, *kept]
    assert server.status("door")["frames_dropped"] == 2
    assert server.metric("frames_dropped_total", reason="busy") == dropped_before + 2


def test_images_reach_the_engine_as_a_viewer_shows_them(server):
    red_left = np.zeros((20, 40, 3), np.uint8)
    red_left[:, :20, 0] = 255
    turned_clockwise = Image.Exif()
    turned_clockwise[0x0112] = 6
    upright = ingested(server, encoded(red_left, "JPEG", exif=turned_clockwise))
    assert upright.shape == (40, 20, 3) and upright[5, 10, 0] > 240 and upright[35, 10, 0] < 15

    assert (ingested(server, encoded(np.zeros((8, 8, 4), np.uint8))) == 255).all()
    assert (ingested(server, encoded(np.full((8, 8), 0x8000, np.uint16))) == 128).all()
    for mode, kind in (("L", "JPEG"), ("CMYK", "JPEG"), ("P", "PNG"), ("1", "PNG"), ("LA", "PNG")):
        rgb = ingested(server, encoded(Image.new("RGB", (1, 3), "white").convert(mode), kind))
        assert rgb.shape == (3, 1, 3) and rgb.dtype == np.uint8 and rgb.min() > 250


NOISE = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        pytest.param(b"", 400, "empty", id="empty"),
        pytest.param(b"hello", 400, "not a JPEG or PNG", id="text"),
        pytest.param(encoded(kind="GIF"), 400, "not a JPEG or PNG", id="gif"),
        pytest.param(encoded(NOISE)[:2000], 400, "damaged", id="cut png"),
        pytest.param(encoded(NOISE, "JPEG")[:1000], 400, "damaged", id="cut jpeg"),
        pytest.param(b"\xff\xd8\xff", 400, "damaged", id="no header"),
        pytest.param(encoded(Image.new("1", (5000, 5000))), 413, "5000x5000", id="pixels"),
    ],
)
def test_a_bad_image_is_refused_and_changes_nothing(server, body, status, cause):
    server.post_frame("door")
    for name in ("door", "new"):
        reply = server.post(f"/v1/streams/{name}/frames", content=body)
        assert reply.status_code == status and cause in reply.json()["error"]["message"]
    assert [(each["name"], each["frames_ingested"]) for each in server.get("/v1/streams").json()["data"]] == [
        ("door", 1)
    ]


def test_a_large_body_is_refused_with_or_without_a_stated_length(server):
    body = b"0" * (limits.MAX_IMAGE_BYTES + 1)
    assert server.post("/v1/streams/door/frames", content=body).status_code == 413
    assert server.post("/v1/streams/door/frames", content=iter([body])).status_code == 413
    assert server.post("/v1/chat/completions", content=iter([body[: 2 * limits.MEGABYTE]])).status_code == 413


@pytest.mark.parametrize("name", ["a b", "-a", "é", "x" * 65, "a%0A", "<b>"])
def test_a_bad_name_is_refused(server, name):
    reply = server.post_frame(name)
    assert reply.status_code == 400 and "letters, digits" in reply.text


def test_a_failed_frame_is_reported_and_the_stream_carries_on(server):
    server.backend.frame_error = CapacityError("the positions are used up")
    assert server.post_frame("door").status_code == 503
    assert server.status("door")["problem"] == "the positions are used up"
    server.backend.frame_error = None
    reply = server.post_frame("door").json()
    assert (reply["problem"], reply["frames_ingested"], reply["frames_dropped"]) == (None, 1, 1)


def test_a_picture_that_there_is_no_room_to_convert_gets_503(server, monkeypatch):
    def too_large(*_):
        return np.empty(2**60, np.uint8)

    for owner, name in ((Image.Image, "convert"), (Picture, "rgb")):  # on its way in, and as its job starts
        with monkeypatch.context() as patch:
            body = encoded()
            patch.setattr(owner, name, too_large)
            reply = server.post("/v1/streams/door/frames", content=body)
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "full")
    assert "out of memory" in server.status("door")["problem"]
    assert server.post_frame("door").json()["ingested"]


def test_deleting_during_a_frame_frees_the_memory_and_the_name(server):
    backend = server.backend
    server.post_frame("other")
    backend.may_ingest.clear()
    with ThreadPoolExecutor(1) as pool:
        posted = pool.submit(server.post_frame, "door")
        eventually(lambda: backend.num_ingesting)
        assert server.delete("/v1/streams/door").status_code == 200
        assert posted.result().status_code == 410
        backend.may_ingest.set()
    assert [handle.split("/")[0] for handle in backend.closed] == ["door"]
    assert server.delete("/v1/streams/door").status_code == 404
    assert server.post_frame("door").json()["frames_ingested"] == 1
    assert server.status("other")["frames_ingested"] == 1


def test_streams_are_limited_and_idle_ones_expire(clip):
    with scripted_server(max_streams=2, idle_seconds=1, sources=(f"yard={clip}",)) as server:
        server.backend.may_ingest.clear()  # a stream with a frame on its way in is not idle
        with ThreadPoolExecutor(1) as pool:
            pool.submit(server.post_frame, "door")
            server.wait_for("door")
            refusal = server.post_frame("gate")
            server.backend.may_ingest.set()
        assert refusal.status_code == 503 and refusal.headers["Retry-After"] and "2 streams" in refusal.text
        eventually(lambda: server.backend.closed)
        assert [each["name"] for each in server.get("/v1/streams").json()["data"]] == ["yard"]
        assert server.post_frame("gate").status_code == 200


def test_while_the_model_loads_requests_say_so_and_sources_wait(clip):
    backend = ScriptedBackend()
    backend.may_load.clear()
    with scripted_server(backend, sources=(f"yard={clip}",)) as server:
        for reply in (server.get("/readyz"), server.post_frame("door"), server.ask("yard")):
            assert reply.status_code == 503 and "still loading" in reply.text
        assert server.metric("ready") == 0
        eventually(lambda: server.metric("frames_dropped_total", reason="loading"))
        backend.may_load.set()
        server.wait_for("yard", frames=1)
        assert server.get("/readyz").status_code == 200


def test_unknown_routes_and_methods_get_the_same_error_format(server):
    assert server.get("/v1/nothing").json()["error"]["message"] == "Not Found: GET /v1/nothing"
    assert server.put("/v1/streams/door").status_code == 405
