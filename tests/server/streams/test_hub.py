"""Orders of events that are too brief to bring about over HTTP."""

import asyncio

import pytest

from longwatch.server._base import RefusalError, StoppingError
from longwatch.server._sources import decode_image
from longwatch.server._streams import Hub, StateDir
from support.serving import ScriptedBackend, encoded


async def restarted_hub(folder):
    """Full, with the one stream that it has restored."""
    (folder / "door.snapshot").touch()
    backend = ScriptedBackend()
    hub = Hub(backend, max_streams=1, idle_seconds=60, state_dir=StateDir(folder, save_seconds=60))
    await hub.take_model(await backend.start())
    return hub


def test_deleting_is_refused_where_the_last_save_would_undo_it(tmp_path):
    async def run():
        hub = await restarted_hub(tmp_path)
        await hub.find("door").post(decode_image(encoded()))
        closing = asyncio.create_task(hub.close())
        await asyncio.sleep(0)
        with pytest.raises(StoppingError):
            await hub.delete("door")
        await closing

    asyncio.run(run())
    assert (tmp_path / "door.snapshot").read_text() == "door/0"


def test_a_restored_stream_keeps_its_place_once_a_request_has_begun_to_use_it(tmp_path):
    async def run():
        hub = await restarted_hub(tmp_path)
        hub.check_can_feed("gate")
        await hub.use("door")  # as forgetting does, whose save must end before the name is free
        with pytest.raises(RefusalError, match="limit"):
            hub.open_for_client("gate")
        await hub.close()

    asyncio.run(run())
