"""A bare WHIP receiver on loopback, which notes the number on each frame that it gets."""

import asyncio
import contextlib

from aiortc import RTCSessionDescription
from aiortc.mediastreams import MediaStreamError

from longwatch.replay._rtc.peer import create_peer
from support.clips import frame_number


class WhipServer:
    def __init__(self, token=None):
        self.token = token
        self.refusal = None  # a status for every request
        self.requests, self.numbers, self.peers = [], [], []
        self.last_picture = None
        self._readers = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for peer in self.peers:
            await peer.close()
        for reader in self._readers:
            reader.cancel()

    async def until(self, condition):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    async def _serve(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        method, path, _ = first.split()
        headers = dict(line.split(": ", 1) for line in lines)
        body = await reader.readexactly(int(headers.get("Content-Length", 0)))
        self.requests.append((method, path))
        if self.token and headers.get("Authorization") != f"Bearer {self.token}":
            status, text = 401, ""
        elif self.refusal:
            status, text = self.refusal, ""
        else:
            status, text = await self._reply(method, path, body.decode())
        head = f"HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {len(text)}\r\n"
        location = f"Location: /sessions/{len(self.peers)}\r\n" if status == 201 else ""
        writer.write(f"{head}{location}\r\n{text}".encode())
        writer.close()

    async def _reply(self, method, path, body):
        if method == "DELETE" or path == "/":
            return 200, "<html>OK</html>"
        if not path.startswith("/whip/"):
            return 404, ""
        peer = create_peer("127.0.0.1")
        self.peers.append(peer)
        await peer.setRemoteDescription(RTCSessionDescription(body, "offer"))
        await peer.setLocalDescription(await peer.createAnswer())
        self._readers.append(asyncio.create_task(self._read(peer.getReceivers()[0].track)))
        return 201, peer.localDescription.sdp

    async def _read(self, track):
        with contextlib.suppress(MediaStreamError):
            while True:
                self.last_picture = (await track.recv()).to_ndarray(format="rgb24")
                self.numbers.append(frame_number(self.last_picture))
