"""`longwatch replay` from end to end, on each publisher's layout."""

import json
import subprocess

import numpy as np
import pytest

from support.benchmark_files import OTHER_FORMATS, WRITERS, write_csv, write_json, write_ovobench
from support.cards import card
from support.clips import numbered_clip, write_clip
from support.playbacks import run_in
from support.serving import LONGWATCH, eventually, running

# For each question in the order asked: how many frames it saw, and the time of the last.
SEEN = {
    "write_ovobench": [(3, 2)] * 5 + [(6, 5)] * 4 + [(2, 1)] * 3 + [(4, 3)] * 3,
    "write_rvs_ego": [(3, 2), (7, 6)],
    "write_rvs_movie": [(3, 2), (7, 6)],
    "write_rvs_frames": [(4, 3)],
    "write_mvbench": [(8, 7), (4, 5), (3, 3)],
    "write_videomme": [(8, 7)] * 3,
    "write_egoschema": [(8, 7)] * 3,
    "write_longvideobench": [(7, 6)] * 2,
    "write_custom": [(3, 2), (6, 5), (7, 6)],
    "write_streamingbench": [(3, 2), (6, 5), (3, 2), (3, 2), (3, 2), (5, 4), (7, 7)],
    "write_streamingbench_csv": [(3, 2), (6, 5)],
    "write_hermes": [(3, 2), (6, 5)],
}


@pytest.fixture
def replay(longwatch, tiny_model, tmp_path):
    def run(name, files, *options, out="run", model=tiny_model):
        places = ["--annotations", files[0], "--videos", files[1], "--out", tmp_path / out]
        return longwatch("replay", name, *places, "--model", model, "--json", *options)

    return run


@pytest.fixture
def dog_questions(longwatch, tiny_index, tmp_path, monkeypatch):
    """Two that the journal can serve, for a command with its default options."""
    monkeypatch.delenv("LONGWATCH_JOURNAL_MB")
    numbered_clip(tmp_path / "clip.mp4", seconds=3)
    rows = [{"video": "clip.mp4", "time": time, "question": "Did a dog come by?"} for time in (1, 2)]
    return write_csv(tmp_path / "questions.csv", rows), tmp_path


def results_in(folder):
    return run_in(folder).results


def own_questions(folder, *rows):
    """Multiple-choice questions, each a (video, time)."""
    question = {"question": "Which?", "options": "this|that", "answer": "A"}
    return write_csv(folder / "questions.csv", [{"video": v, "time": t} | question for v, t in rows]), folder


@pytest.mark.parametrize(("name", "write"), [*WRITERS.items(), *OTHER_FORMATS])
def test_every_benchmark(longwatch, replay, tmp_path, name, write):
    files = write(tmp_path / "benchmark")
    plan = longwatch("replay", name, "--annotations", files.annotations, "--dry-run", "--json").json()
    figures = replay(name, files).json()
    results = results_in(tmp_path / "run")
    assert plan["questions"] == len(results) == files.questions
    assert [(each.frames_seen, each.seen_until) for each in results] == SEEN[write.__name__]
    assert all(each.reply is not None and each.ttft > 0 and each.peak_process_bytes for each in results)
    assert figures == longwatch("score", name, tmp_path / "run", "--json").json()


@pytest.mark.parametrize("name", ["videomme", "longvideobench"])
def test_subtitles_enter_the_memory(replay, tmp_path, name):
    files = WRITERS[name](tmp_path)
    replay(name, files, "--limit", 1, out="without").json()
    replay(name, files, "--limit", 1, "--subtitles", out="with").json()
    [without], [with_them] = results_in(tmp_path / "without"), results_in(tmp_path / "with")
    assert with_them.frames_seen == without.frames_seen
    assert with_them.memory_tokens > without.memory_tokens


