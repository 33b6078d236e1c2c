import json
from contextlib import closing
from pathlib import Path

import pytest

from longwatch.cli._main import main
from longwatch.replay._datasets import load_benchmark
from longwatch.replay._scoring.results import Header, Result, ResultsFile
from support.benchmark_files import write_json


@pytest.fixture
def published():
    """The publishers' own files, which their licences keep out of this repository."""
    folder = Path(__file__).parents[3] / "shared" / "benchmarks"
    if not folder.is_dir():
        pytest.skip("the publishers' annotation files are not here")
    return folder


@pytest.fixture
def load(tmp_path):
    """Saves records as a JSON file and loads it. `tmp_path` is the folder of videos."""

    def load(name, records, file="annotations.json", **options):
        return load_benchmark(name, write_json(tmp_path / file, records), tmp_path, **options)

    return load


@pytest.fixture
def longwatch(capsys):
    """Runs a command that must succeed, and gives its output."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        output = capsys.readouterr()
        assert status == 0, output.err
        return json.loads(output.out) if "--json" in arguments else output.out

    return run


@pytest.fixture
def refusal(capsys):
    """Runs a command that must fail with one line, and gives that line."""

    def run(*arguments, status=2):
        assert main([str(argument) for argument in arguments]) == status
        output = capsys.readouterr()
        [line] = [line for line in output.err.splitlines() if not line.startswith("INFO")]
        assert not output.out
        return line

    return run


@pytest.fixture
def write_run(tmp_path):
    """Writes a run whose results are `rows`, by default multiple-choice questions whose answer is B."""

    def write(benchmark, rows, name="run", **header):
        with closing(ResultsFile(tmp_path / name, Header(benchmark=benchmark, **header))) as results:
            for number, row in enumerate(rows):
                results.append(
                    Result(**{"id": str(number), "task": "T", "kind": "choice", "answer": "B"} | row)
                )
        return tmp_path / name

    return write
