"""`find`, and what the journal and `--memory` add to `ask`."""

import functools
import signal
import threading
import time

import pytest

from longwatch.engine._journal import checking
from longwatch.replay._run import one_video
from support.cards import card
from support.clips import write_clip

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(
        tmp_path_factory.mktemp("clips") / "clip.mp4", map(card, ["A", "BB", "CCC", "DDDD"]), fps=1
    )


@pytest.fixture
def run(longwatch, tiny_model, tiny_index, monkeypatch):
    """With the journal on. A dog is in every frame, and nothing else in any."""

    def check(looker, keyframe, thing):
        yield None
        return 2.0 if thing == "a dog" else -2.0

    monkeypatch.setattr(checking, "_by_parts", check)
    return lambda command, *rest: longwatch(command, "--model", tiny_model, "--journal-mb", 8, *rest)


def test_a_saved_memory_gives_what_the_video_did(run, clip, tmp_path):
    memory, asked = (
        ["--memory", tmp_path / "seen"],
        ["-q", "Why?", "-q", "Did a dog come by?", "--max-tokens", 8],
    )
    [sighting] = run("find", clip, *memory, "--at", 2, "-q", "a dog", "--json").json()
    assert (sighting["start"], sighting["end"]) == (0, 2)
    assert run("find", *memory, "-q", "a dog", "--json").json() == [sighting]
    answers = run("ask", clip, *memory, *asked).stdout  # goes on from 0:02
    assert "Yes" in answers
    assert run("ask", *memory, *asked).stdout == answers
    assert run("find", *memory, "-q", "a dog").stdout == "0:00 to 0:03  score 0.88\n"
    assert run("find", *memory, "-q", "a cat").stdout == "Not seen.\n"
    assert [path.name for path in tmp_path.iterdir()] == ["seen"]


def test_a_memory_with_no_journal_is_not_said_to_lack_the_thing(run, clip, tmp_path):
    assert run("ask", clip, "--memory", tmp_path / "seen", "-q", "Why?", "--journal-mb", 0).status == 0
    assert "no journal" in run("find", "--memory", tmp_path / "seen", "-q", "a dog").refusal()


def test_follow_ups_keep_their_subject_but_the_kv_memory_gets_no_history(run, clip):
    def answers(*questions, scope="auto"):
        asked = [part for question in questions for part in ("-q", question)]
        rows = run("ask", clip, *asked, "--scope", scope, "--max-tokens", 12, "--json").json()
        return [(row["scope"], row["text"], row["prompt_tokens"]) for row in rows]

    _, follow_up, *open_ones = answers(
        "Did a cat come by?", "When did it arrive?", "Why?", "Why is it so right now?"
    )
    assert follow_up[:2] == ("past", "I saw no cat.")
    assert open_ones == answers("Why?") + answers("Why is it so right now?")
    assert answers("Did a cat come by?", scope="memory")[0][0] == "memory"


def test_an_answer_that_will_be_asked_again_is_not_decoded_to_its_end(run, clip, monkeypatch):
    def awaited(*arguments, **options):
        reasons.append((answer := original(*arguments, **options)).finish_reason)
        return answer

    reasons, original = [], one_video._awaited
    monkeypatch.setattr(one_video, "_awaited", awaited)
    monkeypatch.setattr(one_video, "POLL_SECONDS", 0.001)
    run("ask", clip, "-q", "Did a cat come by?", "-q", "Why?", "--max-tokens", 200)
    assert reasons == ["stop", "cancelled", "length"]


def test_bad_files_are_refused_before_a_model_is_looked_for_and_left_alone(run, clip, tmp_path):
    def refusal(*arguments):
        return run("ask", *arguments, "-q", "Why?", "--model", tmp_path).refusal()

    run("find", clip, "--memory", damaged := tmp_path / "seen", "-q", "a dog")
    damaged.write_bytes(damaged.read_bytes()[:-9])
    (notes := tmp_path / "notes.txt").write_text("my notes")
    assert "seen: the snapshot is damaged" in refusal("--memory", damaged)
    assert "No such file" in refusal("--memory", tmp_path / "gone")
    assert "cannot write" in refusal(clip, "--memory", tmp_path / "gone" / "seen")
    assert "not a file" in refusal(clip, "--memory", tmp_path)
    assert "left as it is" in refusal(clip, "--memory", notes)
    assert notes.read_text() == "my notes"
    assert "give a video" in refusal()
    assert "--at needs a video" in refusal("--memory", damaged, "--at", 1)
    assert "unknown scope" in refusal(clip, "--scope", "all")
    assert "needs the journal" in run("find", clip, "-q", "a dog", "--journal-mb", 0).refusal()


@pytest.mark.parametrize(("command", "text"), [("find", "a cat"), ("ask", "Did a cat come by?")])
def test_a_long_search_shows_progress_and_ctrl_c_ends_it(run, clip, monkeypatch, caplog, command, text):
    def endless(looker, keyframe, thing):
        deadline = time.monotonic() + 30
        while "frames looked at" not in caplog.text and time.monotonic() < deadline:
            looker._on_look()
            yield time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        while time.monotonic() < deadline:
            yield time.sleep(0.01)
        ran_out.append(True)
        return -2.0

    ran_out = []
    monkeypatch.setattr(checking, "_by_parts", endless)
    monkeypatch.setattr(
        one_video, "_search_progress", functools.partial(one_video._search_progress, log_seconds=0)
    )
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    try:
        finished = run(command, clip, "-q", text)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert (finished.status, finished.stdout, ran_out) == (130, "", [])
