"""A stream's frames while the engine is busy with others. HTTP can't put these events in order."""

import asyncio
import dataclasses

import pytest

from longwatch.engine import ClosedError
from longwatch.engine._base import JournalStats
from longwatch.server._backends import Question
from longwatch.server._base import limits
from longwatch.server._sources import Picture
from longwatch.server._sources.inbox import AGEING_SECONDS, MAX_SKIPPED_FRAMES
from longwatch.server._streams import Hub
from support.clips import frame_number, numbered_frame
from support.serving import ScriptedBackend


class Camera:
    kind = "camera"

    def feed(self, inbox):
        self.inbox = inbox

    def show(self, number):
        self.inbox.offer(self, Picture.of(numbered_frame(number)))

    async def stop(self):
        self.inbox.detach(self)


async def started(coroutine):
    task = asyncio.create_task(coroutine)
    for _ in range(20):  # as far as it gets without a thread or a timer
        await asyncio.sleep(0)
    return task


async def post(stream, number):
    return await started(stream.post(Picture.of(numbered_frame(number))))


async def camera_of(stream):
    await stream.inbox.attach(camera := Camera())
    return camera


async def numbers_in(backend, count):
    while len(backend.frames_of("door")) < count:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    return [frame_number(rgb) for rgb, _ in backend.frames_of("door")]


def while_the_engine_is_busy(scenario):
    """The door holds frame 0. A camera's first frame is due, and no other for a long time."""

    async def main():
        hub = Hub(backend := ScriptedBackend(fps=0.001), max_streams=2, idle_seconds=600, state_dir=None)
        await hub.take_model(await backend.start())
        assert await (await post(hub.open("door"), 0))
        backend.may_fetch.clear()
        await scenario(hub, backend, hub.find("door"))
        await hub.close()

    asyncio.run(asyncio.wait_for(main(), 20))


def test_a_posted_frame_can_be_replaced_until_its_job_starts():
    async def scenario(hub, backend, door):
        posts = [await post(door, number) for number in (1, 2)]
        backend.may_fetch.set()
        assert await asyncio.gather(*posts) == [False, True]
        assert await numbers_in(backend, 2) == [0, 2]

    while_the_engine_is_busy(scenario)


def test_the_journal_gets_the_frames_that_were_replaced_thinned_to_a_bound():
    async def scenario(hub, backend, door):
        stream = await door.open()
        stream.status = dataclasses.replace(stream.status, journal=JournalStats(is_on=True))
        posts = [await post(door, number) for number in range(1, 101)]
        backend.may_fetch.set()
        await asyncio.gather(*posts)
        numbers = [frame_number(frame.rgb) for frame in backend.skipped]
        assert (len(numbers), numbers[0], numbers[-1]) == (MAX_SKIPPED_FRAMES, 1, 99)
        assert numbers == sorted(numbers)

    while_the_engine_is_busy(scenario)


def test_the_engine_gets_a_cameras_newest_frame_and_those_between_are_not_drops():
    async def scenario(hub, backend, door):
        camera = await camera_of(door)
        for number in (1, 2, 3):
            camera.show(number)
            await asyncio.sleep(0.01)
        backend.may_fetch.set()
        assert await numbers_in(backend, 2) == [0, 3]
        assert door.status()["frames_dropped"] == 0

    while_the_engine_is_busy(scenario)


@pytest.mark.parametrize(("is_due", "kept"), [(True, 3), (False, 2)])
def test_a_post_beside_a_camera_is_told_what_became_of_its_own_frame(is_due, kept):
    async def scenario(hub, backend, door):
        camera = await camera_of(door)
        if not is_due:
            camera.show(1)
        posted = await post(door, 2)
        camera.show(3)
        backend.may_fetch.set()
        assert await numbers_in(backend, 2) == [0, kept]
        assert await posted is (kept == 2)

    while_the_engine_is_busy(scenario)


def test_a_cameras_frame_is_ageing_only_while_no_newer_one_comes():
    async def scenario(hub, backend, door):
        camera = await camera_of(door)
        camera.show(1)
        door.inbox.frames_on_their_way()[0].arrived_at -= AGEING_SECONDS + 1
        assert door.inbox.is_ageing()
        camera.show(2)
        assert not door.inbox.is_ageing()

    while_the_engine_is_busy(scenario)


def test_only_sampled_frames_count_as_too_large(monkeypatch):
    async def scenario(hub, backend, door):
        monkeypatch.setattr(limits, "MAX_PIXELS", 100)
        camera = await camera_of(door)
        for number in range(30):
            camera.show(number)
        assert door.status()["frames_dropped"] == 1 and "over the limit" in door.status()["problem"]
        assert b'frames_dropped_total{reason="too_large"} 1.0' in hub.metrics.render(await hub.readings())

    while_the_engine_is_busy(scenario)


def test_a_question_waits_for_the_frame_that_replaces_a_first_one():
    async def answer(hub):
        return [part async for part in hub.ask("door", Question("What is there?"))][-1]

    async def scenario(hub, backend, door):
        await door.forget()
        await post(door, 1)
        asking = await started(answer(hub))
        await post(door, 2)
        backend.may_fetch.set()
        assert (await asking).seen_until == backend.frames_of("door")[-1][1]

    while_the_engine_is_busy(scenario)


def test_a_frame_that_follows_forgetting_does_not_slip_into_the_job_before_it():
    async def scenario(hub, backend, door):
        earlier = await post(door, 1)
        forgetting = await started(door.forget())
        later = await post(door, 2)
        backend.may_fetch.set()
        assert await asyncio.gather(earlier, forgetting, later) == [False, None, True]
        assert await numbers_in(backend, 2) == [0, 2]
        assert len(await door.read(lambda stream: stream.timeline(), [])) == 1

    while_the_engine_is_busy(scenario)


def test_a_stream_that_is_deleted_while_it_waits_tells_its_sender():
    async def scenario(hub, backend, door):
        posted = await post(door, 1)
        await hub.delete("door")
        with pytest.raises(ClosedError):
            await posted
        assert door.status()["frames_dropped"] == 0 and backend.closed == ["door/0"]

    while_the_engine_is_busy(scenario)
