"""The actor's own class, in this process and without Ray."""

import asyncio

import pytest

from longwatch.engine import CapacityError
from longwatch.engine._base import EngineConfig, Frame
from longwatch.server._backends import ray_actor
from support.cards import noise


def test_no_frame_is_asked_for_in_the_watches_turn(tiny_model, monkeypatch):
    for name in ("BRIEF_WATCH_SECONDS", "WATCH_SECONDS"):
        monkeypatch.setattr(f"longwatch.engine._ingest.intake.{name}", 0)

    async def run():
        actor = ray_actor.EngineActor(EngineConfig(model=str(tiny_model), budget=200, journal_mb=0), 1)
        await actor.start()
        try:
            await actor.take_stream(0, None, {})
            await actor.call(0, lambda stream: stream.add_watch("a dog"))
            for time, is_wanted in enumerate([True, False, True]):
                assert await actor.begin_frame(0) is is_wanted
                alerts, status = await actor.end_frame(0, [Frame(noise(time), time)] * is_wanted)
                assert alerts == [] and status.watching.is_behind
        finally:
            await actor.close(0)
            await actor.stop()

    asyncio.run(run())


def test_a_lost_handover_costs_one_frame_and_not_the_worker(tiny_model, monkeypatch):
    async def add(actor, number):
        await asyncio.wait_for(actor.begin_frame(number), 30)
        _, status = await actor.end_frame(number, [Frame(noise(0), 0)])
        return status.frames_ingested

    async def run():
        actor = ray_actor.EngineActor(EngineConfig(model=str(tiny_model), budget=200, journal_mb=0), 2)
        await actor.start()
        try:
            for number in (0, 1):
                await actor.take_stream(number, None, {})
            with monkeypatch.context() as patch:
                patch.setattr(ray_actor, "HANDOVER_SECONDS", 0.1)
                await actor.begin_frame(0)
                await asyncio.wait_for(actor.forget(1), 30)  # which needs the model's thread
            with pytest.raises(CapacityError, match="did not reach"):
                await actor.end_frame(0, [Frame(noise(0), 0)])
            assert [await add(actor, number) for number in (0, 1)] == [1, 1]
        finally:
            await actor.close(0)
            await actor.stop()

    asyncio.run(run())
