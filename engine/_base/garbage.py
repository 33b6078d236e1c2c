"""Keeping the garbage collector out of the way at start-up."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

NEVER = 2**30


@contextmanager
def without_full_collections() -> Iterator[None]:
    """Large libraries make a million objects that last, and each full collection walks them all."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, NEVER)
    try:
        yield
    finally:
        if old != NEVER:  # otherwise whoever set that undoes it, perhaps on another thread
            gc.set_threshold(young, middle, old)
