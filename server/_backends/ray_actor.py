"""One engine in a Ray actor. Only plain data crosses, so the server and its workers need no shared disk."""

import asyncio
import contextlib
import io
from collections.abc import AsyncGenerator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longwatch.engine import Answer, ClosedError
from longwatch.engine._base import EngineConfig
from longwatch.server._backends.base import Question, Resumed
from longwatch.server._backends.local import LocalBackend

Bytes = NDArray[np.uint8]  # Ray moves arrays without the copies that it makes of `bytes`


class EngineActor:
    """Ray runs its methods concurrently, on one event loop, and in no fixed order."""

    def __init__(self, config: EngineConfig, max_streams: int) -> None:
        self._backend = LocalBackend(config, max_streams)
        self._answers: dict[int, _Relay] = {}

    async def call(self, method: str, *arguments: Any) -> Any:
        """Any method of `Backend` that takes no path and yields nothing."""
        return await getattr(self._backend, method)(*arguments)

    async def export_stream(self, handle: str, note: dict[str, float]) -> list[Bytes]:
        """All at once, so that the stream's frames don't wait for the network."""
        pieces: list[bytes] = await self._backend.export_stream(handle, note, list)
        return [np.frombuffer(piece, np.uint8) for piece in pieces]

    async def import_stream(self, name: str, snapshot: Bytes) -> Resumed:
        return await self._backend.import_stream(name, lambda: io.BytesIO(snapshot.data))

    async def begin_answer(self, ticket: int, handle: str, question: Question) -> None:
        parts = self._backend.ask(handle, question)
        await anext(parts)
        self._answers[ticket] = _Relay(parts)

    async def next_parts(self, ticket: int) -> list[str | Answer]:
        if ticket not in self._answers:
            raise ClosedError("the answer was cancelled")
        return await self._answers[ticket].take()

    async def end_answer(self, ticket: int) -> None:
        """Cancels what is left of it."""
        if relay := self._answers.pop(ticket, None):
            relay.task.cancel()


class _Relay:
    """Gathers an answer's parts, so that a call's round trip doesn't pace them. `max_tokens` bounds them."""

    def __init__(self, parts: AsyncGenerator[str | Answer, None]) -> None:
        self._gathered: list[str | Answer] = []
        self._changed = asyncio.Event()
        self.task = asyncio.create_task(self._gather(parts))
        self.task.add_done_callback(lambda _: self._changed.set())

    async def _gather(self, parts: AsyncGenerator[str | Answer, None]) -> None:
        async with contextlib.aclosing(parts):
            async for part in parts:
                self._gathered.append(part)
                self._changed.set()

    async def take(self) -> list[str | Answer]:
        """At least one part, or the error that ended the answer."""
        while not self._gathered:
            if self.task.done():
                failure = None if self.task.cancelled() else self.task.exception()
                raise failure or ClosedError("the answer has ended")
            self._changed.clear()
            await self._changed.wait()
        parts, self._gathered = self._gathered, []
        return parts
