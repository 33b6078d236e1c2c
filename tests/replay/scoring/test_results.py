import dataclasses
import json
from contextlib import closing

import pytest

from longwatch.engine import InputError
from longwatch.replay._datasets import load_benchmark
from longwatch.replay._scoring.results import Header, Result, ResultsFile, read_run
from support.benchmark_files import empty_clip, write_egoschema
from support.playbacks import run_in

CONFIG = {"budget": 4096, "tasks": ("a", "b")}


@pytest.fixture
def benchmark(tmp_path):
    return load_benchmark("egoschema", write_egoschema(tmp_path / "data", empty_clip).annotations)


def finish(folder, benchmark, config=CONFIG, shard=None, **outcome):
    with closing(ResultsFile(folder, Header.describe(benchmark, config, {}, shard))) as results:
        for playback in benchmark.playbacks:
            if playback.questions[0].id not in results.answered:
                results.append(
                    Result.of(playback, playback.questions[0], **outcome or {"reply": "É\u2028\n"})
                )
    return results.path


def test_results_read_back_with_their_configuration(tmp_path, benchmark):
    path = finish(tmp_path, benchmark, reply="", ttft=0.5, frames_seen=8, stage_seconds={"attention": 1.5})
    first = json.loads(path.read_text().split("\n")[0])
    assert (first["format"], first["version"], first["config"]["budget"]) == ("longwatch-results", 1, 4096)
    run = run_in(tmp_path)
    assert (run.header.questions, run.header.with_answers) == (3, {"subset": 2})
    result = run.results[0]
    assert (result.reply, result.ttft, result.frames_seen, result.stage_seconds) == (
        "",
        0.5,
        8,
        {"attention": 1.5},
    )


def test_a_run_cut_off_anywhere_resumes_to_the_same_file(tmp_path, benchmark):
    path = finish(tmp_path, benchmark)
    whole = path.read_bytes()
    ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
    for cut in [0, 5, whole.index("É".encode()) + 1, *(end + step for end in ends for step in (-1, 0, 1))]:
        path.write_bytes(whole[:cut])
        if cut >= ends[0]:
            assert len(read_run([path]).results) == sum(cut >= end for end in ends[1:])
        assert finish(tmp_path, benchmark).read_bytes() == whole


def test_a_failure_is_tried_again_and_counted_once(tmp_path, benchmark):
    failed = finish(tmp_path, benchmark, error="no video").read_bytes()
    assert finish(tmp_path, benchmark, error="no video").read_bytes() == failed
    finish(tmp_path, benchmark, reply="A")
    assert [(result.reply, result.error) for result in run_in(tmp_path).results] == [("A", None)] * 3


def test_a_changed_run_is_refused_and_the_file_left_alone(tmp_path, benchmark):
    path = finish(tmp_path, benchmark)
    path.write_bytes(before := path.read_bytes()[:-9])
    with pytest.raises(InputError, match="budget was 4096 and is now 64"):
        finish(tmp_path, benchmark, CONFIG | {"budget": 64})
    with pytest.raises(InputError, match="the questions have changed"):
        finish(tmp_path, dataclasses.replace(benchmark, playbacks=benchmark.playbacks[1:]))
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", ["my notes", '{"id": 1}\n'])
def test_someone_elses_file_is_left_alone(tmp_path, benchmark, content):
    (tmp_path / "results.jsonl").write_text(content)
    with pytest.raises(InputError, match="not a Longwatch results file"):
        finish(tmp_path, benchmark)
    assert (tmp_path / "results.jsonl").read_text() == content


def test_results_saved_again_as_utf_16_are_refused_for_that(tmp_path, benchmark, refusal):
    path = finish(tmp_path, benchmark)
    path.write_text(path.read_text("utf-8"), "utf-16")
    assert "encoding is no longer UTF-8" in refusal("score", "egoschema", tmp_path)


def test_other_weights_under_the_same_name_are_refused(tmp_path, benchmark):
    ResultsFile(tmp_path, Header.describe(benchmark, CONFIG, {"weights": "a"}, None)).close()
    with pytest.raises(InputError, match="weights have changed"):
        ResultsFile(tmp_path, Header.describe(benchmark, CONFIG, {"weights": "b"}, None))


def test_two_runs_cannot_share_a_file(tmp_path, benchmark):
    with (
        closing(ResultsFile(tmp_path, Header.describe(benchmark, CONFIG, {}, None))),
        pytest.raises(InputError, match="another run"),
    ):
        finish(tmp_path, benchmark)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"version":1', '"version":2'), "format version 2"),
        (lambda text: text.replace('"kind":"choice"', '"kind":3', 1), "line 2, field 'kind'"),
        (lambda text: text.replace('{"id":"uid-2"', "{"), "line 3: Invalid JSON"),
        (
            lambda text: text.replace('"id":"uid-2"', '"id":"uid-1"'),
            "line 3: question uid-1 is answered twice",
        ),
    ],
)
def test_damage_before_the_last_line_is_refused(tmp_path, benchmark, damage, message):
    path = finish(tmp_path, benchmark)
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=message):
        read_run([path])


def test_shards_are_joined_and_other_runs_are_not(tmp_path, benchmark):
    halves = [dataclasses.replace(benchmark, playbacks=benchmark.playbacks[start::2]) for start in (0, 1)]
    finish(tmp_path / "run", halves[0], shard=(1, 2))
    assert run_in(tmp_path / "run").notes == ("only 1 of the run's 2 shards are here",)
    finish(tmp_path / "run", halves[1], shard=(2, 2))
    run = run_in(tmp_path / "run")
    assert (len(run.results), run.header.questions, run.header.with_answers, run.notes) == (
        3,
        3,
        {"subset": 2},
        (),
    )
    with pytest.raises(InputError, match="not of the same run"):
        run_in(tmp_path / "run", finish(tmp_path / "other", benchmark, {"budget": 64}).parent)
    with pytest.raises(InputError, match="repeats question uid-1"):
        run_in(tmp_path / "run", finish(tmp_path / "again", benchmark).parent)
