"""`publish` and `replay --live` against the real server, over loopback WebRTC."""

import asyncio

import pytest

from longwatch.engine import CapacityError
from support.benchmark_files import second_shown, write_csv, write_mvbench
from support.clips import frame_number, numbered_clip
from support.playbacks import run_in
from support.serving import ScriptedBackend, scripted_server

pytestmark = pytest.mark.slow  # each plays in real time


class NotingBackend(ScriptedBackend):
    """Notes the frames that had arrived when each answer ended, after letting some more in."""

    def __init__(self):
        super().__init__()
        self.seen = []

    async def ask(self, handle, question):
        enough = len(self.frames[handle]) + 4
        while len(self.frames[handle]) < enough:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        self.seen.append([rgb for rgb, _ in self.frames[handle]])
        async for part in super().ask(handle, question):
            yield part


@pytest.fixture
def server():
    with scripted_server(NotingBackend(), token="key") as client:
        yield client


@pytest.fixture
def places(tmp_path):
    numbered_clip(tmp_path / "clip.mp4", seconds=2, fps=10)
    (tmp_path / "bad.mp4").write_text("not a video")
    rows = [
        ("clip.mp4", 0.55, "A?"),
        ("clip.mp4", 1, "why " * 600),
        ("clip.mp4", 60, "B?"),
        ("bad.mp4", 1, "C?"),
    ]
    rows = [dict(zip(("video", "time", "question"), row, strict=True)) for row in rows]
    return [
        "--annotations",
        write_csv(tmp_path / "q.csv", rows),
        "--videos",
        tmp_path,
        "--out",
        tmp_path / "run",
    ]


def test_publish(longwatch, server, tmp_path):
    clip = numbered_clip(tmp_path / "clip.mp4", seconds=2, fps=10)
    assert "401" in longwatch("publish", clip, f"{server.url}/whip/door").refusal()
    assert longwatch("publish", clip, f"{server.url}/whip/door", "--token", "key").status == 0
    assert server.wait_for("door", "idle")["frames_ingested"] >= 1


def test_a_slow_answer_sees_no_later_frame(longwatch, server, places, tmp_path):
    longwatch("replay", "custom", *places, "--live", f"{server.url}/", "--token", "key", "--json").json()
    assert [max(map(frame_number, frames)) for frames in server.backend.seen] == [5, 19]
    results = run_in(tmp_path / "run").results
    assert [result.reply for result in results] == ["A grey card.", None, "A grey card.", None]
    assert "the limit is" in results[1].error
    assert "not a video" in results[3].error
    assert server.metric("time_to_first_token_seconds_count") == 2
    assert server.get("/v1/streams").json()["data"] == []


def test_a_bounded_folder_of_images_plays_too(longwatch, server, tmp_path):
    files = write_mvbench(tmp_path)
    places = ["--annotations", files.annotations, "--videos", files.videos, "--out", tmp_path / "run"]
    options = ["--task", "episodic_reasoning", "--live", server.url, "--token", "key", "--json"]
    longwatch("replay", "mvbench", *places, *options, "--system-prompt", "Be brief.").json()
    assert [question.instructions for question in server.backend.questions] == ["Be brief."]
    assert run_in(tmp_path / "run").header.config["system_prompt"] == "Be brief."
    [seconds] = [[second_shown(rgb) for rgb in frames] for frames in server.backend.seen]
    assert (min(seconds), max(seconds)) == (1, 3)
    assert run_in(tmp_path / "run").results[0].prefill == ""


def test_a_failing_server_stops_the_run_and_blames_no_video(longwatch, server, places, tmp_path):
    assert "401" in longwatch("replay", "custom", *places, "--live", server.url).refusal()
    server.backend.answer_error = CapacityError("out of memory")
    finished = longwatch("replay", "custom", *places, "--live", server.url, "--token", "key")
    assert finished.status == 1
    assert "503: out of memory" in finished.stderr
    assert run_in(tmp_path / "run").results == ()
    assert server.get("/v1/streams").json()["data"] == []
