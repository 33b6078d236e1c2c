"""What the server does by the clock."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from longwatch.engine import LongwatchError
from longwatch.server._base.log_limit import LogLimit
from longwatch.server._sources.inbox import LiveStream
from longwatch.server._streams.hub import Hub

TICK_SECONDS = 0.5
RETRY_SECONDS = 2

logger = logging.getLogger(__name__)
logger.addFilter(LogLimit())  # a chore that fails is tried again for ever


async def keep_house(hub: Hub) -> None:
    """Runs until cancelled. Each chore has a loop of its own, since any can take seconds."""
    chores = (hub.expire_if_idle, _save_if_due, _resume_if_lost)
    await asyncio.gather(_measure_lag(hub), *(_for_each_stream(hub, chore) for chore in chores))


async def _measure_lag(hub: Hub) -> None:
    while True:
        due_at = time.monotonic() + TICK_SECONDS
        await asyncio.sleep(TICK_SECONDS)
        hub.metrics.event_loop_lag.observe(max(0, time.monotonic() - due_at))


async def _for_each_stream(hub: Hub, chore: Callable[[LiveStream], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(TICK_SECONDS)
        for stream in list(hub.streams.values()):
            try:
                await chore(stream)
            except Exception as error:
                if not isinstance(error, LongwatchError):  # such as that no worker can take the stream yet
                    logger.exception("stream %s could not be looked after", stream.name)
                await asyncio.sleep(RETRY_SECONDS)


async def _save_if_due(stream: LiveStream) -> None:
    if stream.memory.is_save_due and not stream.memory.needs_resuming:
        await asyncio.shield(stream.memory.save())  # at shutdown, the last save waits for this one


async def _resume_if_lost(stream: LiveStream) -> None:
    if stream.memory.is_open and stream.memory.needs_resuming:
        await stream.memory.resume()
