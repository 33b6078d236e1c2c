"""The Compose files as Compose itself reads them, and the places where they must agree with other files."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest
import typer
import yaml

from longwatch.cli._main import app
from support.needs import need_program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def compose(*overrides, **variables):
    files = [f"--file={DEPLOY / name}" for name in ("compose.yaml", *overrides)]
    command = [need_program("docker-compose"), *files, f"--env-file={os.devnull}", "config", "--format=json"]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def project(*overrides, **variables):
    run = compose(*overrides, LONGWATCH_TOKEN="secret", **variables)
    assert (run.returncode, run.stderr) == (0, "")
    return json.loads(run.stdout)


def mounted(service, path):
    """The file or volume that a container sees at `path`."""
    [mount] = [each for each in service["volumes"] if Path(path).is_relative_to(each["target"])]
    return Path(mount["source"]) / Path(path).relative_to(mount["target"])


@pytest.mark.slow
def test_nothing_starts_without_a_token():
    run = compose()
    assert run.returncode != 0
    assert "LONGWATCH_TOKEN" in run.stderr


@pytest.mark.slow
def test_by_default_only_this_machine_can_connect():
    services = project()["services"].values()
    assert {port["host_ip"] for service in services for port in service["ports"]} == {"127.0.0.1"}


@pytest.mark.slow
def test_every_variable_is_an_option_of_serve():
    options = {option.envvar for option in typer.main.get_command(app).commands["serve"].params}
    assert set(project()["services"]["longwatch"]["environment"]) - options == {"HF_TOKEN", "TZ"}


@pytest.mark.slow
@pytest.mark.parametrize("variables", [{}, {"LONGWATCH_UDP_PORTS": "40000-40003"}])
def test_the_udp_ports_are_published_unchanged(variables):
    service = project(**variables)["services"]["longwatch"]
    first, last = map(int, service["environment"]["LONGWATCH_UDP_PORTS"].split("-"))
    published = [
        (int(each["published"]), each["target"]) for each in service["ports"] if each["protocol"] == "udp"
    ]
    assert published == [(port, port) for port in range(first, last + 1)]


@pytest.mark.slow
def test_prometheus_gets_the_token_and_grafana_the_dashboard():
    whole = project()
    _, prometheus, grafana = (whole["services"][name] for name in ("longwatch", "prometheus", "grafana"))
    config = mounted(prometheus, prometheus["command"][0].removeprefix("--config.file="))
    [job], [secret] = yaml.safe_load(config.read_text())["scrape_configs"], prometheus["secrets"]
    assert job["authorization"]["credentials_file"] == secret["target"]
    assert whole["secrets"][secret["source"]]["environment"] == "LONGWATCH_TOKEN"

    provider = mounted(grafana, "/etc/grafana/provisioning/dashboards/longwatch.yml")
    folder = mounted(grafana, yaml.safe_load(provider.read_text())["providers"][0]["options"]["path"])
    home = mounted(grafana, grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert list(folder.iterdir()) == [home]
    assert mounted(grafana, "/etc/grafana/provisioning/datasources/prometheus.yml").is_file()


@pytest.mark.slow
def test_the_cuda_file_adds_a_gpu_and_keeps_the_rest():
    service = project("compose.cuda.yaml", LONGWATCH_BUDGET="2048")["services"]["longwatch"]
    [device] = service["deploy"]["resources"]["reservations"]["devices"]
    assert (device["driver"], device["capabilities"]) == ("nvidia", ["gpu"])
    assert {"LONGWATCH_DEVICE": "cuda", "LONGWATCH_BUDGET": "2048"}.items() <= service["environment"].items()
    assert mounted(service, service["environment"]["LONGWATCH_STATE_DIR"]) == Path("state")


@pytest.mark.slow
def test_the_config_file_is_mounted_read_only_and_stays_out_of_git():
    service = project("compose.config.yaml")["services"]["longwatch"]
    path = service["environment"]["LONGWATCH_CONFIG"]
    assert mounted(service, path) == DEPLOY / "longwatch.toml"
    assert [each["read_only"] for each in service["volumes"] if each["target"] == path] == [True]
    assert mounted(service, service["environment"]["LONGWATCH_STATE_DIR"]) == Path("state")
    assert "longwatch.toml" in (DEPLOY / ".gitignore").read_text().split()


def test_the_build_context_holds_all_that_the_package_is_made_from():
    package = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {*package["tool"]["setuptools"]["package-dir"].values(), *package["project"]["license-files"]}
    needed |= {package["project"]["readme"], "pyproject.toml", "constraints.txt"}
    assert {
        line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line[:1] == "!"
    } == needed
