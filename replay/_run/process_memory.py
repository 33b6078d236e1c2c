"""Readings of a process's memory."""

import contextlib
import threading
from collections.abc import Callable, Iterator

import psutil

SAMPLE_SECONDS = 0.05


def own_bytes(process: psutil.Process) -> int:
    """Resident, without mapped files: Linux drops their pages at will, which would hide a leak."""
    memory = process.memory_info()
    own: int = memory.rss - getattr(memory, "shared", 0)
    return own


@contextlib.contextmanager
def watching_peak() -> Iterator[Callable[[], int]]:
    """Gives a function for the most resident bytes so far.

    The system's own peak would include loading the model, and every earlier run of a sweep.
    """
    process, has_ended, peak = psutil.Process(), threading.Event(), 0

    def sample() -> None:
        nonlocal peak
        while not has_ended.wait(SAMPLE_SECONDS):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=sample, name="peak memory", daemon=True).start()
    try:
        yield lambda: max(peak, process.memory_info().rss)
    finally:
        has_ended.set()
