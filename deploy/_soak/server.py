"""The `longwatch serve` under test, on loopback, and what it uses."""

import contextlib
import os
import secrets
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from _soak.verdict import Sample, StreamSample
from longwatch.replay._run import own_bytes

START_SECONDS = 900  # the model may have to be downloaded
STOP_SECONDS = 120
REPLY_SECONDS = 60
_RECEIVER_IS_AWAY = "ERROR: webhook 1 of "
LONGWATCH = ("-c", "import sys; from longwatch.cli._main import main; sys.exit(main())")  # for Python


class Server:
    def __init__(self, process: subprocess.Popen[bytes], token: str, folder: Path) -> None:
        self._process, self._folder, self.token = process, folder, token
        self.url = ""

    def client(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.token}"}
        headers["Connection"] = "close"  # on a busy machine, a kept one can expire just as it is used
        return httpx.Client(base_url=self.url, headers=headers, timeout=REPLY_SECONDS, trust_env=False)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            time.sleep(1)
            self.url = next((word for word in self.log().split() if word.startswith("http://127.0.0.1:")), "")
            with contextlib.suppress(httpx.HTTPError), self.client() as client:
                if self.url and client.get("/readyz").is_success:
                    return
        raise SystemExit(f"the server did not become ready:\n{self.log()}")

    def sample(self, client: httpx.Client, names: list[str], seconds: float) -> Sample:
        listed = client.get("/v1/streams").raise_for_status().json()["data"]
        streams = {
            each["name"]: StreamSample(
                each["frames_ingested"],
                each["memory_tokens"],
                each["lag_seconds"] or 0,
                each["journal"]["num_bytes"],
            )
            for each in listed
        }
        process, sizes = psutil.Process(self._process.pid), _file_sizes(self._folder)
        return Sample(
            seconds,
            memory_bytes=own_bytes(process),
            threads=process.num_threads(),
            sockets=len(process.net_connections("all")),
            open_files=process.num_fds(),
            disk_bytes=sum(sizes),
            disk_files=len(sizes),
            streams=tuple(streams.get(name, StreamSample()) for name in names),
            cpu_seconds=sum(process.cpu_times()[:2]),
            stage_seconds=read_metric(client, "stage_seconds_total", by="stage"),
        )

    def state_bytes(self) -> int:
        return sum(_file_sizes(self._folder / "state"))

    def log(self) -> str:
        return (self._folder / "log").read_text(errors="replace")

    def stop(self) -> list[str]:
        """Returns the faults that its exit and its log show."""
        self._process.terminate()
        try:
            status = self._process.wait(STOP_SECONDS)
            faults = [f"the server exited with status {status}"] if status else []
        except subprocess.TimeoutExpired:
            faults = [f"the server was still running {STOP_SECONDS} s after SIGTERM"]
        errors = [
            line
            for line in self.log().splitlines()
            if line.startswith(("ERROR", "CRITICAL", "Traceback")) and not line.startswith(_RECEIVER_IS_AWAY)
        ]
        return faults + [f"the server logged {line!r}" for line in errors]


@contextlib.contextmanager
def serving(folder: Path, program: Sequence[str], options: list[str]) -> Iterator[Server]:
    """Its state, temporary files and log all go under `folder`, where they are counted."""
    token = secrets.token_hex(24)
    (folder / "tmp").mkdir()
    # The user's own variables could name cameras or STUN servers.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LONGWATCH_")}
    environment |= {"LONGWATCH_TOKEN": token, "TMPDIR": str(folder / "tmp")}
    command = [sys.executable, *program, "serve", "--host", "127.0.0.1", "--port", "0"]
    command += ["--state-dir", str(folder / "state"), *options]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as process,
    ):
        try:
            server = Server(process, token, folder)
            server.wait_until_ready()
            yield server
        finally:
            process.kill()


def read_metric(client: httpx.Client, name: str, by: str = "") -> dict[str, float]:
    """Its sums for each value of the label `by`."""
    sums: dict[str, float] = defaultdict(float)
    for family in text_string_to_metric_families(client.get("/metrics").raise_for_status().text):
        for each in family.samples:
            if each.name == f"longwatch_{name}":
                sums[each.labels.get(by, "")] += each.value
    return dict(sums)


def _file_sizes(folder: Path) -> list[int]:
    sizes = []
    for parent, folders, names in os.walk(folder):
        folders[:] = set(folders) - {"alerts"}
        for name in names:
            with contextlib.suppress(FileNotFoundError):  # a snapshot's temporary file, renamed meanwhile
                sizes.append(Path(parent, name).stat().st_size)
    return sizes
