"""Each picture comes at the time that a player shows it, and skipping packets changes none."""

import math
import re

import numpy as np
import pytest

from longwatch.replay._datasets import Playback, Video
from longwatch.replay._media import (
    Decoder,
    decode_pictures,
    measured_duration,
    read_frames,
    sample,
    upright_rgb,
    video_duration,
)
from longwatch.replay._run.frames import Timeline, playback_end, uniform_sampling
from support.clips import INPUTS, ffmpeg, frame_number, numbered_clip, numbered_frame, write_clip


def numbers(clip, **bounds):
    frames = list(read_frames(clip, 1, **bounds))
    assert [time for _, time in frames] == [bounds.get("start", 0) + at for at in range(len(frames))]
    return [frame_number(rgb) for rgb, _ in frames]


def true_seconds(frames):
    """The reported files show theirs as a grey strip."""
    return [(round((rgb[4, 4, 1] - 9) / 8), time) for rgb, time in frames]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return numbered_clip(tmp_path_factory.mktemp("clock") / "clip.mp4", seconds=6, fps=10)


def test_a_held_last_frame_is_on_screen_to_the_end(caplog):
    *_, (done, shown) = decode_pictures(INPUTS / "last_held.mp4")
    assert shown == pytest.approx((2.2, 7.2))
    frames = read_frames(INPUTS / "last_held.mp4", 1)
    assert [time for rgb, time in frames if np.array_equal(rgb, upright_rgb(done))] == [3, 4, 5, 6, 7]
    assert not caplog.text


@pytest.mark.parametrize("suffix", [".mkv", ".mov", ".gif"])
def test_a_held_last_frame_in_other_containers(tmp_path, caplog, suffix):
    options = "-fps_mode passthrough -final_delay 500" if suffix == ".gif" else "-c copy"
    held = ffmpeg("-i", INPUTS / "last_held.mp4", options, tmp_path / f"held{suffix}")
    assert len(list(read_frames(held, 1))) == 8 and not caplog.text


@pytest.mark.parametrize(("name", "seconds"), [("jump.ts", 12), ("restart.ts", 12), ("anim.webp", 6)])
def test_reported_clocks(name, seconds, caplog):
    expected = [(second, second) for second in range(seconds)]
    assert true_seconds(read_frames(INPUTS / name, 1)) == expected
    assert true_seconds(read_frames(INPUTS / name, 1, start=seconds - 2)) == expected[-2:]
    assert video_duration(INPUTS / name) == pytest.approx(seconds) and not caplog.text


def test_a_few_frames_are_spread_over_the_real_length():
    playback = Playback(Video("restart", INPUTS / "restart.ts"), ())
    sampling = uniform_sampling(0, playback_end(playback), math.inf, fps=1, max_frames=4)
    frames = true_seconds(Timeline(playback, sampling).until(math.inf))
    assert frames == [(second, pytest.approx(second)) for second in (0, 3, 6, 9)]


def test_a_rate_is_called_a_guess_only_if_it_is_one(tmp_path, clip, caplog):
    assert numbers(ffmpeg("-i", clip, "-c copy", tmp_path / "timed.h264")) == [0, 10, 20, 30, 40, 50]
    assert not caplog.text
    assert len(list(read_frames(INPUTS / "raw15_notiming.h265"))) == 90
    assert "25 a second is a guess" in caplog.text
    assert video_duration(INPUTS / "raw15_notiming.h265") == pytest.approx(3.6)


@pytest.mark.parametrize(
    ("suffix", "offset"),
    [(".ts", 2**33 / 90000 - 4), (".mkv", 1000), (".flv", 1000), (".flv", 2**31 / 1000 - 4)],
)
def test_a_clock_that_wraps_or_starts_late(tmp_path, clip, caplog, suffix, offset):
    late = ffmpeg("-i", clip, f"-c copy -output_ts_offset {offset}", tmp_path / f"late{suffix}")
    assert numbers(late) == [0, 10, 20, 30, 40, 50]
    assert numbers(late, start=4) == [40, 50]
    assert video_duration(late) == pytest.approx(6, abs=0.3) and not caplog.text


@pytest.mark.parametrize(("suffix", "codec"), [(".ts", "libx264"), (".mpg", "mpeg2video")])
def test_joined_recordings_follow_each_other(tmp_path, clip, suffix, codec):
    parts = [
        ffmpeg(
            "-i", clip, f"-t 2 -r 30 -c:v {codec} -output_ts_offset {offset}", tmp_path / f"part{suffix}"
        ).read_bytes()
        for offset in (500, 9000, 20)
    ]
    (joined := tmp_path / f"joined{suffix}").write_bytes(b"".join(parts))
    assert [round(number / 10) for number in numbers(joined)] == [0, 1] * 3
    assert measured_duration(joined) == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".flv", ".ts"])
