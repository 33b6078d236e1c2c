"""`longwatch replay --ray`, and the sharing of a cluster among workers."""

import contextlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from longwatch.cli._main import main
from longwatch.engine import InputError, LongwatchError
from longwatch.engine._base.options import EngineConfig
from longwatch.replay._cluster.joining import Machine, WorkerPlan, connect, plan_workers
from longwatch.replay._datasets.model import Playback, Question, Video
from longwatch.replay._datasets.protocol import Protocol
from longwatch.replay._run.workers import _Pool
from longwatch.replay._scoring.results import Result
from support.benchmark_files import write_csv
from support.clips import numbered_clip
from support.cluster import local_cluster
from support.playbacks import OWN_POLICY, run_in
from support.serving import LONGWATCH, eventually, free_port, running

EIGHT_GPUS = [Machine(2), Machine(96, 4), Machine(16, 4)]


@pytest.mark.parametrize(
    ("machines", "device", "count", "plan"),
    [
        (EIGHT_GPUS, "auto", None, (8, 4, 1)),
        (EIGHT_GPUS, "cuda", 3, (3, 4, 1)),
        (EIGHT_GPUS, "auto", 20, (20, 1, 0.3333)),
        (EIGHT_GPUS, "cpu", None, (14, 8, 0)),
        ([Machine(1)], "auto", None, (1, 1, 0)),
        ([Machine(2)], "auto", None, (2, 1, 0)),
        ([Machine(0), *[Machine(4)] * 3], "auto", None, (3, 4, 0)),
        ([Machine(6), Machine(6)], "auto", 3, (3, 3, 0)),
        ([Machine(32)], "auto", 1, (1, 32, 0)),
    ],
)
def test_workers_fit_the_machines(machines, device, count, plan):
    assert plan_workers(machines, device, count) == WorkerPlan(*plan)


@pytest.mark.parametrize(
    ("device", "count", "fault"),
    [
        ("cuda", None, "no GPU"),
        ("cuda:1", None, "hands out"),
        ("cpu", 3, "too few"),
        ("cpu", 0, "at least 1"),
    ],
)
def test_workers_that_could_never_start_are_refused(device, count, fault):
    with pytest.raises(InputError, match=fault):
        plan_workers([Machine(2)], device, count)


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
        (["--ray", "127.0.0.1:{port}"], "no Ray cluster answers at 127.0.0.1"),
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


def test_the_port_of_a_web_page_is_refused_at_once():
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as page:
        threading.Thread(target=page.handle_request, daemon=True).start()
        with pytest.raises(InputError, match="no Ray cluster"), connect(f"127.0.0.1:{page.server_port}"):
            pass


def test_without_ray_the_remedy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"longwatch\[ray\]"), connect(f"127.0.0.1:{free_port()}"):
        pass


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
        return _Pool(lambda: WorkerPlan(1, 0, 0).start(Frail), 1, EngineConfig(model), Protocol())

    playbacks = [Playback(Video(name), (Question(name, "", "open", "", ""),)) for name in ("deadly", "good")]
    with connect(cluster.address):
        with contextlib.closing(pool("small").play(playbacks, {})) as played:
            outcomes = [(result.id, result.reply, result.error) for result in played]
        assert outcomes == [("deadly", None, "3 workers in a row died on this video"), ("good", "fine", None)]
        with pytest.raises(LongwatchError, match="no Ray worker could load"):
            pool("huge").describe()
        with pytest.raises(InputError, match=r"^no such model$"):
            pool("missing").describe()
