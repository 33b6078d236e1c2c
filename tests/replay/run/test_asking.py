import pickle
import threading

import cv2
import numpy as np
import pytest

from longwatch.replay._datasets.model import Cue, Polling, Video
from longwatch.replay._datasets.protocol import Protocol
from longwatch.replay._run.asking import run_playback
from support.clips import numbered_clip, numbered_frame
from support.playbacks import playback_of, question_at
from support.spy_engine import SpyEngine


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Frame n is at n / 10 seconds."""
    return numbered_clip(tmp_path_factory.mktemp("clips") / "clip.mp4", seconds=12, fps=10)


def run(playback, engine=None, replies=None, **protocol):
    engine = engine or SpyEngine()
    results = list(run_playback(engine, playback, Protocol(**protocol), replies or {}))
    assert all(stream.is_closed for stream in engine.streams)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("longwatch-decode")]
    return results, engine


def shown(playback, **protocol):
    return [asked.shown for asked in run(playback, **protocol)[1].asked]


def test_a_question_sees_up_to_its_time_and_the_video_plays_once(clip):
    results, engine = run(playback_of(clip, 0, 1.999, 2, 3600, None))
    whole = list(range(0, 120, 10))
    assert [asked.shown for asked in engine.asked] == [[0], [0, 10], [0, 10, 20], whole, whole]
    assert [(each.seen_until, each.frames_seen) for each in results[:3]] == [(0, 1), (1, 2), (2, 3)]
    assert len(engine.streams) == 1


def test_independent_questions_learn_nothing_of_each_other(clip):
    results, engine = run(playback_of(clip, 1, 2))
    assert [(each.history, each.remember, each.segments_closed) for each in engine.asked] == [
        ((), False, 0)
    ] * 2
    assert [result.stage_seconds["answer"] for result in results] == [1.0, 1.0]


def test_a_conversation_keeps_its_history_across_a_resume(clip):
    results, engine = run(playback_of(clip, 1, 2, independent=False), replies={"at 1": "as stored"})
    assert [result.id for result in results] == ["at 2"]
    assert engine.asked[-1].history == (("What is shown at 1?", "as stored"),)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [(2.5, 4.5, [25, 35, 45]), (7.5, 7.5, [75]), (10, 99, [100, 110]), (50, 60, [119])],
)
def test_bounds(clip, start, end, expected):
    assert shown(playback_of(clip, None, start=start, end=end)) == [expected]


def test_images_and_arrays(tmp_path):
    images = tuple(tmp_path / f"{n:05}.jpg" for n in range(12))
    for number, path in enumerate(images):
        cv2.imwrite(str(path), numbered_frame(number))
    np.save(tmp_path / "film.npy", np.stack([numbered_frame(n) for n in range(5)]))
    folder, array = (
        Video("show", tmp_path, "images", 3, images),
        Video("film", tmp_path / "film.npy", "array"),
    )
    assert shown(playback_of(folder, None, start=1, end=3)) == [[3, 6, 9]]
    assert shown(playback_of(folder, None), max_frames=2) == [[0, 6]]
    assert shown(playback_of(array, 2, None), engine=SpyEngine(fps=0.5)) == [[0, 2], [0, 2, 4]]
    assert shown(playback_of(array, None, start=9)) == [[4]]


def test_subtitles_go_between_frames_and_never_early(clip):
    cues = (Cue(0.5, 2.5, "first"), Cue(2.9, 4.1, "second"))
    assert shown(playback_of(clip, 1.2, 4, cues=cues)) == [[0, 10], [0, 10, "first", 20, 30, "second", 40]]
    assert shown(playback_of(clip, 4, cues=cues), resend=2) == [[30, "second", 40]]


def test_max_frames_spreads_frames_over_what_each_question_sees(clip):
    playback = playback_of(clip, 2, 3, 6, None)
    assert shown(playback, max_frames=4) == [[0, 10, 20], [0, 10, 20, 30], [0, 20, 40, 60], [0, 30, 60, 90]]
    assert shown(playback, max_frames=1) == [[20], [30], [60], [0]]
    _, engine = run(playback_of(clip, question_at(None, "a"), question_at(None, "b"), end=8), max_frames=2)
    assert [stream.shown for stream in engine.streams] == [[0, 40]]


def test_resend_encodes_the_newest_frames_on_the_question_s_clock(clip):
    results, engine = run(playback_of(clip, 1, 8.5), resend=3)
    assert [stream.shown for stream in engine.streams] == [[0, 10], [60, 70, 80]]
    assert all(result.ttft > 0 and result.ingest_seconds == 0 for result in results)


def test_hermes_s_protocol(clip):
    _, engine = run(playback_of(clip, 0, 4, 5), SpyEngine(fps=0.5), as_hermes=True)
    assert [asked.shown for asked in engine.asked] == [[0], [0, 20], [0, 20, 40]]
    assert [(asked.segments_closed, asked.remember) for asked in engine.asked] == [
        (n, True) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize(("fires_on", "fired_at", "reply", "asks"), [(40, 4, "Now", 3), (None, None, "", 3)])
def test_polling_stops_at_the_first_yes(clip, fires_on, fired_at, reply, asks):
    def script(asked):
        return "Now" if asked.prompt != "Now?" else "Oh YES" if asked.shown[-1] == fires_on else "No"

    question = question_at(5, kind="proactive", polling=Polling("Now?", (3, 4, 5), target=4))
    [result], engine = run(playback_of(clip, question, start=2), SpyEngine(reply=script))
    assert (result.fired_at, result.reply, len(engine.asked)) == (fired_at, reply, asks)
    assert engine.asked[-1].times == list(range(2, (fired_at or 5) + 1))


def test_answered_questions_cost_nothing(clip):
    assert run(playback_of(clip, 1, 2), replies={"at 1": "", "at 2": "b"})[1].streams == []
    _, engine = run(playback_of(clip, 1, 2, 9), replies={"at 1": "a", "at 9": "c"})
    assert (
        [asked.shown for asked in engine.asked]
        == [stream.shown for stream in engine.streams]
        == [[0, 10, 20]]
    )


def test_a_bad_video_fails_each_of_its_questions(tmp_path):
    (tmp_path / "junk").write_text("junk")
    np.save(tmp_path / "features.npy", np.zeros((4, 8)))
    for video, fault in [
        (Video("gone"), "not found"),
        (Video("junk", tmp_path / "junk"), "not a video"),
        (Video("junk", tmp_path / "junk", "array"), "not an array"),
        (Video("features", tmp_path / "features.npy", "array"), "not uint8"),
        (Video("junk", tmp_path, "images", 1, (tmp_path / "junk",)), "not an image"),
        (Video("none", tmp_path, "images"), "no frames"),
    ]:
        for max_frames in (None, 2):
            results, _ = run(playback_of(video, 1, 2), max_frames=max_frames)
            assert [(result.reply, fault in result.error) for result in results] == [(None, True)] * 2


def test_a_refused_question_fails_alone_and_a_full_memory_fails_the_rest(clip):
    results, _ = run(playback_of(clip, question_at(1, prompt=""), 2, 5, 6), SpyEngine(capacity=4))
    assert [result.reply for result in results] == [None, "saw 20", None, None]
    assert "empty" in results[0].error
    assert "--max-frames" in results[3].error


def test_what_goes_in_and_comes_out_can_cross_processes(clip):
    playback, protocol = pickle.loads(pickle.dumps((playback_of(clip, 1), Protocol())))
    [result] = pickle.loads(pickle.dumps(list(run_playback(SpyEngine(), playback, protocol, {}))))
    assert result.reply == "saw 10"
