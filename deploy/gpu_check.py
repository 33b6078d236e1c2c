"""Runs the CUDA tests and the speed benchmark from a bare checkout, with no network, and writes one report.

docs/models.md lists what it needs.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import psutil
import torch

ROOT = Path(__file__).resolve().parents[1]
TESTS = [
    "tests/engine/model",
    "tests/engine/backbones/test_published_shapes.py",
    "tests/engine/journal",
]
TEST_SECONDS, ALL_SECONDS = 180, 460
TARGETS = {"ttft": 1.5, "tpot": 2.0}  # times as fast as stock transformers
KEPT_CHARACTERS = 6000  # of each log and each failure

# `bench speed --random-weights --only engine`, without the command line, which imports more packages.
BENCH = """
from longwatch.engine._base import EngineConfig
from longwatch.replay._bench import SpeedOptions, run_speed
config = EngineConfig(journal_mb=0, **{options!r})
run_speed(config, SpeedOptions("engine", random_weights=True), as_json=True)
"""
SHRINK = """
from longwatch.replay._bench.speed.random_weights import TEXT, VISION
narrow = {"hidden_size": 448, "intermediate_size": 64, "num_hidden_layers": 2}
TEXT |= narrow | {"vocab_size": 4000}
VISION |= narrow | {"image_size": 112}
"""

Part = dict[str, Any]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="the JSON file to write")
    parser.add_argument("--rehearse", action="store_true", help="on the CPU, with a tiny model")
    options = parser.parse_args()
    if not (options.rehearse or torch.cuda.is_available()):
        parser.error("PyTorch finds no CUDA device; --rehearse runs on the CPU")
    report: Part = {"format": "longwatch-gpu-check", "version": 1, "is_rehearsal": options.rehearse}

    def note(**parts: Part) -> None:  # after each part, so that a run that is stopped leaves what it had
        report.update(parts)
        options.report.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")

    try:
        note(machine=describe_machine())
    except OSError as error:
        parser.error(f"can't write {options.report}: {error.strerror}")
    deadline = time.monotonic() + ALL_SECONDS
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as name:
        folder = Path(name)
        prepare(folder, options.rehearse)
        note(tests=run_tests(folder, options.rehearse))
        note(benchmark=run_benchmark(deadline - time.monotonic(), options.rehearse))
    print(*summary(report), f"The report is {options.report}", sep="\n")
    return int(any(report[part]["outcome"] != "passed" for part in ("tests", "benchmark")))


def describe_machine() -> Part:
    return {
        "gpus": [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())],
        "cuda": torch.version.cuda,
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in ("torch", "transformers")},
    }


def prepare(folder: Path, is_rehearsal: bool) -> None:
    """The packages import as longwatch.cli and so on, so links stand in for an install."""
    (package := folder / "longwatch").mkdir()
    for name in ("cli", "engine", "replay", "server"):
        (package / name).symlink_to(ROOT / name)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    os.environ["TMPDIR"] = str(folder)  # so that a part that is stopped leaves no checkpoint behind
    os.environ |= {"HF_HUB_OFFLINE": "1", "PYTHONUNBUFFERED": "1"}
    if is_rehearsal:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def run_python(arguments: list[str], seconds: float) -> tuple[Part, str]:
    """How it ended, and its standard output."""
    started = time.monotonic()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            output, log = process.communicate(timeout=seconds)
            outcome = "failed" if process.returncode else "passed"
        except subprocess.TimeoutExpired:
            for each in (*psutil.Process(process.pid).children(recursive=True), process):
                each.kill()
            (output, log), outcome = process.communicate(), "ran out of time"
    ending = {"outcome": outcome, "seconds": round(time.monotonic() - started)}
    return ending | ({} if outcome == "passed" else {"log": (log + output)[-KEPT_CHARACTERS:]}), output


def run_tests(folder: Path, is_rehearsal: bool) -> Part:
    print("Running the tests", flush=True)
    results = folder / "tests.xml"
    chosen = "cpu or cuda" if is_rehearsal else "cuda"  # in a test's name or its parameters
    options = ["-v", "--tb=short", "-k", chosen, "-p", "no:cacheprovider", f"--junitxml={results}"]
    part, _ = run_python(["-m", "pytest", *options, *TESTS], TEST_SECONDS)
    part |= {"passed": [], "failed": {}, "skipped": {}}
    for case in ElementTree.parse(results).iter("testcase") if results.exists() else ():
        name = case.attrib["name"]
        if faults := [each.text or "" for each in case if each.tag in ("failure", "error")]:
            part["failed"][name] = faults[0][:KEPT_CHARACTERS]
        elif (skipped := case.find("skipped")) is not None:
            part["skipped"][name] = skipped.get("message")
        else:
            part["passed"].append(name)
    return part


def run_benchmark(seconds: float, is_rehearsal: bool) -> Part:
    print("Running the benchmark", flush=True)
    options = {"device": "cpu", "budget": 256} if is_rehearsal else {"device": "cuda"}
    part, output = run_python(["-c", SHRINK * is_rehearsal + BENCH.format(options=options)], seconds)
    if part["outcome"] == "passed":
        figures = json.loads(output)
        ours, stock = figures["longwatch"], figures["stock"]
        part |= {"speed_up": {row: stock[row] / ours[row] for row in TARGETS}, "figures": figures}
    return part


def summary(report: Part) -> list[str]:
    tests, benchmark = report["tests"], report["benchmark"]
    counts = ", ".join(f"{len(tests[kind])} {kind}" for kind in ("passed", "failed", "skipped"))
    lines = [f"Tests: {tests['outcome']} in {tests['seconds']} s ({counts})"]
    lines += [f"  {name}" for name in tests["failed"]]
    lines.append(f"Benchmark: {benchmark['outcome']} in {benchmark['seconds']} s")
    if report["is_rehearsal"]:
        return [*lines, "This was a rehearsal, whose times say nothing about a GPU"]
    for row, speed_up in benchmark.get("speed_up", {}).items():
        lines.append(f"  {row.upper()}: {speed_up:.2f} times as fast as stock; the target is {TARGETS[row]}")
    return lines


if __name__ == "__main__":
    sys.exit(main())
