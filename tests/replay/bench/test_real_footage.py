"""`bench recall --videos`: its scorer, its file of questions, and how it plays and asks."""

import json

import pytest
from PIL import Image

from longwatch.cli._main import main
from longwatch.engine import Stream
from longwatch.replay._bench.recall.checks import Checks
from support.clips import numbered_clip

pytestmark = pytest.mark.slow

ORDER = Checks(first=("man",), other=("woman",))
GOOD = {"video": "clip.mp4", "kind": "now", "question": "Is anyone there?", "yes": True}


@pytest.mark.parametrize(
    ("checks", "right", "wrong"),
    [
        (Checks(yes=False), ["No. I saw no dog."], ["Yes, no doubt.", "Not sure.", "I can't say.", ""]),
        (
            Checks(times=(7,)),
            ["At 0:09.", "From 0:07 to 0:19.", "0:07-0:19", "It came at 7 seconds."],
            ["At 0:10.", "At 0:07 and 0:23.", "From 0:01 to 0:07.", "At 1:00:07.", "7 people."],
        ),
        (Checks(times=(7, 10, 71)), ["At 0:07, 0:10 and 1:11."], ["At 0:08 and 1:11."]),
        (
            Checks(seconds=70),
            [
                "About 1 minute 10 seconds, from 0:00 to 1:10.",
                "At 5 seconds, for seventy-two seconds.",
                "67 s",
            ],
            ["About 1 minute.", "10 seconds, then 70 seconds.", "At 1:10.", "70 times"],
        ),
        (
            Checks(number=2),
            ["Twice.", "At 0:07 two came.", "In 30 seconds, 2 times."],
            ["3 times, 2 of them late.", "At 0:02.", "For 2 seconds.", "Twenty-two.", "Someone."],
        ),
        (Checks(number=0), ["None. I saw no dog.", "No one."], ["Once, at 0:00."]),
        (
            Checks(words=(("man", "guy"), ("cap",))),
            ["A Guy in a cap."],
            ["A woman in a cap.", "A man with no cap."],
        ),
        (Checks(never=("man",)), ["A woman."], ["A man."]),
        (
            ORDER,
            ["The man, then the woman.", "A man."],
            ["The woman, then the man.", "I saw no man.", "Both."],
        ),
    ],
)
def test_the_scorer_is_strict(checks, right, wrong):
    assert [answer for answer in right + wrong if not checks.failed(answer)] == right


def test_only_a_recap_may_give_further_times():
    assert not Checks(times=(7,)).failed("- 0:07: A man.\n- 0:23: A dog.", is_recap=True)
    assert Checks(times=(7, 51)).failed("- 0:07: A man.\n- 0:23: A dog.", is_recap=True) == ["times"]


@pytest.fixture
def bench(tiny_model, tmp_path, capsys):
    numbered_clip(tmp_path / "clip.mp4", seconds=6, fps=4)

    def run(rows, *options):
        (questions := tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
        paths = ["--videos", str(tmp_path), "--questions", str(questions), "--model", tiny_model]
        return main(["bench", "recall", *paths, "--journal-mb", "8", *options]), *capsys.readouterr()

    return run


def test_questions_come_at_their_times_and_only_follow_ups_have_history(
    bench, tiny_index, tmp_path, monkeypatch
):
    first, *rest = (Image.new("RGB", (64, 48), (shade, 0, 0)) for shade in (0, 60, 120, 180))
    first.save(tmp_path / "fast.gif", save_all=True, append_images=rest, duration=100)
    ask, seen = Stream.ask_stream, []

    def spy(stream, question, *arguments, history, **options):
        if not arguments:  # not the warm-up
            seen.append((stream.seen_until, len(history)))
        return ask(stream, question, 4, history=history, **options)

    monkeypatch.setattr(Stream, "ask_stream", spy)
    rows = [
        GOOD | {"at": 2},
        GOOD | {"at": 3, "follows": True},
        GOOD,
        GOOD | {"video": "fast.gif", "kind": "x"},
    ]
    status, out, _ = bench(rows, "--policy", "window", "--json")
    report = json.loads(out)
    assert (status, seen) == (0, [(2, 0), (3, 1), (5, 0), (3, 0)] * 2)
    assert [each["scope"] for each in report["outcomes"]] == ["now"] * 4 + ["memory"] * 4
    assert [each["looks"] > 0 for each in report["outcomes"][::4]] == [True, False]
    assert {kind: each["asked"] for kind, each in report["methods"]["journal"]["kinds"].items()} == {
        "now": 3,
        "x": 1,
    }
    assert "median TTFT" in bench(rows[:1])[1]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"video": "gone.mp4"}, "gone.mp4 does not exist"),
        ({"yes": "no"}, "true or false"),
        ({"yes": None}, "at least one"),
        ({"time": [3]}, "'time': is unknown"),
        ({"times": ["soon"]}, "a number"),
        ({"words": ["red", "blue"]}, "a list"),
        ({"first": ["man"]}, "'other': is missing"),
        ({"at": 1}, "time order"),
    ],
)
def test_a_bad_question_is_refused_with_its_line(bench, change, fault):
    status, _, error = bench([GOOD | {"at": 2}, GOOD | change])
    assert status == 2
    assert "line 2" in error
    assert fault in error
