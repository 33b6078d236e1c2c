"""Calls that reach an engine after its server has stopped, as a slow reader's do."""

import asyncio

import pytest

from longwatch.engine import ClosedError
from longwatch.engine._base import EngineConfig
from longwatch.server._backends import Question
from longwatch.server._backends.local import LocalBackend
from longwatch.server._base import StoppingError, WorkerLostError
from longwatch.server._sources import decode_image
from longwatch.server._streams import Hub
from support.serving import ScriptedBackend, encoded


async def hub_with_a_frame(backend):
    hub = Hub(backend, max_streams=1, idle_seconds=60, state_dir=None)
    await hub.take_model(await backend.start())
    await hub.open("door").post(decode_image(encoded()))
    return hub, await hub.find("door").open()


def test_every_call_after_the_stop_is_refused_as_closed(tiny_model, tmp_path):
    async def run():
        backend = LocalBackend(EngineConfig(model=str(tiny_model), budget=1024, journal_mb=0), max_streams=1)
        hub, stream = await hub_with_a_frame(backend)
        await anext(parts := hub.ask("door", Question("What is it?", max_tokens=100_000)))
        await hub.close()
        with pytest.raises(StoppingError):
            [part async for part in parts]
        for call in (
            stream.call(lambda each: each.timeline()),
            stream.save(tmp_path / "door.snapshot", {}),
            anext(stream.ask(Question("Now?"))),
            backend.open_stream("gate", None),
            backend.stats(),
        ):
            with pytest.raises(ClosedError):
                await call

    asyncio.run(run())


def test_a_worker_that_the_stop_has_ended_is_not_reported_as_dead():
    async def ask(_question):
        yield ""
        raise WorkerLostError("it died")

    async def run():
        hub, stream = await hub_with_a_frame(ScriptedBackend())
        stream.ask = ask
        await anext(parts := hub.ask("door", Question("What is it?")))
        await hub.close()
        with pytest.raises(StoppingError):
            await anext(parts)

    asyncio.run(run())
