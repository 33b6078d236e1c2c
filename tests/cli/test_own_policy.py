"""`--policy my_module:MyPolicy`, with the user's file in the working directory."""

import sys
import xml.etree.ElementTree as ET

import pytest

from support.benchmark_files import write_csv
from support.clips import numbered_clip
from support.playbacks import OWN_POLICY, run_in

OWN = "my_module:MyPolicy"
REPLAY = ["replay", "custom", "--annotations", "questions.csv", "--videos", ".", "--out", "run"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """As for the installed script, the working directory is not on the path."""
    (tmp_path / "my_module.py").write_text(OWN_POLICY)
    numbered_clip(tmp_path / "clip.mp4", seconds=17)
    write_csv(
        tmp_path / "questions.csv", [{"video": "clip.mp4", "time": 15, "question": "Who?", "options": "a|b"}]
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    yield tmp_path
    sys.modules.pop("my_module", None)


def budgets_met():
    return set(sys.modules["my_module"].BUDGETS_MET)


def test_ask(longwatch, tiny_model):
    options = ["--model", tiny_model, "--budget", 64, "--policy", OWN, "--max-tokens", 1, "--json"]
    longwatch("ask", "clip.mp4", "-q", "Who?", *options).json()
    assert budgets_met() == {64}


def test_replay_runs_it_but_stored_results_never_do(longwatch, tiny_model, folder):
    options = ["--model", tiny_model, "--budget", 64, "--json"]
    longwatch(*REPLAY, *options, "--policy", OWN).json()
    assert budgets_met() == {64}
    assert run_in(folder / "run").header.config["policy"] == OWN

    del sys.modules["my_module"]  # it could still be imported
    assert f"policy was {OWN!r}" in longwatch(*REPLAY, *options).refusal()
    longwatch("score", "custom", "run", "--json").json()
    assert longwatch("report", "run").status == 0
    assert "my_module" not in sys.modules


@pytest.mark.parametrize(
    ("options", "methods"),
    [(["--method", OWN], [OWN]), (["--method", "blind", "--policy", OWN], ["blind", OWN])],
)
def test_bench_recall(longwatch, tiny_model, folder, options, methods):
    small = ["--model", tiny_model, "--frames", 48, "--budget", 200, "--background", "fixed", "--no-watches"]
    report = longwatch("bench", "recall", *small, *options, "--plot", "recall.svg", "--json").json()
    assert list(report["methods"]) == methods
    assert budgets_met() == {200}
    assert OWN in [label.text for label in ET.parse(folder / "recall.svg").findall(".//{*}text")]


def test_bench_speed(longwatch, tiny_model, monkeypatch):
    from longwatch.replay._bench.speed import endurance, machine

    for name in ("YOUNG_FRAMES", "TIMED_FRAMES", "TIMED_QUESTIONS"):
        monkeypatch.setattr(endurance, name, 1)
    monkeypatch.setattr(endurance, "OLD_FRAMES", 16)
    monkeypatch.setattr(machine, "CPU_SHAPE", (8, 2048))
    monkeypatch.setattr(machine, "READ_BYTES", 2**20)
    options = ["--model", tiny_model, "--budget", 64, "--policy", OWN, "--json"]
    assert longwatch("bench", "speed", "--only", "endurance", *options).json()["engine"]["policy"] == OWN
    assert budgets_met() == {64}


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        (["ask", "clip.mp4", "-q", "Who?", "--policy", "absent:MyPolicy"], "No module named 'absent'"),
        (["bench", "recall", "--method", "my_module:Absent"], "Absent"),
        (["bench", "speed", "--policy", "my_module:Endless"], "needs a bounded policy"),
        ([*REPLAY, "--resend", 2, "--policy", OWN], "keeps no memory"),
    ],
)
def test_one_that_is_missing_or_unfit_is_refused_before_a_model_is_looked_for(longwatch, command, fault):
    assert fault in longwatch(*command, "--model", "./absent").refusal()


def test_what_a_policy_declares_counts_and_not_its_name(longwatch):
    assert longwatch(*REPLAY, "--resend", 2, "--policy", "my_module:Endless", "--dry-run").status == 0


def test_the_working_directory_comes_last_and_only_when_a_module_is_named(longwatch, folder):
    installed = list(sys.path)
    assert longwatch(*REPLAY, "--dry-run", "--policy", "window").status == 0
    assert sys.path == installed
    assert longwatch(*REPLAY, "--dry-run", "--policy", OWN).status == 0
    assert sys.path == [*installed, str(folder)]
