"""Servers on loopback for tests: in a thread with a scripted engine, or the real command in a process."""

import asyncio
import contextlib
import dataclasses
import io
import itertools
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import ClassVar
from unittest import mock

import httpx
import numpy as np
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from longwatch.engine import Alert, Answer, ClosedError, Event, Evidence, Moment
from longwatch.engine._base import ChangesFile, EngineConfig, EngineStats, JournalStats, checked_watch
from longwatch.server import _serve
from longwatch.server._backends import MemoryStatus, ModelInfo, Progress, WorkerCounts
from longwatch.server._backends.local import LocalBackend
from longwatch.server._options import ServerOptions, StreamSettings
from support.cards import noise
from support.needs import _missing, need_program

LONGWATCH = [sys.executable, "-c", "import sys; from longwatch.cli._main import main; sys.exit(main())"]
OWN_POLICY = """
import torch
from longwatch.engine import Policy

class Newest(Policy):
    def select(self, memory, budget):
        return memory.keep_slots([torch.arange(memory.num_slots)[-budget:]] * memory.num_layers)
"""


def eventually(check, seconds=90):
    """The first true value of `check`. The deadline only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def saved_stream(path):
    """What a snapshot and its changes say of their stream; empty until there is one."""
    from longwatch.engine._snapshots import AmendedSnapshot, Snapshot  # which loads torch

    with (
        contextlib.suppress(FileNotFoundError, BlockingIOError),
        path.open("rb") as file,
    ):  # a save is under way
        changes = ChangesFile(path).read(file)
        return (AmendedSnapshot(file, changes, None) if changes else Snapshot(file))._values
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

    def listed(self, stream, what, **query):
        return self.get(f"/v1/streams/{stream}/{what}", params=query).raise_for_status().json()["data"]

    @contextlib.contextmanager
    def alerts(self, stream, **headers):
        """An iterator of the alerts that the stream's events carry."""
        with self.stream("GET", f"/v1/streams/{stream}/alerts", headers=headers) as reply:
            lines = reply.raise_for_status().iter_lines()
            yield (json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:"))

    def past_alerts(self, **query):
        return self.get("/v1/alerts", params=query).raise_for_status().json()["data"]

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

    saved_notes: ClassVar = {}  # by snapshot, for the backend after a restart

    def __init__(self, fps=10):
        self.fps = fps
        self.may_load, self.may_fetch, self.may_ingest, self.may_finish = (
            threading.Event() for _ in range(4)
        )
        self.serials = itertools.count()
        self.reset()

    def reset(self):
        self.pieces = ["A ", "grey ", "card."]
        self.frames, self.questions, self.closed = {}, [], []  # frames: by handle, then (rgb, time)
        self.num_answering = self.num_ingesting = self.num_held = self.busy_step_seconds = 0
        self.gpus = ()
        self.looks, self.journal = (), JournalStats()  # the progress before each answer's text
        self.cited = ()  # the moments that each answer draws on; a moment's id is its frame's index
        self.probability = 0.1  # each frame fires every watch whose threshold is below this
        self.streams, self.max_frames = (
            [],
            None,
        )  # a stream that has so many frames waits for more to be allowed
        self.events, self.periods = [], []  # each stream's journal holds these; what was asked of it
        self.frame_error = self.answer_error = None
        for event in (self.may_load, self.may_fetch, self.may_ingest, self.may_finish):
            event.set()

    def frames_of(self, name):
        return next(
            (frames for key, frames in reversed(self.frames.items()) if key.split("/")[0] == name), []
        )

    async def start(self):
        await _wait(self.may_load)
        return ModelInfo("scripted", "cpu", "window", 1000, self.fps)

    async def stop(self):
        pass

    async def open_stream(self, name, restore):
        async def read(path):
            return ScriptedStream(
                self, name, MemoryStatus(1, 10, 4096, 0, note=self.saved_notes.get(path, {}))
            )

        return (restore and await restore(read)) or ScriptedStream(self, name, MemoryStatus())

    async def ask(self, handle, question):
        self.questions.append(question)
        self.num_answering += 1
        try:
            yield ""
            for looks in self.looks:
                yield Progress(looks)
            if self.looks:
                await _wait(self.may_finish)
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
            tpot, scope = 0.02 if count > 1 else None, "past" if self.journal.is_on else "memory"
            yield Answer("".join(self.pieces), 0.3, tpot, seen_until, 7, count, "stop", evidence, scope)
        finally:
            self.num_answering -= 1

    async def stats(self):
        return EngineStats(self.num_answering, self.busy_step_seconds, {"vision": 1.5}, self.gpus)

    def workers(self):
        return WorkerCounts(ready=1)


class ScriptedStream:
    """Both a backend's stream and the engine's, which `call` reaches."""

    def __init__(self, backend, name, status):
        self.status = dataclasses.replace(status, key=secrets.token_hex(4), budget=1000)
        self._backend, self._handle = backend, f"{name}/{next(backend.serials)}"
        self._frames = backend.frames[self._handle] = []
        self._num_forgotten, self._watches, self.note = 0, {}, {}
        backend.streams.append(self)

    async def add_newest(self, fetch, is_ageing):
        backend = self._backend
        await _wait(backend.may_fetch)
        while backend.max_frames is not None and len(self._frames) >= backend.max_frames:
            backend.num_held += 1
            await asyncio.sleep(0.01)
        if not (frames := await asyncio.to_thread(fetch)):
            return None
        *backend.skipped, frame = frames
        backend.num_ingesting += 1
        try:
            await _wait(backend.may_ingest)
        finally:
            backend.num_ingesting -= 1
        if backend.frame_error:
            raise backend.frame_error
        self._frames.append(frame)
        (rgb, time), count = frame, len(self._frames)
        for watch in self._watches.values():
            self._watches[watch.id] = dataclasses.replace(watch, is_on=watch.threshold < backend.probability)
        status = MemoryStatus(count, min(10 * count, 1000), 4096, time, self.status.key, 1000)
        self.status = dataclasses.replace(status, journal=backend.journal, watches=tuple(self.watches()))
        return [self._alert(watch, rgb, time) for watch in self._watches.values() if watch.is_on]

    def _alert(self, watch, rgb, time):
        pictures = encoded(rgb, "JPEG"), encoded(rgb, "JPEG", quality=95)
        return Alert(watch.id, watch.condition, time, self._backend.probability, *pictures, "A grey card.")

    async def forget(self):
        self._num_forgotten = len(self._frames)
        self._watches = {key: dataclasses.replace(each, is_on=False) for key, each in self._watches.items()}
        self.status = MemoryStatus(len(self._frames), key=secrets.token_hex(4), watches=tuple(self.watches()))

    async def annotate(self, note):
        pass

    async def call(self, function):
        return function(self)

    async def search(self, function):
        return function(self, lambda: None)

    def ask(self, question):
        return self._backend.ask(self._handle, question)

    async def save(self, path, note):
        path.write_text(self._handle)
        self._backend.saved_notes[path] = note

    async def close(self):
        self._backend.closed.append(self._handle)

    def timeline(self):
        moments = [Moment(n, time, (0.25, 0.5, 1.0), True) for n, (_, time) in enumerate(self._frames)]
        return moments[self._num_forgotten :]

    def moment_at(self, time):
        return None  # it has no journal

    def time_of(self, moment_id):
        return next((each.time for each in self.timeline() if each.id == moment_id), None)

    def thumbnail(self, moment_id):
        is_held = self._num_forgotten <= moment_id < len(self._frames)
        return encoded(self._frames[moment_id][0], "JPEG") if is_held else None

    picture = thumbnail
    journal = JournalStats()  # with no keyframes, so a time's picture comes from the timeline

    def events(self, since, until, on_look):
        self._backend.periods.append((since, until))
        return [Event(a, b, text, 0) for a, b, text in self._backend.events if b >= since and a <= until]

    def watches(self):
        probability = self._backend.probability
        return [dataclasses.replace(watch, probability=probability) for watch in self._watches.values()]

    def add_watch(self, condition, threshold=0.7, debounce=1, cooldown=0, zone=None):
        watch = checked_watch(condition, threshold, debounce, cooldown, zone)
        watch = dataclasses.replace(watch, id=next(self._backend.serials), condition=condition)
        self._watches[watch.id] = watch
        return watch

    def remove_watch(self, watch_id):
        return self._watches.pop(watch_id, None) is not None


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
    """A client of the whole server, which runs in a thread. It has the `backend`, and `stop()` is SIGTERM."""
    server = _serve.Server(backend, ServerOptions(**{"port": 0, **options}))
    stopping = threading.Event()

    async def run():
        stop = asyncio.Event()
        task = asyncio.create_task(server.run(stop))
        await _wait(stopping)
        stop.set()
        await task

    thread = threading.Thread(target=lambda: asyncio.run(run()), daemon=True)
    try:
        with (
            mock.patch.object(_serve, "collect_garbage_sooner"),  # slow, and it would freeze pytest's objects
            Client(
                server.url, options.get("token"), verify=verify() if callable(verify) else verify
            ) as client,
        ):
            thread.start()
            client.backend, client.stop = backend, stopping.set
            eventually(lambda: client.get(probe).is_success)
            yield client
    finally:
        stopping.set()
        if thread.ident:
            thread.join(60)
    assert not thread.is_alive(), "the server did not stop"


def state_server(model, folder, policy=EngineConfig.policy, **options):
    backend = LocalBackend(EngineConfig(model=model, budget=200, policy=policy, journal_mb=0), max_streams=8)
    return threaded_server(backend, state_dir=folder, **options)


@contextlib.contextmanager
def serve_command(model, *arguments, token=None, cwd=None):
    """A client of `longwatch serve`, once it is ready. It has the `process`, and `log()` gives its stderr."""
    command = [*LONGWATCH, "serve", "--port", "0", "--model", model, *arguments]
    environment = os.environ | ({"LONGWATCH_TOKEN": token} if token else {})
    environment["PYTHONSAFEPATH"] = "1"  # the installed script's path lacks the working directory
    with (
        tempfile.NamedTemporaryFile() as log,
        running(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment, cwd=cwd) as process,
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


def door(*conditions, **settings):
    """The `streams` option, with a stream named door."""
    return {"door": StreamSettings(watches=tuple(map(checked_watch, conditions)), **settings)}


def raise_alerts(server, count=1, stream="door"):
    """On a scripted server, `count` from each watch, each with a picture of its own."""
    server.backend.probability = 0.9
    for _ in range(count):
        server.post_frame(stream, noise(next(server.backend.serials))).raise_for_status()
