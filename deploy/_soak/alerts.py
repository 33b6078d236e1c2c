"""Watches that come and go, and a webhook receiver that does too."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx

STANDING_WATCHES = '["Tell me when a cat appears", { condition = "a ball", zone = [0.0, 0.0, 0.5, 1.0] }]'
# Whatever a model sees, one of the two holds, so every new pair gives an alert.
PASSING_WATCHES = (
    {"condition": "a giraffe", "threshold": 0.4},
    {"condition": "no giraffe", "threshold": 0.4},
)
WATCH_SECONDS = 30
HOME_SECONDS, AWAY_SECONDS = 50, 40


def configuration(names: list[str], webhook: str) -> str:
    return "".join(
        f'[streams.{name}]\nwatches = {STANDING_WATCHES}\nwebhooks = ["{webhook}"]\n' for name in names
    )


class PassingWatches:
    """Each stream in turn has its pair replaced."""

    def __init__(self, client: httpx.Client, names: list[str], pace: float) -> None:
        self._client, self._interval = client, WATCH_SECONDS / pace
        self._ids: dict[str, list[int]] = {name: [] for name in names}  # whose turn is next comes first
        self._due = 0.0

    def tend(self, seconds: float) -> None:
        if seconds < self._due:
            return
        self._due = seconds + self._interval
        name = next(iter(self._ids))
        route = f"/v1/streams/{name}/watches"
        for old in self._ids.pop(name):
            self._client.delete(f"{route}/{old}").raise_for_status()
        self._ids[name] = [
            self._client.post(route, json=watch).raise_for_status().json()["id"] for watch in PASSING_WATCHES
        ]


class Receiver:
    """While it is away, connections to it are refused."""

    def __init__(self, pace: float) -> None:
        self.alert_ids: list[int] = []
        self.delays: dict[int, float] = {}  # by id: seconds from an alert's frame until the server raised it
        self._pace = pace
        self._http: _Http | None = None
        self._reservation = socket.socket()  # never listens; it keeps the port from other programs
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._reservation.getsockname()[1]}/alerts"

    def tend(self, seconds: float) -> None:
        if seconds * self._pace % (AWAY_SECONDS + HOME_SECONDS) < AWAY_SECONDS:
            self._leave()
        else:
            self.come()

    def come(self) -> None:
        if self._http is None:
            self._http = _Http(self._reservation.getsockname(), _Handler)
            self._http.receiver = self
            threading.Thread(target=self._http.serve_forever, args=(0.1,), daemon=True).start()

    def _leave(self) -> None:
        if self._http is not None:
            self._http.shutdown()
            self._http.server_close()
            self._http = None

    def close(self) -> None:
        self._leave()
        self._reservation.close()


class _Http(HTTPServer):
    allow_reuse_port = True
    receiver: Receiver


class _Handler(BaseHTTPRequestHandler):
    server: _Http

    def do_POST(self) -> None:
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["data"]
        self.server.receiver.delays[alert["id"]] = alert["id"] / 1000 - alert["unix_time"]
        self.server.receiver.alert_ids.append(alert["id"])
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *arguments: object) -> None:
        pass