def test_the_gaps_of_a_screen_recording_are_kept(tmp_path, suffix):
    codec = "libvpx" if suffix == ".webm" else "libx264"
    stamps = [0, 0.5, 40, 40.5, 70, 70.5, 71]
    slides = write_clip(tmp_path / "a.mkv", map(numbered_frame, range(7)), 30, stamps=stamps, codec=codec)
    sound = (
        "-f lavfi -i anullsrc=r=8000:cl=mono:d=71" if suffix == ".ts" else ""
    )  # it tells a gap from a jump
    copy = ffmpeg("-i", slides, sound, "-c:v copy", tmp_path / f"b{suffix}")
    assert numbers(copy)[:71] == [0] + [1] * 39 + [2] + [3] * 29 + [4]


@pytest.mark.parametrize("error", [5000, -500])
def test_one_damaged_stamp_moves_no_other_picture(tmp_path, clip, error):
    data = bytearray(
        ffmpeg("-i", clip, "-c copy -output_ts_offset 600", path := tmp_path / "a.ts").read_bytes()
    )
    at = [each.start() for each in re.finditer(b"\0\0\1\xe0", data)][25] + 10  # bits 29 to 15 of its pts
    data[at : at + 2] = (int.from_bytes(data[at : at + 2]) + round(error * 90000 / 2**15) * 2).to_bytes(2)
    path.write_bytes(data)
    assert numbers(path) == [0, 10, 20, 30, 40, 50]
    assert measured_duration(path) == pytest.approx(6)


def test_an_edit_list_hides_what_was_trimmed(tmp_path, clip, caplog):
    trimmed = ffmpeg("-ss 1.7 -i", clip, "-c copy", tmp_path / "trimmed.mp4")
    assert numbers(trimmed) == [17, 27, 37, 47, 57]
    assert numbers(trimmed, start=2) == [37, 47, 57] and not caplog.text


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_sound_before_and_after_the_pictures_counts(tmp_path, clip, caplog, suffix):
    sound = "-f lavfi -i anullsrc=r=48000:cl=mono:d=10.5"
    film = ffmpeg("-itsoffset 2 -i", clip, sound, "-c:v copy -c:a flac", tmp_path / f"film{suffix}")
    assert numbers(film) == [0, 0, 0, 10, 20, 30, 40, 50, 59, 59, 59]
    assert numbers(film, start=1)[:3] == [0, 0, 10]
    assert video_duration(film) == measured_duration(film) == pytest.approx(10.5) and not caplog.text


@pytest.mark.parametrize("suffix", [".mkv", ".flv", ".avi", ".mp4"])
def test_a_cut_file_is_as_long_as_what_is_left(tmp_path, caplog, suffix):
    cut = numbered_clip(tmp_path / f"cut{suffix}", seconds=100, fps=2)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    seen = numbers(cut)
    assert 20 < len(seen) < 90 and seen[:20] == list(range(0, 40, 2))
    assert measured_duration(cut) == pytest.approx(len(seen), abs=2)
    assert "its header says" in caplog.text


def test_a_header_that_says_too_little_cuts_nothing_off(tmp_path, clip):
    short = ffmpeg("-i", clip, "-c copy", tmp_path / "short.mkv")
    stated, lie = (np.array(milliseconds, ">f8").tobytes() for milliseconds in (6000, 2000))
    short.write_bytes(short.read_bytes().replace(stated, lie))
    assert (video_duration(short), measured_duration(short), len(numbers(short))) == (2, 6, 6)


@pytest.mark.parametrize(
    ("name", "options", "most_decoded"),
    [
        ("plain.mp4", "-g 30 -bf 0", 0.4),
        ("pyramid.mkv", "-g 250 -x264-params b-adapt=0", 0.8),
        ("open.ts", "-c:v libx264 -g 20 -x264-params open-gop=1:b-adapt=0", 0.8),
        ("refresh.mp4", "-g 20 -x264-params intra-refresh=1", 1),
        ("unstamped.avi", "-c:v libx264 -g 20 -x264-params b-adapt=0", 1),
        ("packed.avi", "-c:v mpeg4 -bf 2", 1),
        ("open.mp4", "-c:v libx265 -g 20 -x265-params log-level=0:pools=none", 0.8),
        ("vp9.webm", "-g 20 -cpu-used 8", 0.6),
        ("av1.mkv", "-c:v libaom-av1 -g 20 -cpu-used 8 -usage realtime", 0.6),
        ("jpeg.avi", "-c:v mjpeg", 0.2),
    ],
)
def test_sampling_decodes_less_and_gives_the_same_pixels(tmp_path, monkeypatch, name, options, most_decoded):
    video = ffmpeg("-f lavfi -i testsrc2=s=96x64:r=30:d=5", options, tmp_path / name)
    everything, decoded, decode = list(decode_pictures(video)), [], Decoder.decode

    def counting(*arguments, **options):
        decoded.extend(pictures := decode(*arguments, **options))
        return pictures

    monkeypatch.setattr(Decoder, "decode", counting)
    for fps, start in ((0.3, 0), (2, 0.63), (0.77, 1.95), (1, 0)):
        decoded.clear()
        expected = [
            (upright_rgb(each).tobytes(), at) for each, at in sample(everything, fps, start, math.inf)
        ]
        assert [(rgb.tobytes(), at) for rgb, at in read_frames(video, fps, start=start)] == expected
    assert len(everything) == 150 and len(decoded) <= most_decoded * 150
