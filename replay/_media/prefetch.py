"""Decoding on a thread of its own, a bounded number of frames ahead of the model."""

import contextlib
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from longwatch.engine._base import SEGMENT_FRAMES

Item = TypeVar("Item")


def prefetched(
    items: Generator[Item, None, None], depth: Callable[[Item], int] = lambda _: SEGMENT_FRAMES
) -> Generator[Item, None, None]:
    """The same items, none of which may be None, and the same error at the same place. Closes `items`.

    `depth` says how many more like the one being handed out may wait.
    """
    with contextlib.closing(items):
        pool = ThreadPoolExecutor(max_workers=1, thread_name_prefix="longwatch-decode")
        try:
            ahead = deque([pool.submit(next, items, None)])
            while (item := ahead.popleft().result()) is not None:
                while len(ahead) < max(1, depth(item)):
                    ahead.append(pool.submit(next, items, None))
                yield item
        finally:
            pool.shutdown(cancel_futures=True)
