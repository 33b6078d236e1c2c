import csv
import dataclasses
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from longwatch.engine import InputError
from longwatch.replay import score
from longwatch.replay._scoring import Judge, compare_runs, write_comparison
from longwatch.replay._scoring.resampling import Outcome, estimate, resampled

VIDEOS = 40


@pytest.fixture
def run_of(write_run):
    """A run with one question a video, of which the first `right` are answered well."""
    names = iter(range(100))

    def write(policy, right=20, budget=256, count=VIDEOS, result=(), environment=(), **config):
        common = {"options": ("x", "y"), "memory_tokens": budget, "scope": "memory"} | dict(result)
        rows = [{"video": f"v{n}", "reply": "B" if n < right else "A"} | common for n in range(count)]
        config = {"model": "m", "policy": policy, "budget": budget} | config
        name = f"sweep/{next(names)}"
        return write_run("custom", rows, name, config=config, environment=dict(environment), questions=count)

    return write


def compared(*runs, is_strict=False):
    return compare_runs(runs, Judge(), is_strict)


def test_a_small_steady_gain_is_shown_although_the_accuracies_overlap(run_of):
    comparison = compared(run_of("window", 20), run_of("hermes", 26), run_of("episodic", 20))
    window, hermes, episodic = comparison.rows
    assert (window.accuracy, window.difference, hermes.accuracy, hermes.against) == (
        50,
        None,
        65,
        "window at 256",
    )
    assert hermes.accuracy_low < window.accuracy_high
    # The gain in a draw is binomial(40, 0.15), whose 2.5% and 97.5% points are 2 and 11.
    assert (hermes.difference, hermes.difference_low, hermes.difference_high) == (15, 5, 27.5)
    assert (episodic.difference, episodic.difference_low, episodic.difference_high) == (0, 0, 0)
    assert comparison.notes == []


def test_more_questions_about_the_same_videos_that_agree_do_not_narrow_an_interval():
    once = [Outcome(f"v{n}", "T", n % 2 == 0) for n in range(VIDEOS)]
    assert estimate(resampled("custom", [once * 10])[0]) == estimate(resampled("custom", [once])[0])
    assert estimate(resampled("custom", [once[:1] * 10])[0]) == (100, None, None)


def test_intervals_cover_the_true_difference_when_videos_differ():
    generator, trials, covered = np.random.default_rng(0), 40, 0
    for _ in range(trials):
        gains = generator.uniform(-0.4, 0.5, VIDEOS)  # 5 points on average
        runs = [
            [
                Outcome(str(n), "T", generator.random() < chance)
                for n, chance in enumerate(chances)
                for _ in range(30)
            ]
            for chances in ([0.5] * VIDEOS, 0.5 + gains)
        ]
        before, after = resampled("custom", runs)
        _, low, high = estimate(after - before)
        covered += low <= 5 <= high
    assert covered >= 34  # resampling questions would cover about 25


@pytest.mark.parametrize("benchmark", ["ovobench", "streamingbench"])
def test_accuracies_are_those_of_score(write_run, benchmark):
    replies = ["B", "A", "", "The answer is B", "B", None, "B"]
    rows = [
        {
            "video": f"v{n % 5}",
            "task": ("EPM", "ASI", "OCR", "OCR")[n % 4],
            "reply": replies[n % 7],
            "options": ("x", "y"),
        }
        for n in range(31)
    ]
    run = write_run(benchmark, rows)
    figures = score(benchmark, run)
    assert compared(run).rows[0].accuracy == figures["accuracy"]
    assert compared(run, is_strict=True).rows[0].accuracy == figures["strict_accuracy"]
    assert any("not exact" in note for note in compared(run).notes) == (benchmark == "streamingbench")


def test_rows_join_seeds_and_meet_the_baseline_at_their_budget(run_of, tmp_path):
    run_of("mine:P", 10, 512, seed=0), run_of("mine:P", 14, 512, seed=1), run_of("mine:P", 8, 256, seed=0)
    run_of("mine:Endless", 40, environment={"has_budget": False}), run_of("window", 20, 512)
    first = run_of("window", 4, 256)
    comparison = compared(first, tmp_path / "sweep")
    assert [(row.method, row.budget, row.seeds, row.difference) for row in comparison.rows] == [
        ("window", 256, 1, None),
        ("window", 512, 1, None),
        ("mine:P", 256, 1, 10),
        ("mine:P", 512, 2, -20),
        ("mine:Endless", None, 1, 50),
    ]
    assert comparison.rows[3].seed_deviation == pytest.approx(np.std([25, 35], ddof=1), abs=0.01)


