import pytest

from longwatch.engine import InputError
from longwatch.replay._run.video_subtitles import read_subtitles, subtitles_of
from support.clips import ffmpeg, numbered_clip

SRT = "1\n00:00:01,000 --> 00:00:02,500\n<i>Café</i> &amp;\ncake\n\n2\n00:00:03,000 --> 00:00:04,000\n42\n"
VTT = (
    "WEBVTT\n\nNOTE x\n\nab-1/2-0\n00:01.000 --> 00:02.500 align:start\n<v Ann>Café &amp;\ncake</v>\n\n"
    "ab-1/3-0\n00:03.000 --> 00:04.000\n42\n"
)
CUES = [("Café & cake", 1, 2.5), ("42", 3, 4)]


@pytest.fixture
def video(tmp_path):
    return numbered_clip(tmp_path / "talk [1].mp4", seconds=5)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", SRT.encode()),
        ("a.SRT", f"\n{SRT}".replace("\n", "\r\n").encode("utf-16")),
        ("a.vtt", VTT.encode("utf-8-sig")),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_subtitles(tmp_path / name) == CUES


def test_rolling_captions_are_said_once(tmp_path):
    cues = [
        "00:01.000 --> 00:02.000\none",
        "00:02.000 --> 00:03.000\none\ntwo",
        "00:09.000 --> 00:10.000\ntwo",
    ]
    (tmp_path / "a.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    assert read_subtitles(tmp_path / "a.vtt") == [("one", 1, 2), ("two", 2, 3), ("two", 9, 10)]


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("a.srt", SRT.encode("cp1252"), "encoding"),
        ("a.vtt", b"notes", "no subtitles"),
        ("a.txt", b"", "must end in"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, content, fault):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{fault}"):
        read_subtitles(tmp_path / name)


def test_which_file_beside_a_video_is_taken(video, caplog):
    for ending in ("part2.srt", "de.srt", "en-GB.srt", "srt"):
        video.with_suffix(f".{ending}").write_text(SRT.replace("42", ending), "utf-8")
        assert [cue[0] for cue in subtitles_of(video)[1:]] == [ending] * (ending != "part2.srt")
    video.with_suffix(".srt").write_text("notes")
    assert subtitles_of(video) == []
    assert "left out" in caplog.text


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "mov_text"), ("mkv", "ass")])
def test_the_english_track_inside_a_video(video, tmp_path, suffix, codec):
    (german := tmp_path / "de.srt").write_text(SRT.replace("cake", "Kuchen"), "utf-8")
    (english := tmp_path / "en.srt").write_text(SRT, "utf-8")
    tracks = f"-map 0 -map 1 -map 2 -c:v copy -c:s {codec} -metadata:s:s:1 language=eng"
    assert (
        subtitles_of(ffmpeg("-i", video, "-i", german, "-i", english, tracks, tmp_path / f"both.{suffix}"))
        == CUES
    )
