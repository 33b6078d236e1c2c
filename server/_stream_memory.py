"""The engine's side of one stream: what it holds, and what it watches for."""

import asyncio
import re
import secrets
from collections.abc import AsyncGenerator

from longwatch.engine import Answer, ClosedError, Moment, NoFramesError, Watch
from longwatch.server._alert_log import AlertLog
from longwatch.server._backend import Backend, MemoryStatus, Question, WatchRequest
from longwatch.server._metrics import Metrics
from longwatch.server._pictures import Picture


class StreamMemory:
    """Used from the event loop only. The engine's stream is opened by the first frame or watch."""

    def __init__(self, name: str, backend: Backend, metrics: Metrics) -> None:
        self.status = MemoryStatus()
        self.alerts = AlertLog()
        self.key = secrets.token_hex(4)  # tells this memory from others that the name has had
        self._name = name
        self._backend = backend
        self._metrics = metrics
        self._handle: str | None = None
        self._is_closed = False
        self._opening = asyncio.Lock()
        self._writing = asyncio.Lock()  # first come, first served: a frame on its way in is forgotten too

    async def add_frame(self, picture: Picture, time: float) -> None:
        async with self._writing:
            handle = await self._open()
            self.status = await self._backend.add_frame(handle, await asyncio.to_thread(picture.rgb), time)
            for alert in await self._backend.take_alerts(handle):
                self.alerts.add(alert)
                self._metrics.alerts.inc()

    async def forget(self) -> None:
        async with self._writing:
            if self._handle is not None:
                self.status = await self._backend.forget(self._handle)
            self.alerts.entries.clear()
            self.key = secrets.token_hex(4)

    def ask(self, question: Question) -> AsyncGenerator[str | Answer, None]:
        self._check_open()
        if self._handle is None or self.status.seen_until is None:
            raise NoFramesError(f"Stream '{self._name}' has no frames yet. Send it some video, then ask.")
        return self._backend.ask(self._handle, question)

    async def timeline(self) -> list[Moment]:
        return [] if self._handle is None else await self._backend.timeline(self._handle)

    def thumbnail_path(self, moment_id: int) -> str:
        return f"/v1/streams/{self._name}/thumbnails/{self.key}-{moment_id}.jpg"

    async def thumbnail(self, file_name: str) -> bytes | None:
        match = re.fullmatch(rf"{self.key}-([0-9]{{1,18}})\.jpg", file_name)
        if match is None or self._handle is None:
            return None
        return await self._backend.thumbnail(self._handle, int(match[1]))

    async def watches(self) -> list[Watch]:
        return [] if self._handle is None else await self._backend.watches(self._handle)

    async def add_watch(self, request: WatchRequest) -> Watch:
        return await self._backend.add_watch(await self._open(), request)

    async def remove_watch(self, watch_id: int) -> bool:
        return self._handle is not None and await self._backend.remove_watch(self._handle, watch_id)

    async def close(self) -> None:
        self._is_closed = True
        self.alerts.close()
        async with self._opening:
            if self._handle is not None:
                await self._backend.close_stream(self._handle)

    async def _open(self) -> str:
        async with self._opening:
            self._check_open()
            if self._handle is None:
                self._handle = await self._backend.open_stream(self._name)
            return self._handle

    def _check_open(self) -> None:
        if self._is_closed:
            raise ClosedError("the stream is closed")
