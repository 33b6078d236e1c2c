"""A file looks the same however it reaches the model, and a posted one is decoded in bounded memory."""

import numpy as np
import pytest
from PIL import Image

from longwatch.replay._media import read_frames
from longwatch.server._base import RefusalError, limits
from longwatch.server._sources import check_upload, decode_image
from support.clips import INPUTS, ffmpeg
from support.serving import ScriptedBackend, encoded, scripted_server


def plain(frames):
    return [(rgb.shape, rgb.tobytes(), time) for rgb, time in frames]


@pytest.mark.slow
def test_uploads_sources_and_posts_give_what_ask_reads():
    paths = {path.stem: path for path in INPUTS.iterdir() if path.stem not in ("tiled", "matrix_ycgco")}
    sources = tuple(f"source-{name}={path}" for name, path in paths.items())
    with scripted_server(ScriptedBackend(fps=1), sources=sources, max_streams=20) as server:
        for name, path in paths.items():
            expected = plain(read_frames(path, 1))
            server.post(f"/page/uploads/{name}", content=path.read_bytes()).raise_for_status()
            status = server.wait_for(name, "idle", frames=1)
            assert (status["problem"], status["file"]["is_whole"]) == (None, True)
            assert plain(server.backend.frames_of(name)) == expected
            server.wait_for(f"source-{name}", frames=1)
            assert plain(server.backend.frames_of(f"source-{name}"))[0][:2] in [each[:2] for each in expected]
    posted = decode_image(paths["transparent"].read_bytes()).rgb()
    assert np.array_equal(posted, next(read_frames(paths["transparent"])).rgb)


@pytest.mark.parametrize(
    ("route", "name", "cause"),
    [
        ("/page/uploads/door", "tiled.heic", "The file is a HEIC picture"),
        ("/page/uploads/door", "matrix_ycgco.mp4", "The file can't be read: its colour matrix, YCgCo,"),
        ("/v1/streams/door/frames", "tiled.heic", "The body is HEIC, not"),
        ("/v1/streams/door/frames", "anim.webp", "The body is WEBP, not"),
    ],
)
def test_a_refusal_names_the_format(server, route, name, cause):
    reply = server.post(route, content=(INPUTS / name).read_bytes())
    assert reply.status_code == 400 and reply.json()["error"]["message"].startswith(cause)


@pytest.mark.parametrize(
    "options", ["-f nut", "-f m4v", "-f mpeg2video -r 25", "-f mpjpeg -r 25", "-f wtv -r 25"]
)
def test_rarer_containers_can_be_uploaded(tmp_path, options):
    assert check_upload(ffmpeg("-f lavfi -i testsrc2=s=96x64:d=2", options, tmp_path / "a")) == pytest.approx(
        2, abs=0.3
    )


def test_a_very_large_jpeg_is_decoded_smaller_unless_its_decoder_would_hold_it_whole():
    photo, turned = Image.new("L", (6000, 4000)), Image.Exif()
    photo.paste(255, (0, 0, 3000, 4000))
    turned[0x0112] = 6
    assert photo.width * photo.height > limits.MAX_PIXELS
    rgb = decode_image(encoded(photo, "JPEG", exif=turned)).rgb()
    assert rgb.shape == (3000, 2000, 3) and rgb[:1490].min() > 250 and rgb[1510:].max() < 5
    with pytest.raises(RefusalError, match="6000x4000"):
        decode_image(encoded(photo, "JPEG", progressive=True))
