"""One engine in a Ray actor. Only plain data crosses, so the server and its workers need no shared disk."""

import asyncio
import contextlib
import io
from collections.abc import AsyncGenerator
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longwatch.engine import Alert, CapacityError, ClosedError
from longwatch.engine._base import Changes, EngineConfig, Frame
from longwatch.server._backends.base import MemoryStatus, Part, Question, Search
from longwatch.server._backends.local import LocalBackend, LocalStream

Bytes = NDArray[np.uint8]  # Ray moves arrays without the copies that it makes of `bytes`
Saved = tuple[Bytes, Changes | None]  # a snapshot, and what has changed since
HANDOVER_SECONDS = 10  # the model's thread, and so every stream of this worker, waits for a frame meanwhile


class EngineActor(LocalBackend):
    """Ray runs its methods concurrently, on one event loop, and in no fixed order."""

    def __init__(self, config: EngineConfig, max_streams: int) -> None:
        super().__init__(config, max_streams)
        self._streams: dict[int, LocalStream] = {}  # by the server's number for each
        self._begun: dict[int, tuple[Future[list[Frame]], asyncio.Task[list[Alert] | None]]] = {}

    async def take_stream(self, number: int, saved: Saved | None, note: dict[str, Any]) -> MemoryStatus:
        self._streams[number] = await self.open(saved and (io.BytesIO(saved[0].data), saved[1]))
        await self.annotate(number, note)
        return self._streams[number].status

    async def annotate(self, number: int, note: dict[str, Any]) -> None:
        await self._stream(number).annotate(note)

    async def begin_frame(self, number: int) -> bool:
        """Returns once the engine waits for the frame. One sent ahead would age behind other streams'.

        False if it was the watches' turn, and no frame is wanted.
        """
        is_wanted = asyncio.get_running_loop().create_future()
        frame: Future[list[Frame]] = Future()

        def fetch() -> list[Frame]:
            is_wanted.get_loop().call_soon_threadsafe(is_wanted.set_result, True)
            try:
                return frame.result(HANDOVER_SECONDS)
            except TimeoutError:
                raise CapacityError(f"the frame did not reach its worker in {HANDOVER_SECONDS} s") from None

        self._begun[number] = frame, (adding := asyncio.create_task(self._stream(number).add_newest(fetch)))
        await asyncio.wait([is_wanted, adding], return_when=asyncio.FIRST_COMPLETED)
        if adding.done():
            adding.result()
        return is_wanted.done()

    async def end_frame(self, number: int, given: list[Frame]) -> tuple[list[Alert] | None, MemoryStatus]:
        stream = self._stream(number)
        if number not in self._begun:
            return None, stream.status
        frame, adding = self._begun.pop(number)
        frame.set_result(given)
        return await adding, stream.status

    async def forget(self, number: int) -> MemoryStatus:
        await (stream := self._stream(number)).forget()
        return stream.status

    async def call(self, number: int, function: Any) -> Any:
        return await self._stream(number).call(function)

    async def search(self, number: int, function: Search[Any]) -> AsyncGenerator[Any, None]:
        """Yields its one result, so that the server can cancel it as it does an answer."""
        yield await self._stream(number).search(function)

    async def ask(self, number: int, question: Question) -> AsyncGenerator[Part, None]:
        async with contextlib.aclosing(self._stream(number).ask(question)) as parts:
            async for part in parts:
                yield part

    async def export(self, number: int, note: dict[str, Any]) -> Bytes:
        """All at once, so that the stream's frames don't wait for the network."""
        await self._stream(number).save(file := io.BytesIO(), note)
        return np.frombuffer(file.getbuffer(), np.uint8)

    async def close(self, number: int) -> None:
        if begun := self._begun.pop(number, None):
            begun[0].set_result([])
        await self._streams.pop(number).close()

    def _stream(self, number: int) -> LocalStream:
        if number not in self._streams:
            raise ClosedError("the stream is closed")
        return self._streams[number]
