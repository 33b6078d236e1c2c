import threading

from longwatch.engine._base import SEGMENT_FRAMES
from longwatch.replay._media import prefetched


def test_decoding_runs_ahead_by_a_bounded_amount():
    made, is_ahead = [], threading.Event()

    def numbers():
        for number in range(1000):
            made.append(number)
            if number == SEGMENT_FRAMES:
                is_ahead.set()
            yield number

    items = prefetched(numbers())
    assert next(items) == 0
    assert is_ahead.wait(30)
    items.close()
    assert made == list(range(SEGMENT_FRAMES + 1))


def test_fewer_wait_once_they_are_larger():
    made = []

    def sizes():
        for size in [1] * 10 + [20] * 100:
            made.append(size)
            yield size

    items = prefetched(sizes(), lambda size: 10 // size)
    assert [next(items) for _ in range(50)] == made[:50]
    items.close()
    assert len(made) <= 51