@pytest.mark.parametrize(
    ("options", "seen", "recorded"),
    [
        (["--context-seconds", 2], (3, 5), {"context_seconds": 2}),
        (["--max-frames", 2], (2, 5), {"max_frames": 2}),
        (["--resend", 4], (4, 5), {"resend": 4, "policy": "none", "encoding": "full"}),
        (["--preset", "hermes-paper", "--budget", 64], (5, 4), {"budget": 64, "repetition_penalty": 1.1}),
        (["--preset", "pevlm-paper"], (6, 5), {"block_tokens": 4096, "encoding": "pevlm"}),
        (["--preset", "pevlm-paper", "--encoding", "ape", "--block-tokens", 64], (6, 5), {"encoding": "ape"}),
        (["--policy", "none", "--encoding", "block", "--fps", 0.5], (3, 4), {"fps": 0.5}),
    ],
)
def test_methods(replay, tmp_path, options, seen, recorded):
    replay("ovobench", write_ovobench(tmp_path), "--task", "asi", *options).json()
    run = run_in(tmp_path / "run")
    assert [(each.frames_seen, each.seen_until) for each in run.results] == [seen]
    assert recorded.items() <= run.header.config.items()
    assert run.results[0].memory_tokens <= run.header.config["budget"]


@pytest.mark.parametrize(
    ("options", "journal_mb", "scope"),
    [
        ([], 256, "past"),
        (["--preset", "hermes-paper"], 0, "memory"),
        (["--preset", "pevlm-paper"], 0, "memory"),
        (["--resend", 2], 0, "memory"),
    ],
)
def test_results_say_whether_the_journal_was_on(replay, dog_questions, tmp_path, options, journal_mb, scope):
    replay("custom", dog_questions, *options).json()
    run = run_in(tmp_path / "run")
    assert (run.header.config["journal_mb"], {each.scope for each in run.results}) == (journal_mb, {scope})


def test_a_journal_with_no_index_is_recorded_as_off(replay, dog_questions, tmp_path, monkeypatch):
    monkeypatch.setattr("longwatch.engine._journal.index.INDEX_MODEL", str(tmp_path))
    replay("custom", dog_questions).json()
    assert run_in(tmp_path / "run").header.config["journal_mb"] == 0


def test_a_run_from_before_the_journal_resumes_without_it(replay, dog_questions, tmp_path):
    replay("custom", dog_questions, "--journal-mb", 0).json()
    path = tmp_path / "run" / "results.jsonl"
    header, first, _ = map(json.loads, path.read_text().splitlines())
    del header["config"]["journal_mb"], first["scope"]
    path.write_text(f"{json.dumps(header)}\n{json.dumps(first)}\n")
    assert "journal_mb was 0 and is now 8" in replay("custom", dog_questions, "--journal-mb", 8).refusal()
    replay("custom", dog_questions).json()
    assert [each.scope for each in results_in(tmp_path / "run")] == [None, "memory"]


def test_bad_videos_are_counted_and_tried_again(replay, tmp_path, caplog):
    numbered_clip(tmp_path / "good.mp4", seconds=2)
    (tmp_path / "bad.mp4").write_text("not a video")
    files = own_questions(tmp_path, ("gone.mp4", 0), ("bad.mp4", 0), ("bad.mp4", 1), ("good.mp4", 1))
    assert replay("custom", files, "--dry-run").json()["missing_videos"] == ["gone.mp4"]
    replay("custom", files).json()
    *failed, good = results_in(tmp_path / "run")
    assert [each.error is None for each in (*failed, good)] == [False, False, False, True]
    assert "3 of 4 questions could not be asked, on 2 video(s)" in caplog.text

    for name in ("gone.mp4", "bad.mp4"):
        numbered_clip(tmp_path / name, seconds=2)
    replay("custom", files).json()
    *mended, unchanged = results_in(tmp_path / "run")
    assert [each.seen_until for each in mended] == [0, 0, 1]
    assert unchanged == good


