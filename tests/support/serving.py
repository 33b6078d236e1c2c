"""Servers on loopback for tests: in a thread with a scripted engine, or the real command in a process."""

import asyncio
import contextlib
import dataclasses
import io
import itertools
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import httpx
import numpy as np
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from longwatch.engine import Alert, Answer, ClosedError, Evidence, InputError, Moment, Watch
from longwatch.engine._base.types import EngineStats
from longwatch.engine._snapshots.file import SnapshotFile
from longwatch.server._backends.base import MemoryStatus, ModelInfo, WorkerCounts
from longwatch.server._backends.frame_turns import FrameTurns
from longwatch.server._options import ServerOptions
from longwatch.server._serve import Server
from support.needs import _missing, need_program

LONGWATCH = [sys.executable, "-c", "import sys; from longwatch.cli._main import main; sys.exit(main())"]


def eventually(check, seconds=90):
    """The first true value of `check`. The deadline only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def saved_stream(path):
    """What a snapshot says of its stream; empty until there is one."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        return SnapshotFile(file).description
    return {}


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def need_whip_ffmpeg():
    ffmpeg = need_program("ffmpeg")
    muxers = subprocess.run([ffmpeg, "-muxers"], capture_output=True, text=True).stdout
    return (
        ffmpeg
        if " whip " in muxers
        else _missing("the ffmpeg on PATH has no WHIP output (version 8 added it)")
    )


def encoded(image=None, kind="PNG", **options):
    image = np.full((48, 64, 3), 128, np.uint8) if image is None else image
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(buffer, kind, **options)
    return buffer.getvalue()


@contextlib.contextmanager
def running(command, **options):
    process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, **options)
    with process:
        try:
            yield process
        finally:
            process.kill()


