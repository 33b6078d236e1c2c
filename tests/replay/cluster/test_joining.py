"""Joining a cluster, and sharing it among workers."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import support.cluster  # noqa: F401  # sets what Ray reads on import
from longwatch.engine import InputError
from longwatch.replay._cluster.joining import Machine, WorkerPlan, connect, plan_workers
from support.serving import free_port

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


@pytest.mark.slow
def test_the_port_of_a_web_page_is_refused_at_once():
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as page:
        threading.Thread(target=page.handle_request, daemon=True).start()
        with pytest.raises(InputError, match="no Ray cluster"), connect(f"127.0.0.1:{page.server_port}"):
            pass


def test_without_ray_the_remedy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"longwatch\[ray\]"), connect(f"127.0.0.1:{free_port()}"):
        pass
