"""Deaths at instants that a real cluster can't be made to hit. The workers are stand-ins."""

import asyncio

import pytest

from longwatch.engine import Answer, CapacityError
from longwatch.server._backends import MemoryStatus, Progress, Question
from longwatch.server._base import WorkerLostError
from longwatch.server._metrics import Metrics
from longwatch.server._streams import StateDir
from longwatch.server._streams.snapshot import Snapshot

pytestmark = pytest.mark.slow  # it imports Ray

ANSWER = Answer("Yes", 0.1, None, 0, 1, 1, "stop")


class Worker:
    def __init__(self, parts=(), is_full=False):
        self.name, self.is_lost, self.num_streams, self.frames = "worker", False, 0, []
        self._parts, self._is_full = parts, is_full

    async def send(self, method, number, *arguments):
        if self._is_full:
            raise CapacityError("no room")
        if method in ("take_stream", "annotate"):
            self.note = dict(arguments[-1])
        if method == "export":
            return b"saved"
        if method == "end_frame":
            self.frames += arguments
            return [], MemoryStatus()
        return MemoryStatus(seen_until=7 if method == "take_stream" else None)

    async def follow(self, *_):
        for part in self._parts:
            yield part
        if ANSWER not in self._parts:
            self.is_lost = True
            raise WorkerLostError("it died")


def stream_on(*workers, restore=None):
    RayStream = pytest.importorskip("longwatch.server._backends.ray_stream").RayStream
    return RayStream("door", restore, lambda: [worker for worker in workers if not worker.is_lost])


@pytest.mark.parametrize(("is_saved_since", "seen_until"), [(False, None), (True, 7)])
def test_a_move_does_not_bring_back_what_was_forgotten(tmp_path, is_saved_since, seen_until):
    async def run():
        stream = stream_on(first := Worker(), Worker())
        await stream.forget()
        if is_saved_since:
            await stream.save(tmp_path / "door.snapshot", {})
        first.is_lost = True
        assert await stream.live_worker() is not first and stream.status.seen_until == seen_until

    asyncio.run(run())


def test_a_move_takes_the_note_along():
    async def run():
        stream = stream_on(first := Worker(), second := Worker())
        await stream.annotate({"started_at": 5})
        first.is_lost = True
        await stream.live_worker()
        assert first.note == second.note == {"started_at": 5}

    asyncio.run(run())


def test_an_answer_starts_again_only_before_its_first_word():
    async def parts(given):
        return [
            part async for part in stream_on(Worker(given), Worker(["", "Yes", ANSWER])).ask(Question("?"))
        ]

    assert asyncio.run(parts([""])) == ["", "Yes", ANSWER]
    assert asyncio.run(parts(["", Progress(4)])) == ["", Progress(4), "Yes", ANSWER]
    with pytest.raises(WorkerLostError):
        asyncio.run(parts(["", "Y"]))


def test_a_full_worker_is_passed_over_and_none_waits_for_a_frame_that_failed():
    def fetch():
        raise MemoryError

    full, free = Worker(is_full=True), Worker()
    with pytest.raises(MemoryError):
        asyncio.run(stream_on(full, free).add_newest(fetch))
    assert (full.num_streams, free.num_streams, free.frames) == (0, 1, [[]])


def test_a_first_save_that_finds_its_worker_dead_leaves_a_snapshot_that_deleting_erases(tmp_path):
    async def run():
        snapshot = Snapshot("door", StateDir(tmp_path, save_seconds=60), Metrics())
        stream = stream_on(first := Worker(), Worker(), restore=snapshot.restore)
        await stream.live_worker()
        first.is_lost = True
        assert await snapshot.save(stream, {}) and (tmp_path / "door.snapshot").exists()
        await snapshot.erase()

    asyncio.run(run())
    assert not (tmp_path / "door.snapshot").exists()
