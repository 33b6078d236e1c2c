"""Runs the server. It listens at once, and the model loads behind it."""

import asyncio
import contextlib
import ctypes
import gc
import platform
import signal
import socket
from collections.abc import Iterator

import uvicorn

from longwatch.engine import InputError
from longwatch.engine._base import EngineConfig, without_full_collections
from longwatch.server._alerts import read_destinations
from longwatch.server._api import certificate_files, create_api, guarded
from longwatch.server._backends import Backend, open_backend
from longwatch.server._base import limits
from longwatch.server._options import ServerOptions
from longwatch.server._sources import Reader, parse_sources
from longwatch.server._streams import Hub, StateDir, keep_house

SHUTDOWN_SECONDS = 5
LAST_REPLY_SECONDS = 0.5  # for requests in flight to be told that the server is stopping
M_ARENA_MAX = -8  # from malloc.h


def serve(config: EngineConfig, options: ServerOptions) -> None:
    """Until Ctrl-C or SIGTERM."""
    share_one_heap()
    with open_backend(config, options) as backend:
        server = Server(backend, options)
        print(f"Longwatch is at {server.url}", flush=True)
        asyncio.run(_run_until_signal(server))


class Server:
    """Bad options are refused on construction, and a model that can't load by `run`."""

    def __init__(self, backend: Backend, options: ServerOptions) -> None:
        self._backend = backend
        self._options = options
        declared = (f"{name}={each.source}" for name, each in options.streams.items() if each.source)
        self._inputs = parse_sources((*declared, *options.sources))
        self._destinations = read_destinations(options)
        self._certificate, self._key = certificate_files(options)
        folder = options.state_dir
        self._state_dir = (
            None if folder is None else StateDir(folder, options.save_seconds, options.expired_gb)
        )
        self._socket = _listen(options.host, options.port)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
        scheme = "http" if self._certificate is None else "https"
        self.url = f"{scheme}://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"

    async def run(self, stop: asyncio.Event) -> None:
        with without_full_collections():
            from longwatch.server._page import mount_page  # Gradio takes seconds to import

        max_streams, idle_seconds = self._options.max_streams, self._options.idle_seconds
        hub = Hub(self._backend, max_streams, idle_seconds, self._state_dir, self._destinations)
        hub.reserved_names.update(self._inputs)
        for name, settings in self._options.streams.items():
            hub.declare(name, settings.fps, settings.watches)
        mount_page(app := create_api(hub, self._options), hub, self._options)
        http = _Http(
            uvicorn.Config(
                guarded(app, self._options),
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                limit_concurrency=limits.MAX_CONNECTIONS,
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
                ssl_certfile=self._certificate,
                ssl_keyfile=self._key,
            )
        )
        serving = asyncio.create_task(http.serve([self._socket]))
        tasks = [asyncio.create_task(self._watch(hub)), asyncio.create_task(stop.wait())]
        try:
            done, _ = await asyncio.wait([serving, *tasks], return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            http.should_exit = True
            await hub.close()
            if self._state_dir is not None:
                self._state_dir.close()
            await asyncio.wait([serving], timeout=LAST_REPLY_SECONDS)
            for connection in list(http.server_state.connections):
                connection.transport.close()  # an open page never hangs up by itself
            await serving

    async def _watch(self, hub: Hub) -> None:
        for name, source in self._inputs.items():
            await hub.open(name).inbox.attach(Reader(name, source, hub.metrics))
        with without_full_collections():
            model = await self._backend.start()
            collect_garbage_sooner()  # before streams are restored, which must stay collectable
        await hub.take_model(model)
        await keep_house(hub)


async def _run_until_signal(server: Server) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def on_signal(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
        loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    await server.run(stop)


def share_one_heap() -> None:
    """glibc would make eight for each core. Sessions' threads take them in turn, so each grows to the
    most that any thread has needed, and trimming gives back the free end of the first heap alone.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def collect_garbage_sooner() -> None:
    """Closed WebRTC peers are cycles that only a full collection frees, and Python puts that off until
    the old objects have grown by a quarter. So the libraries' and the model's objects must not count.
    """
    gc.collect(1)
    gc.freeze()
    gc.collect()  # counts the old objects anew


class _Http(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn would raise the signal again on its way out, before the streams are closed


def _listen(host: str, port: int) -> socket.socket:
    try:
        ours = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"can't listen on {host} port {port}: {cause}") from None
    # Connections inherit it. Without it, a reply's body waits 40 ms for its head to be acknowledged.
    ours.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return ours
