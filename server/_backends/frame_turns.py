"""Streams wait for an engine here, where their frame can still be swapped for a newer one."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

# A CPU takes one frame at a time, and a second would only age behind it.
# A GPU gets the batch that it is working on and the next.
CPU_PLACES, GPU_PLACES = 1, 32
LONGEST_TURN_SECONDS = 10  # a frame that waits for its own stream's answers must not hold up others


class FrameTurns:
    """One engine's. First come, first served."""

    def __init__(self, device: str) -> None:
        self._places = asyncio.Semaphore(CPU_PLACES if device == "cpu" else GPU_PLACES)

    @contextlib.asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        await self._places.acquire()
        turn = asyncio.create_task(asyncio.sleep(LONGEST_TURN_SECONDS))
        turn.add_done_callback(lambda _: self._places.release())
        try:
            yield
        finally:
            turn.cancel()
