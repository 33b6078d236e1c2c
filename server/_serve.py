"""Runs the server. It listens at once, and the model loads behind it."""

import asyncio
import contextlib
import gc
import signal
import socket
from collections.abc import Iterator

import uvicorn

from longwatch.engine import InputError
from longwatch.server._api.tls import certificate_files
from longwatch.server._backends.base import Backend
from longwatch.server._base.limits import MAX_CONNECTIONS
from longwatch.server._options import ServerOptions
from longwatch.server._sources.inputs import Input, parse_sources
from longwatch.server._sources.reader import Reader
from longwatch.server._streams.housekeeping import keep_house
from longwatch.server._streams.hub import Hub
from longwatch.server._streams.state_dir import StateDir

SHUTDOWN_SECONDS = 5


class Server:
    """Bad options are refused on construction, and a model that can't load by `run`."""

    def __init__(self, backend: Backend, options: ServerOptions) -> None:
        self._backend = backend
        self._options = options
        self._inputs: dict[str, Input] = parse_sources(options.sources)
        self._certificate, self._key = certificate_files(options)
        folder = options.state_dir
        self._state_dir = None if folder is None else StateDir(folder, options.save_seconds)
        self._socket = _listen(options.host, options.port)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
        scheme = "http" if self._certificate is None else "https"
        self.url = f"{scheme}://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"

    async def run(self, stop: asyncio.Event, owns_process: bool = False) -> None:
        from longwatch.server._api.app import create_app  # Gradio takes seconds to import

        hub = Hub(self._backend, self._options.max_streams, self._options.idle_seconds, self._state_dir)
        hub.reserved_names.update(self._inputs)
        http = _Http(
            uvicorn.Config(
                create_app(hub, self._options),
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                limit_concurrency=MAX_CONNECTIONS,
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
                ssl_certfile=self._certificate,
                ssl_keyfile=self._key,
            )
        )
        serving = asyncio.create_task(http.serve([self._socket]))
        tasks = [asyncio.create_task(self._watch(hub, owns_process)), asyncio.create_task(stop.wait())]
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
            for connection in list(http.server_state.connections):
                connection.transport.close()  # an open page never hangs up by itself
            await serving

    async def _watch(self, hub: Hub, owns_process: bool) -> None:
        for name, source in self._inputs.items():
            await Reader(hub, name, source, reconnects=True).start()
        model = await self._backend.start()
        if owns_process:
            collect_garbage_sooner()
        await hub.take_model(model)
        await keep_house(hub)

    def run_until_signal(self) -> None:
        async def main() -> None:
            stop, loop = asyncio.Event(), asyncio.get_running_loop()

            def on_signal(number: int, _frame: object) -> None:
                signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
                loop.call_soon_threadsafe(stop.set)

            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, on_signal)
            await self.run(stop, owns_process=True)

        asyncio.run(main())


def collect_garbage_sooner() -> None:
    """Closed WebRTC peers are cycles that only a full collection frees, and Python puts that off until
    the old objects have grown by a quarter. So the libraries' and the model's objects must not count.
    """
    gc.collect()
    gc.freeze()
    gc.collect()  # counts the old objects anew


class _Http(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn would raise the signal again on its way out, before the streams are closed


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"can't listen on {host} port {port}: {cause}") from None
