"""Watching once and asking often: `--memory`, subtitles and typed questions."""

import io
import shutil
import struct

import pytest

from longwatch.engine import Engine, Stream
from longwatch.replay._media import video_duration
from longwatch.replay._run import footage
from support.clips import numbered_clip
from support.tiny import save_smolvlm

pytestmark = pytest.mark.slow


@pytest.fixture
def clip(tmp_path):
    return numbered_clip(tmp_path / "talk.mp4", seconds=12, fps=2)


@pytest.fixture
def memory(tmp_path):
    return tmp_path / "talk.memory"


@pytest.fixture
def ask(longwatch, tiny_model, tiny_index, memory):
    common = ["--model", tiny_model, "--journal-mb", 8, "--memory", memory, "--max-tokens", 20]
    return lambda *rest: longwatch("ask", *common, *rest)


@pytest.fixture
def taken(monkeypatch):
    """The times of the frames that streams were given. An error among them is raised at second 6, once."""
    times, add_frames = [], Stream.add_frames

    def add_each(stream, frames):
        for frame in frames:
            if frame.time == 6 and isinstance(times[0], BaseException):
                raise times.pop(0)
            times.append(frame.time)
            add_frames(stream, [frame])

    monkeypatch.setattr(Stream, "add_frames", add_each)
    return times


def test_a_video_is_watched_once_under_any_name(ask, clip, memory, taken):
    assert ask(clip).status == 0
    written = memory.stat().st_mtime_ns
    assert (
        ask(shutil.copy(clip, clip.with_name("copy.mp4")), "-q", "Why?", "--json").json()[0]["seen_until"]
        == 11
    )
    assert (taken, memory.stat().st_mtime_ns) == (list(range(12)), written)
    assert "can't go back" in ask(clip, "--at", 3).refusal()


@pytest.mark.parametrize("at", [1, 2, 5])
def test_a_header_that_says_too_little_ends_no_watching(ask, tmp_path, taken, caplog, at):
    short = numbered_clip(tmp_path / "short.mkv", seconds=12)
    short.write_bytes(short.read_bytes().replace(struct.pack(">d", 12000), struct.pack(">d", 2000)))
    assert video_duration(short) == 2
    ask(short, "--at", at)
    ask("-q", "Why?")
    assert f"only up to {at} s" in caplog.text
    assert (ask(short).status, taken) == (0, list(range(12)))


def test_a_memory_is_whole_once_no_frame_is_left(ask, clip, taken, caplog):
    ask(clip, "--at", 11)
    assert ask("-q", "Why?").status == 0
    assert (taken, "only up to" in caplog.text) == (list(range(12)), False)


def test_ctrl_c_keeps_what_was_watched_and_the_same_command_goes_on(ask, clip, taken, caplog):
    taken.append(KeyboardInterrupt())
    assert ask(clip).status == 130
    assert ask("-q", "Why?", "--json").json()[0]["seen_until"] == 5
    assert "only up to 5 s" in caplog.text
    assert (ask(clip).status, taken) == (0, list(range(12)))


def test_a_crash_loses_only_what_came_after_the_last_save(ask, clip, taken, monkeypatch):
    monkeypatch.setattr(footage, "SAVE_SECONDS", 0)
    taken.append(SystemError())
    with pytest.raises(SystemError):
        ask(clip)
    assert (ask(clip).status, taken) == (0, list(range(12)))


def test_another_memory_is_refused_by_name_and_left_alone(ask, clip, memory, tmp_path, tiny_model):
    ask(clip, "--at", 1)
    before = memory.read_bytes()
    assert "another video, talk.mp4" in ask(numbered_clip(tmp_path / "other.mp4", seconds=2)).refusal()
    assert tiny_model in ask(clip, "--model", save_smolvlm(tmp_path / "model", layers=3)).refusal()
    assert "made with a journal" in ask(clip, "--journal-mb", 0).refusal()
    assert "another file named talk.mp4" in ask(numbered_clip(clip, seconds=3)).refusal()
    assert memory.read_bytes() == before
    with Engine(tiny_model, journal_mb=0) as engine:
        engine.open_stream().save(memory)
    assert "doesn't name its video" in ask(clip).refusal()


def test_subtitles_that_come_later_or_are_mended_need_no_second_watching(ask, clip, taken):
    assert "don't hear sound" in ask(clip, "-q", "What did he say at 0:03?").stdout
    for word in ("Helo", "Hello"):
        clip.with_suffix(".srt").write_text(f"1\n00:00:02,000 --> 00:00:04,000\n{word}\x1b[2J\n")
        ask(clip)
        assert ask("-q", "What did he say at 0:03?").stdout == f'Said at 0:02: "{word}\\x1b[2J"\n'
    assert len(taken) == 12


def test_typed_questions_outlast_a_refusal_and_end_when_the_user_leaves(ask, clip, monkeypatch):
    ask(clip, "--at", 1)
    assert "give a question" in ask().refusal()
    typed = io.StringIO(f"What did he say?\n\n{'why ' * 9000}\nWhat was said?\nexit\nWhat did she say?\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    finished = ask()
    assert (finished.status, finished.stdout.count("don't hear sound")) == (0, 2)
    assert "too long" in finished.stderr
