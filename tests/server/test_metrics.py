import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from longwatch.engine._base.types import GpuMemory
from support.needs import need_program
from support.serving import eventually, scripted_server


def test_every_documented_metric_is_declared_before_any_traffic():
    manual = (Path(__file__).parents[2] / "docs/metrics.md").read_text()
    documented = set(re.findall(r"^\| `(longwatch_\w+)", manual, re.MULTILINE))
    with scripted_server() as server:
        text = server.get("/metrics").text
    declared = set(re.findall(r"^# TYPE (longwatch_\w+)", text, re.MULTILINE))
    assert {name for name in declared if not name.endswith("_created")} == documented
    assert not re.search(r"^longwatch_gpu", text, re.MULTILINE)
    assert "longwatch_time_to_first_token_seconds_count 0.0" in text


@pytest.mark.slow
def test_promtool_accepts_the_metrics(server):
    check = [need_program("promtool"), "check", "metrics"]
    result = subprocess.run(check, input=server.get("/metrics").text, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr


def test_answers_and_frames_are_counted(server):
    names = [
        "time_to_first_token_seconds_count",
        "time_per_output_token_seconds_count",
        "time_per_output_token_seconds_sum",
        "frames_ingested_total",
        "frame_lag_seconds_count",
    ]
    before = [server.metric(name) for name in names]
    for name in ("door", "door", "gate"):
        server.post_frame(name)
    server.ask("door")
    server.backend.pieces = ["Yes"]
    server.ask("door")
    server.ask("nowhere")
    rises = [round(server.metric(name) - old, 6) for name, old in zip(names, before, strict=True)]
    assert rises == [2, 1, 0.02, 3, 3]
    assert (server.metric("kv_cache_bytes"), server.metric("kv_cache_usage_ratio")) == (2 * 4096, 0.02)
    assert "door" not in server.get("/metrics").text


def test_ttft_runs_from_a_questions_arrival_to_its_first_token(server):
    backend, before = server.backend, server.metric("time_to_first_token_seconds_sum")
    count = server.metric("time_to_first_token_seconds_count")
    backend.may_ingest.clear()
    backend.may_finish.clear()
    with ThreadPoolExecutor(2) as pool:
        pool.submit(server.post_frame, "door")
        eventually(lambda: backend.num_ingesting)
        asked_at, reply = time.monotonic(), pool.submit(server.ask, "door")
        time.sleep(1)  # the question waits for the first frame, which the engine knows nothing of
        backend.may_ingest.set()
        eventually(lambda: server.metric("time_to_first_token_seconds_count") > count, 10)
        longest = time.monotonic() - asked_at
        backend.may_finish.set()
    assert reply.result().json()["longwatch"]["ttft"] == 0.3
    assert 0.5 < server.metric("time_to_first_token_seconds_sum") - before < longest


def test_each_gpu_has_its_own_samples(server):
    server.backend.gpus = (GpuMemory("cuda:0", 1, 2, 3, 8), GpuMemory("cuda:1", 4, 5, 6, 7))
    kinds = ("allocated", "reserved", "peak", "total")
    assert [server.metric(f"gpu_memory_{kind}_bytes", device="cuda:1") for kind in kinds] == [4, 5, 6, 7]
    assert server.get("/page/status").json()["gpu_bytes"] == 5


def test_a_stuck_worker_is_alive_but_not_ready(server):
    server.backend.busy_step_seconds = 90
    assert (server.get("/healthz").status_code, server.get("/readyz").status_code) == (200, 503)
    assert (server.metric("ready"), server.metric("worker_step_seconds")) == (0, 90)