def test_runs_of_one_policy_are_told_apart(run_of):
    runs = [run_of("mine:P", policy_digest=digest, seed=0) for digest in ("old", "new", "new")]
    methods = [row.method for row in compared(*runs).rows]
    assert methods[:2] == ["mine:P (policy_digest old)", "mine:P (policy_digest new)"]
    assert str(runs[2]) in methods[2]
    rows = compared(run_of("none"), run_of("none", resend=4, encoding="full")).rows
    assert [row.method for row in rows] == ["none", "resend 4"]


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (
            {"count": 30},
            "differ in questions, and only the 30 in common count. Asked: 40 for window; 30 for hermes",
        ),
        ({"model": "n"}, "differ in model: m for window; n for hermes"),
        ({"environment": {"weights": "b"}}, "differ in the model's weights: a for window; b for hermes"),
        ({"environment": {"hardware": "H100"}}, "differ in hardware"),
        ({"journal_mb": 256}, "differ in journal (MB): 0 for window; 256 for hermes"),
        ({"system_prompt": "Be brief."}, "differ in system_prompt: unset for window; Be brief. for hermes"),
        (
            {"result": {"scope": "past"}},
            "journal answered some questions, whatever the policy kept: 40 of 40",
        ),
        (
            {"result": {"memory_tokens": 200}},
            "effective budget at 256. Mean tokens held: 256 for window; 200",
        ),
        ({"result": {"memory_tokens": 260}}, "more tokens than the budget: up to 260 for 256"),
        ({"result": {"memory_tokens": 900}, "budget": 4096}, "No method held over 900 tokens of 4,096"),
        ({"result": {"reply": None}}, "could not be asked: 40 of 40 for hermes at 256"),
    ],
)
def test_what_makes_a_comparison_unfair_is_said(run_of, change, note):
    [said] = compared(run_of("window", environment={"weights": "a"}), run_of("hermes", **change)).notes
    assert note in said


def test_a_model_that_always_says_one_letter_is_pointed_out(write_run):
    def notes(name, replies):
        rows = [
            {"video": str(n), "options": ("x", "y"), "answer": "AB"[n % 2], "reply": replies[n % 2]}
            for n in range(20)
        ]
        return compared(write_run("custom", rows, name)).notes

    assert notes("right", "AB") == []
    assert "always chose the same letter" in notes("habit", ["B", "B. y"])[0]


def test_a_peak_without_the_vision_encoder_is_not_set_beside_one_with_it(run_of, tmp_path):
    first, again = (run_of(name, result={"peak_process_bytes": 2**30}) for name in ("window", "hermes"))
    cached = run_of("episodic", result={"peak_process_bytes": 2**29, "cached_frames": 5})
    assert [row.peak_process_bytes for row in compared(first, cached).rows] == [2**30, None]
    for other, is_shown in ((again, True), (cached, False)):
        assert ("RAM" in write_comparison(compared(first, other), tmp_path)[1].read_text()) == is_shown


def test_other_questions_under_the_same_ids_are_not_paired(run_of):
    with pytest.raises(InputError, match="no question in common"):
        compared(run_of("window"), run_of("hermes", result={"question": "Another?"}))


def test_open_answers_without_a_judge_still_give_tokens_and_files(run_of, tmp_path):
    comparison = compared(run_of("window", result={"kind": "open"}), run_of("none", result={"kind": "open"}))
    assert [(row.accuracy, row.mean_tokens) for row in comparison.rows] == [(None, 256)] * 2
    assert "await a judge" in comparison.notes[0]
    assert "No answer could be scored" in write_comparison(comparison, tmp_path)[-1].read_text()


def test_the_files_hold_the_figures_and_names_stay_text(run_of, tmp_path):
    name = r"=a_b|<c>&\input{x}%"
    comparison = compared(
        run_of("window", 20), run_of("window", 30, 1024), run_of(name, 14), run_of("none", 40)
    )
    table, markdown, latex, svg = (path.read_text("utf-8") for path in write_comparison(comparison, tmp_path))

    rows = list(csv.DictReader(table.splitlines()))
    assert rows[0].keys() >= {field.name for field in dataclasses.fields(comparison.rows[0])}
    assert (rows[2]["method"], rows[2]["difference"], rows[2]["questions"]) == (f"'{name}", "-15.0", "40")
    assert r"| =a\_b\|\<c\>\&\\input{x}% | 256 | 256 | 256 | 35.0 (" in markdown
    assert r"=a\_b\textbar{}\textless{}c\textgreater{}\&\textbackslash{}input\{x\}\% & 256" in latex
    assert "$-$15.0 ($-$27.5, $-$5.0)" in latex

    picture = ET.fromstring(svg)
    labels = {each.text: each for each in picture.findall(".//{*}text")}
    assert labels.keys() >= {name, "window", "none", "256", "1,024"}
    x1, y1, x2, y2 = map(float, picture.find(".//{*}polyline").get("points").split())
    at_20, at_100 = (float(labels[tick].get("y")) - 4 for tick in ("20", "100"))
    assert [20 + 80 * (y - at_20) / (at_100 - at_20) for y in (y1, y2)] == pytest.approx([50, 75], abs=0.1)
    assert [x1, x2] == pytest.approx([float(labels[tick].get("x")) for tick in ("256", "1,024")], abs=5)