class Client(httpx.Client):
    def __init__(self, url, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=180, trust_env=False, **options)
        self.url = url

    def post_frame(self, stream, image=None):
        return self.post(f"/v1/streams/{stream}/frames", content=encoded(image))

    def ask(self, name, question="What is it?", **fields):
        body = {"model": name, "messages": [{"role": "user", "content": question}], **fields}
        return self.post("/v1/chat/completions", json=body)

    def watch(self, stream, condition="a dog appears", **fields):
        return self.post(f"/v1/streams/{stream}/watches", json={"condition": condition, **fields})

    def listed(self, stream, what):
        return self.get(f"/v1/streams/{stream}/{what}").raise_for_status().json()["data"]

    @contextlib.contextmanager
    def alerts(self, stream, **headers):
        """An iterator of the alerts that the stream's events carry."""
        with self.stream("GET", f"/v1/streams/{stream}/alerts", headers=headers) as reply:
            lines = reply.raise_for_status().iter_lines()
            yield (json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:"))

    def status(self, stream):
        return self.get(f"/v1/streams/{stream}").json()

    def remembered(self, stream):
        """All that a restart must leave as it is."""
        reply = self.ask(stream, "What was there?", max_tokens=6).raise_for_status().json()
        status = self.status(stream)
        return {
            "answer": (reply["choices"], reply["longwatch"]["seen_until"]),
            "status": [
                status[key] for key in ("frames_ingested", "memory_tokens", "seen_until", "started_at")
            ],
            "timeline": [
                each | {"thumbnail": self.get(each["thumbnail"]).raise_for_status().content}
                for each in self.listed(stream, "timeline")
            ],
            "watches": self.listed(stream, "watches"),
        }

    def names(self):
        return {each["name"] for each in self.get("/v1/streams").json()["data"]}

    def wait_for(self, stream, state=None, frames=0):
        def check():
            status = self.status(stream)
            is_there = state in (None, status.get("state")) and status.get("frames_ingested", -1) >= frames
            return is_there and status

        try:
            return eventually(check)
        except AssertionError as error:
            error.add_note(f"The streams: {self.get('/v1/streams').text}")
            raise

    def metric(self, name, **labels):
        for family in text_string_to_metric_families(self.get("/metrics").text):
            for sample in family.samples:
                if sample.name == f"longwatch_{name}" and sample.labels == labels:
                    return sample.value
        return None


async def _wait(event):
    while not event.is_set():  # noqa: ASYNC110
        await asyncio.sleep(0.01)


class ScriptedBackend:
    """Notes what the server sends it. Clear one of the `may_` events to hold that step."""

    def __init__(self, fps=10):
        self.fps = fps
        self.may_load, self.may_ingest, self.may_finish = (threading.Event() for _ in range(3))
        self._serials = itertools.count()
        self.reset()

    def reset(self):
        self.pieces = ["A ", "grey ", "card."]
        self.frames, self.questions, self.closed = {}, [], []  # frames: by handle, then (rgb, time)
        self.num_answering = self.num_ingesting = self.busy_step_seconds = 0
        self.gpus = ()
        self.cited = ()  # the moments that each answer draws on; a moment's id is its frame's index
        self.probability = 0.1  # each frame fires every watch whose threshold is below this
        self._forgotten, self._watches = {}, {}  # by handle: how many frames; watches by id
        self.frame_error = self.answer_error = None
        for event in (self.may_load, self.may_ingest, self.may_finish):
            event.set()

    def frames_of(self, name):
        return next(
            (frames for key, frames in reversed(self.frames.items()) if key.split("/")[0] == name), []
        )

    async def start(self):
        await _wait(self.may_load)
        self._frame_turns = FrameTurns("cpu")
        return ModelInfo("scripted", "cpu", "window", 1000, self.fps)

    async def stop(self):
        pass

    async def open_stream(self, name):
        handle = f"{name}/{next(self._serials)}"
        self.frames[handle], self._forgotten[handle], self._watches[handle] = [], 0, {}
        return handle

    async def close_stream(self, handle):
        self.closed.append(handle)

    def is_lost(self, handle):
        return False

    def frame_turns(self, handle):
        return self._frame_turns

    async def add_frame(self, handle, rgb, time):
        self.num_ingesting += 1
        await _wait(self.may_ingest)
        self.num_ingesting -= 1
        if self.frame_error:
            raise self.frame_error
        self.frames[handle].append((rgb, time))
        count = len(self.frames[handle])
        return MemoryStatus(count, min(10 * count, 1000), 4096, time)

    async def forget(self, handle):
        self._forgotten[handle] = len(self.frames[handle])
        return MemoryStatus(len(self.frames[handle]))

    async def timeline(self, handle):
        moments = [Moment(n, time, (0.25, 0.5, 1.0), True) for n, (_, time) in enumerate(self.frames[handle])]
        return moments[self._forgotten[handle] :]

    async def thumbnail(self, handle, moment_id):
        is_held = self._forgotten[handle] <= moment_id < len(self.frames[handle])
        return encoded(self.frames[handle][moment_id][0], "JPEG") if is_held else None

    async def watches(self, handle):
        watches = self._watches[handle].values()
        return [dataclasses.replace(watch, probability=self.probability) for watch in watches]

    async def add_watch(self, handle, request):
        if not request.condition.strip():
            raise InputError("the condition is empty")
        watch = Watch(next(self._serials), request.condition, request.threshold or 0.7, 1, 0)
        self._watches[handle][watch.id] = watch
        return watch

    async def remove_watch(self, handle, watch_id):
        return self._watches[handle].pop(watch_id, None) is not None

    async def take_alerts(self, handle):
        rgb, time = self.frames[handle][-1]
        fired = [each for each in self._watches[handle].values() if each.threshold < self.probability]
        return [
            Alert(each.id, each.condition, time, self.probability, encoded(rgb, "JPEG")) for each in fired
        ]

    async def ask(self, handle, question):
        self.questions.append(question)
        self.num_answering += 1
        try:
            yield ""
            yield self.pieces[0]
            await _wait(self.may_finish)
            if handle in self.closed:
                raise ClosedError("the stream is closed")
            if self.answer_error:
                raise self.answer_error
            for piece in self.pieces[1:]:
                yield piece
            count, seen_until = len(self.pieces), self.frames[handle][-1][1]
            evidence = tuple(Evidence(n, self.frames[handle][n][1], 0.25) for n in self.cited)
            tpot = 0.02 if count > 1 else None
            yield Answer("".join(self.pieces), 0.3, tpot, seen_until, 7, count, "stop", evidence)
        finally:
            self.num_answering -= 1

    async def stats(self):
        return EngineStats(self.num_answering, self.busy_step_seconds, {"vision": 1.5}, self.gpus)

    def workers(self):
        return WorkerCounts(ready=1)


@contextlib.contextmanager
def scripted_server(backend=None, **options):
    backend = backend or ScriptedBackend()
    with threaded_server(
        backend, "/readyz" if backend.may_load.is_set() else "/healthz", **options
    ) as client:
        try:
            yield client
        finally:
            backend.may_ingest.set()


@contextlib.contextmanager
def threaded_server(backend, probe="/readyz", verify=True, **options):
    """A client of the whole server, which runs in a thread. The engine is `client.backend`."""
    server = Server(backend, ServerOptions(**{"port": 0, **options}))
    stopping = threading.Event()

    async def run():
        stop = asyncio.Event()
        task = asyncio.create_task(server.run(stop))
        await _wait(stopping)
        stop.set()
        await task

    thread = threading.Thread(target=lambda: asyncio.run(run()), daemon=True)
    thread.start()
    try:
        with Client(
            server.url, options.get("token"), verify=verify() if callable(verify) else verify
        ) as client:
            client.backend = backend
            eventually(lambda: client.get(probe).is_success)
            yield client
    finally:
        stopping.set()
        thread.join(60)
    assert not thread.is_alive(), "the server did not stop"


@contextlib.contextmanager
def serve_command(model, *arguments, token=None):
    """A client of `longwatch serve`, once it is ready. It has the `process`, and `log()` gives its stderr."""
    command = [*LONGWATCH, "serve", "--port", "0", "--model", model, *arguments]
    environment = os.environ | ({"LONGWATCH_TOKEN": token} if token else {})
    with (
        tempfile.NamedTemporaryFile() as log,
        running(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment) as process,
    ):
        read_log = Path(log.name).read_text
        url = process.stdout.readline().rpartition(" ")[2].strip()
        assert url, read_log()
        with Client(url, token) as client:
            client.process, client.log = process, read_log

            def is_ready():
                assert process.poll() is None, read_log()
                return client.get("/readyz").is_success

            eventually(is_ready, 600)
            yield client


@contextlib.contextmanager
def prometheus(url, folder, token=None):
    """A real Prometheus that scrapes `url` each second. Gives a function from a query to its values."""
    job = {"job_name": "longwatch", "static_configs": [{"targets": [httpx.URL(url).netloc.decode()]}]}
    if token:
        job["authorization"] = {"credentials": token}
    config = folder / "prometheus.yml"
    config.write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}))
    port = free_port()
    command = [
        need_program("prometheus"),
        f"--config.file={config}",
        f"--storage.tsdb.path={folder / 'prometheus'}",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    with running(command, stderr=subprocess.DEVNULL), Client(f"http://127.0.0.1:{port}") as client:
        eventually(lambda: is_listening(port) and client.get("/-/ready").is_success)

        def query(expression):
            reply = client.get("/api/v1/query", params={"query": expression}).raise_for_status()
            return [float(each["value"][1]) for each in reply.json()["data"]["result"]]

        yield query
