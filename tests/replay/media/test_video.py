import itertools
import math
import wave
from pathlib import Path

import av
import numpy as np
import pytest

from longwatch.engine import InputError
from longwatch.replay._media import decode_pictures, read_frames, sample, upright_rgb, video_duration
from support.clips import frame_number, numbered_clip, numbered_frame, write_clip

SAMPLES = Path(__file__).parents[4] / "shared" / "videos"


def read(*arguments, **options):
    return [(frame_number(rgb), round(time, 3)) for rgb, time in read_frames(*arguments, **options)]


def read_from(start, clip, fps, end=math.inf):
    sampled = sample(decode_pictures(clip, start, fps), fps, start, end)
    return [(frame_number(upright_rgb(picture)), round(time, 3)) for picture, time in sampled]


def sample_video(name):
    if not (SAMPLES / name).exists():
        pytest.skip("the sample videos are not beside the repository")
    return SAMPLES / name


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".avi", ".mkv", ".ts", ".h264"])
def test_sampling_and_bounds_in_every_container(tmp_path, suffix):
    clip = numbered_clip(tmp_path / f"clip{suffix}", seconds=4, fps=25)
    assert read(clip, 1) == [(0, 0), (25, 1), (50, 2), (75, 3)]
    assert read_from(2.1, clip, 2, end=3.1) == [(52, 2.1), (65, 2.6), (77, 3.1)]
    assert read_from(4, clip, 1) == read_from(1e15, clip, 1) == []
    assert [number for number, _ in read(clip)] == list(range(100))


def test_a_tick_gets_the_picture_on_screen_and_never_a_later_one(tmp_path):
    clip = numbered_clip(tmp_path / "ntsc.mp4", seconds=2.5, fps=30000 / 1001)
    assert read(clip, 1) == [(0, 0), (29, 1), (59, 2)]


def test_a_still_picture_is_given_again_each_second(tmp_path):
    clip = write_clip(tmp_path / "slides.mkv", map(numbered_frame, range(4)), 30, stamps=[0, 0.1, 7.5, 9])
    assert read(clip, 1) == [(0, 0), *((1, second) for second in range(1, 8)), (2, 8), (3, 9)]
    assert read_from(4, clip, 4, end=6) == [(1, 4), (1, 5), (1, 6)]
    assert read(clip) == [(0, 0), (1, 0.1), (2, 7.5), (3, 9)]


def test_a_clock_that_restarts_keeps_rising(tmp_path):
    part = numbered_clip(tmp_path / "part.ts", seconds=2, fps=10).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    assert read(tmp_path / "joined.ts", 1) == [(0, 0), (10, 1), (0, 2), (10, 3)]


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_and_mirroring_are_applied(tmp_path, degrees, mirror):
    upright = numbered_frame(37)
    upright[:16] = 0
    stored = np.rot90(upright[:, ::-1] if mirror else upright, -degrees // 90)
    [frame] = read_frames(write_clip(tmp_path / "phone.mp4", [stored], rotation=degrees, mirror=mirror))
    assert np.abs(frame.rgb.astype(int) - upright).mean() < 4


def test_a_damaged_packet_is_skipped_with_a_warning(tmp_path, caplog):
    clip = numbered_clip(tmp_path / "clip.mp4", seconds=4, fps=12)
    with av.open(str(clip)) as container:
        position = next(itertools.islice(container.demux(video=0), 20, None)).pos
    data = bytearray(clip.read_bytes())
    data[position : position + 8] = b"\xff" * 8
    clip.write_bytes(data)
    assert read(clip, 1)[2:] == [(24, 2), (36, 3)]
    assert len(read(clip)) < 48
    assert "skipped a damaged packet" in caplog.text


def test_awkward_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["-3t1 é%d.mp4", "12:30.mp4", "pipe:0.mp4"]:
        numbered_clip(tmp_path / name, seconds=1)
        assert read(name) == [(0, 0)]


def test_bad_files_name_their_fault(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video\n" * 200)
    (tmp_path / "notes.txt").write_text("not a video\n" * 200)
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    faults = {"gone.mp4": "does not exist", "empty.mp4": "is empty", "": "is a folder"}
    for name, fault in (
        faults | dict.fromkeys(["text.mp4", "notes.txt", "sound.wav"], "not a video")
    ).items():
        for reader in (read, video_duration):
            with pytest.raises(InputError, match=f"{name} .*{fault}"):
                reader(tmp_path / name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "num_frames", "shape"),
    [
        ("vtest.avi", 80, (576, 768)),
        ("box.mp4", 16, (480, 640)),
        ("cockatoo.mp4", 14, (720, 1280)),
        ("realshort.mp4", 2, (240, 320)),
        ("VID_20191220_170832.mp4", 2, (1080, 1920)),
        ("dog_rotated.mp4", 2, (360, 640)),
        ("movie-hello.mp4", 9, (720, 1280)),
        ("bigbuckbunny.mp4", 6, (720, 1280)),
    ],
)
def test_real_footage(name, num_frames, shape):
    frames = [(time, rgb.shape) for rgb, time in read_frames(sample_video(name), 1)]
    assert frames == [(second, (*shape, 3)) for second in range(num_frames)]


def test_stamps_in_decoding_order_lose_no_frame():
    times = [time for _, time in read_frames(sample_video("box.mp4"), end=3)]
    assert len(times) == 90
    assert np.diff(times) == pytest.approx(1 / 30, abs=0.002)


@pytest.mark.slow
def test_the_rotated_clip_matches_its_upright_original():
    rotated = next(read_frames(sample_video("dog_rotated.mp4"))).rgb
    original = next(read_frames(sample_video("VID_20191220_170832.mp4"))).rgb[1::3, 1::3]
    assert np.abs(rotated.astype(int) - original).mean() < 8


def test_a_file_cut_short_gives_what_it_has_with_a_warning(tmp_path, caplog):
    clip = numbered_clip(tmp_path / "clip.mp4", seconds=60, fps=2)
    clip.write_bytes(clip.read_bytes()[:-2000])
    frames = read(clip, 1)
    assert frames[:3] == [(0, 0), (2, 1), (4, 2)]
    assert len(frames) < 58
    assert "its header says" in caplog.text
