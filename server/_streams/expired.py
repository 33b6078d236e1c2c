"""The bound on saved streams that are not open. Each browser names its own stream, so they add up."""

import asyncio
import json
import logging
from collections.abc import Iterable
from pathlib import Path

from longwatch.server._streams.hub import Hub
from longwatch.server._streams.state_dir import MAY_BE_DELETED, StateDir

MAX_HEADER_BYTES = 100_000_000

logger = logging.getLogger(__name__)


async def delete_oldest_expired(hub: Hub, folder: StateDir) -> None:
    for name in await asyncio.to_thread(_over_the_bound, folder, hub.expired_names):
        if name in hub.expired_names:  # it may have come back meanwhile
            await hub.delete(name)
            logger.warning(
                "expired stream %s is deleted, to stay within --expired-gb %g", name, folder.expired_gb
            )


def _over_the_bound(folder: StateDir, names: Iterable[str]) -> list[str]:
    usage = {name: folder.usage(name) for name in names}
    room = folder.expired_gb * 1e9
    if sum(each.num_bytes for each in usage.values()) <= room:
        return []
    over = []
    for name in sorted(usage, key=lambda name: -usage[name].saved_at):
        if _may_be_deleted(folder.path(name)) and (room := room - usage[name].num_bytes) < 0:
            over.append(name)
    return over[::-1]


def _may_be_deleted(snapshot: Path) -> bool:
    """Not one from Python, nor from a release that promised to keep it. Only the header is read."""
    try:
        with snapshot.open("rb") as file:
            header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), MAX_HEADER_BYTES)))
        return json.loads(header["__metadata__"]["stream"])["note"][MAY_BE_DELETED] is True
    except (OSError, ValueError, LookupError, TypeError):
        return False