def test_a_run_that_can_ask_nothing_fails(replay, tmp_path):
    files = own_questions(tmp_path, ("bad.mp4", 0))
    assert "none of the benchmark's videos" in replay("custom", files).refusal()
    (tmp_path / "bad.mp4").touch()
    assert replay("custom", files).status == 1


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_replies(replay, tiny_model, tmp_path):
    numbered_clip(tmp_path / "clip.mp4", seconds=60)
    files = own_questions(tmp_path, *(("clip.mp4", time) for time in range(4, 60, 5)))
    options = ["--preset", "hermes-paper", "--budget", 64]
    places = ["--annotations", files[0], "--videos", tmp_path, "--out", tmp_path / "run"]
    path = tmp_path / "run" / "results.jsonl"
    command = [*LONGWATCH, "replay", "custom", *places, "--model", tiny_model, *options]
    with running(command, stdout=subprocess.DEVNULL) as process:
        eventually(lambda: process.poll() or (path.exists() and path.read_bytes().count(b"\n") > 3), 300)
    # Wherever the kill fell, leave three answers and a torn line.
    kept = b"".join(path.read_bytes().splitlines(keepends=True)[:4])
    path.write_bytes(kept + b'{"id":"to')

    assert "budget was 64 and is now 96" in replay("custom", files, *options[:-1], 96).refusal()
    replay("custom", files, *options).json()
    replay("custom", files, *options, out="unbroken").json()
    assert path.read_bytes().startswith(kept)
    assert path.read_bytes().count(b"\n") == 1 + 12
    resumed, unbroken = ([(r.id, r.reply) for r in results_in(tmp_path / out)] for out in ("run", "unbroken"))
    assert resumed == unbroken


def test_shards_add_up_to_the_whole_run(longwatch, replay, tmp_path):
    files = WRITERS["videomme"](tmp_path)
    for shard in ("1/3", "2/3", "3/3"):  # two videos, so the last is empty
        replay("videomme", files, "--shard", shard, out="shards").json()
    lines = [path.read_text().count("\n") for path in sorted((tmp_path / "shards").glob("results*"))]
    assert lines == [1 + 2, 1 + 1, 1]
    whole = replay("videomme", files).json()
    joined = longwatch("score", "videomme", tmp_path / "shards", "--json").json()
    assert joined["strict_accuracy"] == whole["strict_accuracy"]
    sharded, unsharded = ({r.id: r.reply for r in results_in(tmp_path / out)} for out in ("shards", "run"))
    assert sharded == unsharded


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ([], "--videos is needed"),
        (["--videos", "."], "--out is needed"),
        (["--preset", "best"], "unknown preset"),
        (["--max-frames", 0], "--max-frames"),
        (["--resend", -1], "--resend"),
        (["--resend", 1, "--journal-mb", 8], "can't go with a journal"),
        (["--encoding", "ape", "--videos", ".", "--out", "run"], "only with policy 'none'"),
        (["--time-limit", 0], "--time-limit"),
        (["--live", "http://127.0.0.1", "--block-tokens", 64], "--block-tokens can't go with --live"),
    ],
)
def test_bad_options(longwatch, tmp_path, monkeypatch, options, fault):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.mp4").touch()
    annotations, _ = own_questions(tmp_path, ("clip.mp4", 0))
    assert fault in longwatch("replay", "custom", "--annotations", annotations, *options).refusal()


@pytest.mark.slow
@pytest.mark.real_model
def test_the_real_model_never_sees_the_card_shown_just_after_a_question(replay, quick_model, tmp_path):
    # No other word comes first: a model that prefers it would hide a leak.
    write_clip(tmp_path / "cards.mp4", [np.full_like(card("LEMON"), 110)] * 4 + [card("LEMON")] * 4, fps=4)
    question = "What word is on the card?"
    conversations = [{"question": question, "answer": "A word.", "end_time": time} for time in (0.99, 1)]
    record = {"video_id": "cards", "video_path": "cards.mp4", "duration": 2, "conversations": conversations}
    replay("rvs-ego", (write_json(tmp_path / "ego4d_oe.json", [record]), tmp_path), model=quick_model).json()
    before, after = (result.reply.upper() for result in results_in(tmp_path / "run"))
    assert "LEMON" not in before
    assert "LEMON" in after
