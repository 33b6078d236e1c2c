"""Cameras over HTTP, and how much of a live stream is decoded."""

import asyncio
import contextlib
import errno
import itertools
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pytest

from longwatch.engine import InputError
from longwatch.replay._media import Decoder, LiveSampler, upright_rgb
from longwatch.server._metrics import Metrics
from longwatch.server._sources import Inbox, Picture, cameras, parse_sources
from support.clips import ffmpeg, frame_number, numbered_clip, numbered_frame
from support.serving import encoded, scripted_server

# Each part of a stream, from its picture's length and bytes.
FRAMINGS = {
    "mjpeg": b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n",
    "esp": b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n--frame\r\n",
    "stream.jpg": b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n--frame\r\n",
    "untyped": b"--frame\r\nContent-Length: %d\r\n\r\n%s\r\n",
    "mistyped": b"--frame\r\nContent-Type: image/jpg\r\nContent-Length: %d\r\n\r\n%s\r\n",
    "miscounted": b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s??\r\n",
    "png": b"--frame\r\nContent-Type: image/png\r\nContent-Length: %d\r\n\r\n%s\r\n",
    "esp-png": b"Content-Type: image/png\r\nContent-Length: %d\r\n\r\n%s\r\n--frame\r\n",
}


@contextlib.contextmanager
def camera(folder=None):
    """Its pictures are numbered. It serves the files in `folder` too."""
    count = itertools.count()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            if self.path[1:] in FRAMINGS:
                self.stream()
                return
            body = self.picture() if self.path.startswith("/snap") else (folder / self.path[1:]).read_bytes()
            if "unsized" not in self.path:
                self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def picture(self):
            return encoded(numbered_frame(next(count)), "PNG" if "png" in self.path else "JPEG")

        def stream(self):
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
            self.end_headers()
            with contextlib.suppress(OSError):
                while picture := self.picture():
                    self.wfile.write(FRAMINGS[self.path[1:]] % (len(picture), picture))
                    time.sleep(0.02)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def read(address, count, interval=lambda: 0.05):
    frames = parse_sources((f"a={address}",))["a"].read(cameras.Demand(threading.Event(), interval))
    with contextlib.closing(frames):
        return [frame_number(upright_rgb(each)) for each in itertools.islice(frames, count)]


@pytest.mark.parametrize(
    "path",
    [
        "snap.jpg",
        "snap-unsized.jpg",
        "snap.cgi?a=1",
        "snap-unsized",
        "snap.png",
        "snap-png-unsized.jpg",
        *FRAMINGS,
    ],
)
def test_snapshots_and_motion_jpeg_give_new_pictures_without_failing(path):
    with camera() as url:
        numbers = read(f"{url}/{path}", 4)
    assert len(numbers) == 4 and numbers == sorted(set(numbers))


@pytest.mark.slow
def test_a_snapshot_camera_is_a_live_source():
    with camera() as url, scripted_server(sources=(f"door={url}/snap-unsized.jpg",)) as server:
        failures = server.metric("source_failures_total")
        assert server.wait_for("door", "live", frames=3)["problem"] is None
        assert server.metric("source_failures_total") == failures


def test_a_login_page_is_named_as_no_camera(tmp_path):
    (tmp_path / "login").write_text("<html>Who are you?</html>")
    with camera(tmp_path) as url, pytest.raises(InputError, match="no picture"):
        read(f"{url}/login", 1)


@pytest.fixture
def instant(monkeypatch):
    """Waiting moves the sources' clock on, and takes no time."""

    class Time:
        now = 0.0

        def monotonic(self):
            return self.now

        def wait(self, seconds):
            self.now += max(seconds, 0)
            return False

        def is_set(self):
            return False

    monkeypatch.setattr(cameras, "time", clock := Time())
    return clock


