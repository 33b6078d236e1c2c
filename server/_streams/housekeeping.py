"""What the server does by the clock."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

import psutil

from longwatch.server._base import LogLimit
from longwatch.server._streams.expired import delete_oldest_expired
from longwatch.server._streams.hub import Hub
from longwatch.server._streams.stream import Phase, ServedStream

TICK_SECONDS = 0.5
TRIM_SECONDS = 30

logger = logging.getLogger(__name__)
logger.addFilter(LogLimit())  # a chore that fails is tried again for ever


async def keep_house(hub: Hub) -> None:
    """Runs until cancelled. Each chore has a loop of its own, since any can take seconds."""
    chores = (hub.expire_if_idle, _save_if_due, _follow_moves)
    loops = (_measure_lag(hub), _bound_expired(hub), _trim_heap())
    await asyncio.gather(*loops, *(_for_each(hub, chore) for chore in chores))


async def _trim_heap() -> None:
    """glibc keeps freed pages that lie between those in use, so resident memory would creep."""
    while hasattr(psutil, "heap_trim"):
        await asyncio.sleep(TRIM_SECONDS)
        await asyncio.to_thread(psutil.heap_trim)


async def _measure_lag(hub: Hub) -> None:
    while True:
        due_at = time.monotonic() + TICK_SECONDS
        await asyncio.sleep(TICK_SECONDS)
        hub.metrics.event_loop_lag.observe(max(0, time.monotonic() - due_at))


async def _bound_expired(hub: Hub) -> None:
    weighed: set[str] = set()
    while hub.state_dir:
        await asyncio.sleep(TICK_SECONDS)
        if (names := hub.expired_names) != weighed:
            weighed = names
            try:
                await delete_oldest_expired(hub, hub.state_dir)
            except Exception:
                logger.exception("an expired stream could not be deleted")


async def _for_each(hub: Hub, chore: Callable[[ServedStream], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(TICK_SECONDS)
        for stream in list(hub.streams.values()):
            try:
                await asyncio.shield(chore(stream))  # at shutdown, the last save waits for this one
            except Exception:
                logger.exception("stream %s could not be looked after", stream.name)


async def _save_if_due(stream: ServedStream) -> None:
    if stream.snapshot and stream.snapshot.is_due:
        await stream.save()


async def _follow_moves(stream: ServedStream) -> None:
    """A stream that moves to another worker can leave its watches behind."""
    if stream.phase is Phase.OPEN:
        await stream.open()
