import json
import shutil

import numpy as np
import pytest
import typer

from longwatch.cli._main import app, main
from support.clips import write_clip

REPLAY = "replay custom --annotations questions.csv --videos . --out run --model model --device cpu --json"


def parameters(command, name="longwatch"):
    """Each command's name, with every spelling of each of its parameters."""
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from parameters(inner, f"{name} {inner_name}")
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        flags = each.opts + each.secondary_opts
        for spelling in [f"argument {arguments.index(each)}"] if each in arguments else flags:
            yield name, spelling, each


def command_facts():
    for command, spelling, each in parameters(typer.main.get_command(app)):
        name, repeats = f"{command} {spelling}", each.multiple or each.nargs == -1
        yield f"{name} takes {each.bare_type()}{', repeated' if repeats else ''}"
        if not each.required:
            yield f"{name} defaults to {each.default}"
        if each.envvar:
            yield f"{name} reads {each.envvar}"


def test_commands_flags_variables_and_defaults_stay(assert_kept):
    assert_kept("commands", command_facts())


def test_a_released_command_requires_nothing_new(released):
    text = (released / "commands.txt").read_text()
    for command, spelling, each in parameters(typer.main.get_command(app)):
        if each.required and f"{command} " in text:
            assert f"{command} {spelling} takes" in text


@pytest.fixture
def run(released, tiny_model, tiny_index, tmp_path, monkeypatch, capsys):
    """Runs a command in a folder like the one in which `released/results.jsonl` was written."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").symlink_to(tiny_model)
    shutil.copy(released / "questions.csv", tmp_path)
    write_clip(tmp_path / "clip.mp4", np.zeros((3, 64, 64, 3), np.uint8))

    def run(command):
        capsys.readouterr()
        assert main(command.split()) == 0
        return json.loads(capsys.readouterr().out)

    return run


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_results_are_written_with_the_fields_of_version_1(run, released, fields, assert_kept, tmp_path):
    scores = run(REPLAY)
    header, *results = lines(tmp_path / "run/results.jsonl")
    assert (header["format"], header["version"]) == ("longwatch-results", 1)
    assert_kept("results", [*fields("header", header), *fields("result", results), *fields("scores", scores)])


def test_results_of_version_1_are_scored_and_resumed(run, released, tmp_path):
    """Users have such files. If this fails, mend the reader: never write the file anew."""
    old = (released / "results.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "run").mkdir()
    (path := tmp_path / "run/results.jsonl").write_text("".join(old))
    assert run("score custom run --json")["questions"] == 2

    path.write_text("".join(old[:-1]))
    run(REPLAY)
    assert path.read_text().startswith("".join(old[:-1]))
    assert [result["id"] for result in lines(path)[1:]] == ["1", "2"]
