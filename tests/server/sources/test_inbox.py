"""Streams that wait for one busy engine."""

import asyncio

import pytest

from longwatch.engine import ClosedError
from longwatch.server._backends import frame_turns as _frame_turns
from longwatch.server._backends.base import Question
from longwatch.server._sources.pictures import decode_image
from longwatch.server._streams.hub import Hub
from support.clips import frame_number, numbered_frame
from support.serving import ScriptedBackend, encoded


class Backend(ScriptedBackend):
    def __init__(self):
        super().__init__()
        self.may_forget = asyncio.Event()
        self.may_forget.set()

    async def forget(self, handle):
        await self.may_forget.wait()
        return await super().forget(handle)


async def started(coroutine):
    task = asyncio.create_task(coroutine)
    for _ in range(20):  # as far as it gets without a thread or a timer
        await asyncio.sleep(0)
    return task


async def post(hub, name, number=0):
    return await started(hub.open(name).post(decode_image(encoded(numbered_frame(number)))))


async def until_ingesting(backend, count):
    while backend.num_ingesting < count:  # noqa: ASYNC110
        await asyncio.sleep(0.01)


@pytest.fixture
def while_the_yard_has_the_turn(monkeypatch):
    def run(scenario, longest_turn=600):
        async def main():
            hub = Hub(backend := Backend(), max_streams=3, idle_seconds=600, state_dir=None)
            await hub.take_model(await backend.start())
            for name in ("door", "gate", "yard"):
                await (await post(hub, name))
            backend.may_ingest.clear()
            held = await post(hub, "yard")
            await until_ingesting(backend, 1)
            await scenario(hub, backend)
            assert await held
            await hub.close()

        monkeypatch.setattr(_frame_turns, "LONGEST_TURN_SECONDS", longest_turn)
        asyncio.run(asyncio.wait_for(main(), 20))

    return run


def test_a_stream_that_waits_can_still_swap_its_frame(while_the_yard_has_the_turn):
    async def scenario(hub, backend):
        posts = [await post(hub, "door", number) for number in (1, 2)]
        backend.may_ingest.set()
        assert await asyncio.gather(*posts) == [False, True]
        assert [frame_number(rgb) for rgb, _ in backend.frames_of("door")] == [0, 2]

    while_the_yard_has_the_turn(scenario)


def test_a_frame_that_is_held_up_loses_its_turn(while_the_yard_has_the_turn):
    async def scenario(hub, backend):
        posted = await post(hub, "door")
        await until_ingesting(backend, 2)
        backend.may_ingest.set()
        assert await posted

    while_the_yard_has_the_turn(scenario, longest_turn=0.2)


def test_a_question_waits_for_the_frame_that_replaces_a_first_one(while_the_yard_has_the_turn):
    async def answer(hub):
        return [part async for part in hub.ask("door", Question("What is there?"))][-1]

    async def scenario(hub, backend):
        await hub.find("door").forget()
        await post(hub, "door", 1)
        asking = await started(answer(hub))
        await post(hub, "door", 2)
        backend.may_ingest.set()
        assert (await asking).seen_until == backend.frames_of("door")[-1][1]

    while_the_yard_has_the_turn(scenario)


@pytest.mark.parametrize("was_waiting", [False, True])
def test_a_stream_that_is_slow_to_forget_holds_up_no_other(while_the_yard_has_the_turn, was_waiting):
    async def scenario(hub, backend):
        if was_waiting:
            await post(hub, "door", 1)
        backend.may_forget.clear()
        forgetting = await started(hub.find("door").forget())
        door, gate = await post(hub, "door", 2), await post(hub, "gate")
        backend.may_ingest.set()
        assert await gate and not door.done()
        backend.may_forget.set()
        await forgetting
        assert await door

    while_the_yard_has_the_turn(scenario)


def test_a_stream_that_is_deleted_while_it_waits_leaves_the_queue(while_the_yard_has_the_turn):
    async def scenario(hub, backend):
        door, gate = await post(hub, "door"), await post(hub, "gate")
        await hub.delete("door")
        with pytest.raises(ClosedError):
            await door
        backend.may_ingest.set()
        assert await gate

    while_the_yard_has_the_turn(scenario)
