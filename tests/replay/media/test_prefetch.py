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
