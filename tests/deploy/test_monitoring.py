"""The dashboard and the alert rules, against a real Prometheus."""

import contextlib
import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from longwatch.engine import _engine
from longwatch.engine._base.options import EngineConfig
from longwatch.engine._base.types import GpuMemory
from longwatch.server._backends.local import LocalBackend
from support.cards import noise
from support.needs import need_program
from support.serving import Client, eventually, free_port, is_listening, running, threaded_server

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARD = DEPLOY / "grafana/dashboards/longwatch.json"
ALERT_TESTS = Path(__file__).with_name("alerts_test.yml")
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
TOKEN = "dashboard-test"


def panels():
    return [panel for panel in json.loads(DASHBOARD.read_text())["panels"] if panel["type"] != "row"]


def test_the_committed_dashboard_is_what_the_generator_gives():
    generated = subprocess.check_output([sys.executable, DEPLOY / "dashboard.py"], text=True)
    assert generated == DASHBOARD.read_text(), "regenerate it as deploy/dashboard.py says"


def test_every_panel_reads_the_provisioned_data_source():
    provisioned = yaml.safe_load((DEPLOY / "grafana/provisioning/datasources/prometheus.yml").read_text())
    [source] = provisioned["datasources"]
    assert {(panel["datasource"]["type"], panel["datasource"]["uid"]) for panel in panels()} == {
        (source["type"], source["uid"])
    }


@pytest.mark.slow
def test_each_alert_fires_when_it_should_and_only_then():
    run = subprocess.run(
        [need_program("promtool"), "test", "rules", ALERT_TESTS], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    cases = [
        case for test in yaml.safe_load(ALERT_TESTS.read_text())["tests"] for case in test["alert_rule_test"]
    ]
    assert {case["alertname"] for case in cases if case["exp_alerts"]} == {rule["alert"] for rule in RULES}


@contextlib.contextmanager
def deployed_prometheus(url, folder):
    """Runs the shipped configuration, with only its places and its pace changed."""
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "1s"
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    [job] = config["scrape_configs"]
    job["static_configs"][0]["targets"] = [url.removeprefix("http://")]
    job["authorization"]["credentials_file"] = str(folder / "token")
    (folder / "token").write_text(TOKEN)
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    port = free_port()
    command = [need_program("prometheus"), f"--web.listen-address=127.0.0.1:{port}"]
    command += [f"--config.file={folder / 'prometheus.yml'}", f"--storage.tsdb.path={folder / 'data'}"]
    with (
        running(command, stderr=subprocess.DEVNULL),
        Client(f"http://127.0.0.1:{port}") as client,
    ):
        eventually(lambda: is_listening(port) and client.get("/-/ready").is_success)
        [group] = client.get("/api/v1/rules").json()["data"]["groups"]
        assert len(group["rules"]) == len(RULES)

        def query(expression):
            reply = client.get(
                "/api/v1/query", params={"query": expression.replace("$__rate_interval", "5m")}
            )
            return [float(each["value"][1]) for each in reply.raise_for_status().json()["data"]["result"]]

        yield query


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="process metrics exist only on Linux")
def test_every_panel_and_alert_has_data_from_a_real_server(tiny_model, tiny_index, tmp_path, monkeypatch):
    queries = [(panel["title"], target["expr"]) for panel in panels() for target in panel["targets"]]
    of_gpu = [expression for title, expression in queries if title == "GPU memory"]
    backend = LocalBackend(EngineConfig(model=str(tiny_model), budget=1024, device="cpu"), max_streams=1)
    dead = (f"json://127.0.0.1:{free_port()}",)
    with (
        threaded_server(backend, token=TOKEN, notify=dead) as server,
        deployed_prometheus(server.url, tmp_path) as query,
    ):
        eventually(lambda: query("longwatch_ready") == [1])  # a rate needs a sample from before the work
        server.watch("door", threshold=1e-9).raise_for_status()
        server.post_frame("door", noise(0)).raise_for_status()
        server.post_frame("door", noise(1)).raise_for_status()
        reply = server.ask("door", max_tokens=4, longwatch={"scope": "memory"})
        assert reply.json()["usage"]["completion_tokens"] > 1
        server.listed("door", "sightings", q="a dog")
        eventually(lambda: server.status("door")["deliveries"][0]["problem"])
        assert [query(expression) for expression in of_gpu] == [[]] * 4

        # Only the readings are made up. They pass through the real engine, server and Prometheus.
        monkeypatch.setattr(_engine, "gpu_memory", lambda _: (GpuMemory("cuda:0", 1, 2, 3, 4),))
        eventually(lambda: query(of_gpu[0]))
        assert [query(expression) for expression in of_gpu] == [[1], [2], [3], [4]]

        for title, expression in queries:
            values = query(expression)
            assert values and all(map(math.isfinite, values)), (title, expression)
            may_be_zero = any(word in expression for word in ("dropped", "unchecked", "waiting"))
            assert may_be_zero or max(values) > 0, (title, expression)
        for rule in RULES:
            measured = re.fullmatch(r"(.+) (?:>|==) [\d.]+", rule["expr"])[1]
            assert query(measured), rule["alert"]
