"""Work that is worth doing only while its client waits."""

import asyncio
from collections.abc import Coroutine

from fastapi import Request
from starlette.requests import ClientDisconnect

from longwatch.engine._base import Result


async def unless_left(work: Coroutine[object, object, Result], request: Request) -> Result:
    async def departure() -> None:
        await request.body()
        await request.receive()  # after the body, the only message to come is the disconnection

    working, leaving = asyncio.create_task(work), asyncio.create_task(departure())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            leaving.result()  # such as a body that is too large
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