def test_live_hls_starts_at_its_newest_segment_and_gives_a_frame_a_second(tmp_path, instant):
    clip = numbered_clip(tmp_path / "clip.mp4", seconds=18, fps=10)
    ffmpeg(
        "-i", clip, "-g 60 -sc_threshold 0 -bf 0 -hls_time 6 -hls_flags omit_endlist", tmp_path / "live.m3u8"
    )
    with camera(tmp_path) as url:
        frames = parse_sources((f"a={url}/live.m3u8",))["a"].read(cameras.Demand(instant, lambda: 1))
        seen = [(frame_number(upright_rgb(each)), instant.now) for each in itertools.islice(frames, 5)]
        frames.close()
    assert np.array(seen) == pytest.approx(
        np.array([(120 + 10 * at, at) for at in range(5)]), rel=0.04, abs=0.4
    )


def test_a_camera_with_no_frame_ready_is_asked_again_until_it_times_out(tmp_path, monkeypatch, instant):
    container = av.open(str(numbered_clip(tmp_path / "clip.avi", seconds=3)))
    packets = (each for each in container.demux() if each.size)

    class AsOnMacOs:
        streams, metadata, format, duration = container.streams, {}, container.format, None

        def demux(self, _):
            yield from itertools.islice(packets, 1)
            raise av.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

    monkeypatch.setattr(av, "open", lambda *_, **__: contextlib.nullcontext(AsOnMacOs()))
    frames = cameras.read_camera("0:none", "avfoundation", {}, cameras.Demand(instant, lambda: 0.001))
    assert [frame_number(upright_rgb(next(frames))) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(InputError, match="stopped sending"):
        next(frames)
    assert instant.now == pytest.approx(cameras.READ_SECONDS, abs=0.1)


@pytest.mark.parametrize(
    ("options", "most_decoded"),
    [
        ("-g 30 -bf 0", 0.14),
        ("-g 15 -bf 0", 0.1),
        ("-g 30 -x264-params b-adapt=0", 0.1),
        ("-g 60 -bf 0", 0.65),
        ("-g 60 -x264-params b-adapt=0", 0.4),
        ("-g 300 -bf 0", 1),
        ("-g 30 -bf 0 -x264-params intra-refresh=1", 1),
        ("-c:v libx265 -g 30 -x265-params log-level=0:pools=none", 0.2),
        ("-c:v mjpeg", 0.04),
    ],
)
def test_live_video_gives_a_whole_and_fresh_picture_each_second(tmp_path, monkeypatch, options, most_decoded):
    clip = ffmpeg("-f lavfi -i testsrc2=s=96x64:r=30:d=10 -sc_threshold 0", options, tmp_path / "live.mkv")
    with av.open(str(clip)) as container:
        truth = {each.pts: each.to_ndarray() for each in container.decode(video=0)}
    decoded, decode = set(), Decoder.decode

    def counting(*arguments, **options):
        pictures = decode(*arguments, **options)
        decoded.update(each.pts for each in pictures)
        return pictures

    monkeypatch.setattr(Decoder, "decode", counting)
    jitter, times = np.random.default_rng(0), []
    with av.open(str(clip)) as container:
        sampler = LiveSampler(Decoder(container.streams.video[0]))
        for index, packet in zip(range(300), container.demux(), strict=False):
            if picture := sampler.feed(packet, now := index / 30 + jitter.uniform(0, 0.03), 1):
                assert np.array_equal(picture.to_ndarray(), truth[picture.pts])
                assert now - picture.time < 0.3
                times.append(now)
    assert 10 <= len(times) <= 11 and np.diff(times).max() < 1.3
    # Until the second key frame, their rhythm is not known.
    assert len(decoded) <= most_decoded * 300


def test_a_file_source_plays_on_in_order_when_the_rate_changes(tmp_path):
    clip, calls = numbered_clip(tmp_path / "clip.mp4", seconds=1, fps=20), itertools.count()
    assert read(clip, 6, lambda: 0.1 if next(calls) < 3 else 0.25) == [0, 2, 4, 5, 10, 15]


def test_more_pictures_are_asked_for_while_the_preview_is_shown():
    async def run():
        inbox = Inbox("door", asyncio.Future(), Metrics())
        inbox.offer(None, first := Picture.of(numbered_frame(0)))
        unseen = inbox.picture_seconds
        first.preview_jpeg()
        inbox.offer(None, Picture.of(numbered_frame(1)))
        return unseen, inbox.picture_seconds

    assert asyncio.run(run()) == (1, 1 / 8)
