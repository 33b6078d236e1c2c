"""`sweep`, `compare` and `longwatch.replay`, as for a paper."""

import json
import shutil
import subprocess
import sys

import pytest

from longwatch import replay
from longwatch.engine import InputError
from support.benchmark_files import write_csv
from support.clips import numbered_clip
from support.playbacks import run_in

LOTTERY = """
import random
import numpy, torch
from longwatch.engine import Policy

DRAWS = []

class Lottery(Policy):
    def select(self, memory, budget):
        DRAWS.append((random.random(), numpy.random.rand(), float(torch.rand(1))))
        return memory.keep([random.choice(memory.moments)])
"""
FILES = ["custom", "--annotations", "questions.csv", "--videos", "."]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(LOTTERY)
    numbered_clip(tmp_path / "a.mp4", seconds=6)
    numbered_clip(tmp_path / "b.mp4", seconds=5)
    question = {"time": "end", "question": "Which?", "options": "this|that", "answer": "A"}
    write_csv(tmp_path / "questions.csv", [{"video": name} | question for name in "ab"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    yield tmp_path
    sys.modules.pop("mine", None)


@pytest.fixture
def sweep(longwatch, tiny_model):
    def run(options):
        return longwatch("sweep", *FILES, "--out", "runs", "--model", tiny_model, "--json", *options.split())

    return run


def replies(folder):
    return [result.reply for result in run_in(folder).results]


@pytest.mark.slow
def test_a_sweep_gives_the_answers_of_separate_runs_and_resumes(longwatch, sweep, tiny_model, folder):
    options = "--policy window --policy mine:Lottery --policy none --budget 32 --budget 48 --seed 0 --seed 1"
    table = sweep(f"{options} --close-segment").json()
    assert [(row["method"], row["budget"], row["seeds"]) for row in table["rows"]] == [
        *[("window", 32, 1), ("window", 48, 1), ("mine:Lottery", 32, 2), ("mine:Lottery", 48, 2)],
        ("none", None, 1),
    ]
    assert [row["max_tokens"] for row in table["rows"][:2]] == [32, 48]
    assert {path.suffix for path in folder.glob("runs/comparison.*")} == {".csv", ".md", ".tex", ".svg"}
    assert [result.cached_frames for result in run_in(folder / "runs/none").results] == [6, 5]
    assert longwatch("compare", "runs/window-32", "runs", "--json").json() == table

    draws = sys.modules["mine"].DRAWS  # two videos, for each budget and seed
    assert draws[:4] == draws[4:] and all(len(set(own)) == 4 for own in zip(*draws, strict=True))
    alone = ["--policy", "mine:Lottery", "--budget", 48, "--seed", 1, "--close-segment"]
    longwatch("replay", *FILES, "--out", "alone", "--model", tiny_model, *alone, "--json").json()
    assert replies(folder / "alone") == replies(folder / "runs/mine.Lottery-48-seed1")

    cut = folder / "runs/mine.Lottery-48-seed1/results.jsonl"
    cut.write_bytes(cut.read_bytes()[:-20])
    sweep(f"{options} --close-segment").json()
    assert draws[10:] == [draws[7]]
    assert replies(cut.parent) == replies(folder / "alone")


def test_an_edited_policy_is_refused_before_any_run_and_can_be_run_afresh(sweep, folder):
    sweep("--policy mine:Lottery --budget 32").json()
    before = (folder / "runs/mine.Lottery-32-seed0/results.jsonl").read_bytes()
    (folder / "mine.py").write_text(LOTTERY.replace("random.choice(memory.moments)", "memory.moments[0]"))
    del sys.modules["mine"]
    both = "--policy window --policy mine:Lottery --budget 32"
    assert "the source of policy 'mine:Lottery' was edited" in sweep(both).refusal()
    assert (folder / "runs/mine.Lottery-32-seed0/results.jsonl").read_bytes() == before
    assert not (folder / "runs/window-32").exists()
    shutil.rmtree(folder / "runs/mine.Lottery-32-seed0")
    assert "more tokens than the budget" in " ".join(sweep(both).json()["notes"])


def test_a_method_that_answers_nothing_stops_a_sweep_only_as_its_baseline(sweep, folder):
    (folder / "mine.py").write_text(LOTTERY.replace("[random.choice(memory.moments)]", "memory.moments"))
    options = "--budget 32 --close-segment --limit 1"
    assert sweep(f"--policy mine:Lottery --policy window {options}").status == 1
    notes = sweep(f"--policy window --policy mine:Lottery {options}").json()["notes"]
    assert "Some questions could not be asked: 1 of 1 for mine:Lottery at 32." in notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--policy magic", "unknown policy"),
        ("--policy window --budget 32 --budget 99999", "budget 99999 does not fit"),
        ("--policy window --budget 0", "budget must be"),
        ("--policy mine:Lottery --seed -1", "--seed must be"),
        ("--policy window --cache-gb -1", "--cache-gb must be"),
        ("--policy window --cache a.mp4", "cannot use a.mp4 as the cache"),
    ],
)
def test_a_bad_option_is_refused_before_any_run(sweep, folder, options, cause):
    assert cause in sweep(options).refusal()
    assert not list(folder.glob("runs/*/results.jsonl"))


def test_python_gives_what_the_commands_print(longwatch, tiny_model, folder):
    plan = replay.run("custom", "questions.csv", dry_run=True, tasks="all")
    assert plan == longwatch("replay", *FILES[:3], "--dry-run", "--json").json()
    figures = replay.run("custom", folder / "questions.csv", ".", "run", model=tiny_model, journal_mb=0)
    assert figures["answered"] == 2
    assert figures == replay.score("custom", "run") == replay.score("custom", [folder / "run/results.jsonl"])
    assert figures == longwatch("replay", *FILES, "--out", "run", "--model", tiny_model, "--json").json()
    with pytest.raises(InputError, match="unknown option 'budgets'"):
        replay.run("custom", "questions.csv", budgets=[1])
    with pytest.raises(InputError, match="--budget can't go with --live"):
        replay.run("custom", "questions.csv", live="http://127.0.0.1:8000", budget=64)


def test_importing_the_package_loads_no_library():
    script = "import sys, longwatch.replay; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "longwatch.replay" in loaded and not {"av", "cv2", "numpy", "torch"} & set(loaded)


def test_a_system_prompt_is_read_whole_and_recorded(longwatch, tiny_model, folder):
    def run(out, *options):
        return longwatch("replay", *FILES, "--out", out, "--model", tiny_model, "--limit", 1, *options)

    assert run("plain").status == run("told", "--system-prompt", "Be brief.").status == 0
    plain, told = run_in(folder / "plain"), run_in(folder / "told")
    assert told.header.config["system_prompt"] == "Be brief."
    assert told.results[0].prompt_tokens > plain.results[0].prompt_tokens
    assert "system_prompt was 'Be brief.' and is now None" in run("told").refusal()
    assert "too long" in run("long", "--system-prompt", "Be brief. " * 200).refusal()


def test_results_from_before_digests_resume_with_a_warning(longwatch, tiny_model, folder, caplog):
    command = ["replay", *FILES, "--out", "run", "--model", tiny_model, "--policy", "mine:Lottery", "--json"]
    longwatch(*command).json()
    path = folder / "run/results.jsonl"
    first, answer, _ = path.read_text().splitlines()
    header = json.loads(first)
    for name in ("policy_digest", "seed", "system_prompt", "close_segment"):
        del header["config"][name]
    path.write_text(f"{json.dumps(header)}\n{answer}\n")
    assert longwatch(*command).json()["answered"] == 2
    assert "no digest of its policy's source" in caplog.text
