"""Joining a running Ray cluster, and sharing its GPUs or cores among engine workers.

Longwatch never starts Ray. Only a head node reports usage or asks for cloud metadata; a driver does neither.
Import `ray` only inside `connect`'s block: it is optional, and reads its settings on import.
"""

import contextlib
import dataclasses
import logging
import math
import os
import signal
import socket
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longwatch.engine._base import EngineConfig, InputError, check_count

# A second worker makes better use of further cores than more threads do, but needs its own copy of the model.
MOST_CORES_A_WORKER = 8
_ANSWER_SECONDS = 10
_EMPTY_SETTINGS = bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])  # an HTTP/2 frame; its fourth byte is its type


@dataclass(frozen=True)
class Machine:
    cores: int
    gpus: int = 0


@dataclass(frozen=True)
class WorkerPlan:
    count: int
    cores: int  # of each worker; Ray gives torch as many threads
    gpus: float  # of each worker; below 1 where workers share a GPU

    def start(self, worker: type, *arguments: Any) -> Any:
        """The handle of a new actor. It may have to wait for its resources."""
        import ray

        actor: Any = ray.remote(worker)
        placed = actor.options(num_cpus=self.cores, num_gpus=self.gpus, scheduling_strategy="SPREAD")
        return placed.remote(*arguments)


@contextlib.contextmanager
def connect(address: str) -> Iterator[None]:
    """Leaving ends every actor that was started inside, and leaves the cluster running."""
    host, port = _split(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if host in ("127.0.0.1", "localhost", "::1"):
        # Or Ray would swap in the machine's outward address, where a loopback cluster doesn't listen.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray, which is not installed: pip install 'longwatch[ray]'") from None
    try:
        _greet(host, port)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"no Ray cluster answers at {address}: {cause}") from None
    with _own_sigterm_handler():
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            if cause.startswith("No node info"):
                cause = f"this machine is not one of its nodes (ray start --address {address} --num-cpus 0)"
            raise InputError(f"could not join the Ray cluster at {address}: {cause}") from error
    try:
        yield
    finally:
        ray.shutdown()


def cluster_machines() -> list[Machine]:
    import ray

    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    resources = [node["Resources"] for node in nodes if node["Alive"]]
    return [Machine(int(each.get("CPU", 0)), int(each.get("GPU", 0))) for each in resources]


def plan_workers(machines: Sequence[Machine], device: str, count: int | None = None) -> WorkerPlan:
    """One worker a GPU, or without GPUs one for every few cores, unless `count` says how many."""
    if count is not None:
        check_count("--ray-workers", count)
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(
            f"with --ray, which hands out the GPUs, --device is auto, cpu or cuda, not {device!r}"
        )
    with_gpus = [machine for machine in machines if machine.gpus]
    if device == "cuda" and not with_gpus:
        raise InputError("device 'cuda' is not available: the Ray cluster has no GPU")
    if with_gpus and device != "cpu":
        return _share_gpus(with_gpus, count)
    return _share_cores([machine.cores for machine in machines], count)


def for_workers(config: EngineConfig) -> EngineConfig:
    """Workers run in another directory, so a model's folder needs its whole path."""
    folder = Path(config.model).expanduser()
    return dataclasses.replace(config, model=str(folder.absolute())) if folder.is_dir() else config


def _share_gpus(machines: Sequence[Machine], count: int | None) -> WorkerPlan:
    gpus = sum(machine.gpus for machine in machines)
    count = count or gpus
    workers_a_gpu = math.ceil(count / gpus)
    cores = min(machine.cores // (machine.gpus * workers_a_gpu) for machine in machines)
    # Ray counts in ten-thousandths, and shares that it rounded up would not fit.
    return WorkerPlan(count, min(cores, MOST_CORES_A_WORKER), 10_000 // workers_a_gpu / 10_000)


def _share_cores(cores: Sequence[int], count: int | None) -> WorkerPlan:
    def fitting(each: int) -> int:
        return sum(total // each for total in cores)

    if sum(cores) < (count or 1):
        raise InputError(f"the Ray cluster has {sum(cores)} cores, too few for {count or 1} worker(s)")
    if count is None:
        each = min(MOST_CORES_A_WORKER, max(cores), max(sum(cores) // 2, 1))
        return WorkerPlan(fitting(each), each, 0)
    return WorkerPlan(count, max(each for each in range(1, max(cores) + 1) if fitting(each) >= count), 0)


def _split(address: str) -> tuple[str, int]:
    """Refuses Ray's other forms: `local`, and at times `auto`, would start a cluster."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not (port.isascii() and port.isdecimal() and 0 < int(port) < 2**16):
        raise InputError(f"--ray takes the HOST:PORT that `ray start --head` prints, not {address!r}")
    return host.strip("[]"), int(port)


def _greet(host: str, port: int) -> None:
    """Fails at once where Ray would try for minutes: at a closed port, or at its dashboard's."""
    with socket.create_connection((host, port), _ANSWER_SECONDS) as connection:
        if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
            return
        # The head speaks gRPC, and so answers HTTP/2's preface with its own settings.
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + _EMPTY_SETTINGS)
        if connection.recv(4)[3:] != _EMPTY_SETTINGS[3:4]:
            raise ConnectionError("something else listens there")


@contextlib.contextmanager
def _own_sigterm_handler() -> Iterator[None]:
    """Ray installs one that exits at once, which would skip a server's orderly shutdown."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread() and handler is not None:
            signal.signal(signal.SIGTERM, handler)
