"""`longwatch replay --ray`."""

import contextlib
import os
import subprocess

import pytest

from longwatch.cli._main import main
from longwatch.engine import InputError, LongwatchError
from longwatch.engine._base.options import EngineConfig
from longwatch.replay._cluster.joining import WorkerPlan, connect
from longwatch.replay._datasets.model import Playback, Question, Video
from longwatch.replay._datasets.protocol import Protocol
from longwatch.replay._run.workers import _Pool
from longwatch.replay._scoring.results import Result
from support.benchmark_files import write_csv
from support.clips import numbered_clip
from support.cluster import local_cluster
from support.playbacks import OWN_POLICY, run_in
from support.serving import LONGWATCH, eventually, free_port, running


@pytest.fixture(scope="module")
def cluster():
    """Room for two workers. A driver's actors end with it, so tests can share the cluster."""
    with local_cluster() as started:
        yield started


def arguments(folder, videos, times):
    """Paths are relative to `folder`, which is not where the workers run."""
    rows = [
        {"video": video, "time": time, "question": f"What is at {time} in {video}?", "options": "this|that"}
        for video in videos
        for time in times
    ]
    write_csv(folder / "questions.csv", rows)
    return ["replay", "custom", "--annotations", "questions.csv", "--videos", "."]


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        (["--ray", "local"], "HOST:PORT"),
        (["--ray", "ray://127.0.0.1:10001"], "HOST:PORT"),
        (["--ray", "127.0.0.1:65536"], "HOST:PORT"),
        pytest.param(
            ["--ray", "127.0.0.1:{port}"], "no Ray cluster answers at 127.0.0.1", marks=pytest.mark.slow
        ),
        (["--ray", "127.0.0.1:{port}", "--live", "http://127.0.0.1:{port}"], "--ray can't go with --live"),
        (["--ray-workers", "2"], "needs --ray"),
    ],
)
def test_bad_options(tmp_path, monkeypatch, capsys, options, fault):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mp4").touch()
    options = [option.format(port=free_port()) for option in options]
    assert main([*arguments(tmp_path, ["a.mp4"], [0]), "--out", "run", *options]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert fault in line


@pytest.mark.slow
def test_a_resumed_run_that_loses_a_worker_gives_the_results_of_one_process(
    cluster, tiny_model, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    videos = ["a.mp4", "b.mp4", "c.mp4"]
    for video in videos:
        numbered_clip(tmp_path / video, seconds=10)
    (tmp_path / "model").symlink_to(tiny_model)
    # Under this preset each answer steers later evictions, so a new worker must rebuild all that came before.
    command = arguments(tmp_path, videos, range(2, 10, 2))
    command += ["--model", "model", "--preset", "hermes-paper", "--budget", "64"]
    assert main([*command, "--out", "alone"]) == 0
    begun = b"".join((tmp_path / "alone/results.jsonl").read_bytes().splitlines(keepends=True)[:2])
    path = tmp_path / "spread/results.jsonl"
    path.parent.mkdir()
    path.write_bytes(begun)

    def while_running(check):
        found = eventually(lambda: driver.poll() is not None or check(), 300)
        assert driver.poll() is None, driver.stderr.read()
        return found

    def num_results():
        return path.read_bytes().count(b"\n") - 1

    spread = [*LONGWATCH, *command, "--out", "spread", "--ray", cluster.address]
    with running(spread, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as driver:
        victim = while_running(lambda: cluster.workers("ReplayWorker.advance"))[0]
        victim.suspend()
        before = num_results()
        while_running(lambda: num_results() > before + 1)  # which only the other worker can bring about
        victim.kill()
        log = driver.communicate(timeout=300)[1]
    assert driver.returncode == 0, log
    assert "a worker died on" in log

    def outcomes(folder):
        results = run_in(tmp_path / folder).results
        return {each.id: (each.reply, each.frames_seen, each.memory_tokens) for each in results}

    assert outcomes("spread") == outcomes("alone")
    assert len({reply for reply, *_ in outcomes("alone").values()}) > 3
    assert path.read_bytes().startswith(begun)
    assert num_results() == 12
    eventually(lambda: not cluster.workers("ReplayWorker"))


@pytest.mark.slow
def test_workers_run_the_policy_in_the_drivers_working_directory(cluster, tiny_model, tmp_path):
    (tmp_path / "my_module.py").write_text(OWN_POLICY)
    numbered_clip(tmp_path / "a.mp4", seconds=16)
    options = [
        "--model",
        tiny_model,
        "--budget",
        "128",
        "--policy",
        "my_module:MyPolicy",
        "--ray",
        cluster.address,
    ]
    python, *script = (
        LONGWATCH  # with -P, as for the installed script, Python leaves the directory off the path
    )
    command = [python, "-P", *script, *arguments(tmp_path, ["a.mp4"], [15]), "--out", "run", *options]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stderr
    [result] = run_in(tmp_path / "run").results
    assert result.frames_seen == 16
    assert 16 <= result.memory_tokens < 48  # one frame, where a built-in policy would fill the budget


@pytest.mark.slow
def test_what_kills_every_worker_is_given_up(cluster):
    class Frail:  # local, so that Ray sends its code along
        def load(self, config, protocol):
            if config.model == "huge":
                os._exit(1)
            if config.model == "missing":
                raise InputError("no such model")
            return {}, {}

        def begin(self, playback, replies):
            if playback.video.name == "deadly":
                os._exit(1)
            return Result.of(playback, playback.questions[0], reply="fine")

        def advance(self):
            return None

    def pool(model):
        return _Pool(
            lambda: WorkerPlan(1, 0, 0).start(Frail), 1, EngineConfig(model, journal_mb=0), Protocol()
        )

    playbacks = [Playback(Video(name), (Question(name, "", "open", "", ""),)) for name in ("deadly", "good")]
    with connect(cluster.address):
        with contextlib.closing(pool("small").play(playbacks, {})) as played:
            outcomes = [(result.id, result.reply, result.error) for result in played]
        assert outcomes == [("deadly", None, "3 workers in a row died on this video"), ("good", "fine", None)]
        with pytest.raises(LongwatchError, match="no Ray worker could load"):
            pool("huge").describe()
        with pytest.raises(InputError, match=r"^no such model$"):
            pool("missing").describe()
