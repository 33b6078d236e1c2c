"""Ways to wait for something that may never come."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future

from longwatch.engine._base import Result


async def is_set_within(event: asyncio.Event, seconds: float | None) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def on_own_thread(function: Callable[[], Result]) -> Result:
    """Where `to_thread` would take a thread that frames need, and hold up the process's exit."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="delivery", daemon=True).start()
    return await asyncio.wrap_future(future)
