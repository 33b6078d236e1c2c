"""The worker copies a stream a little ahead of whoever writes it. Questions go on; its frames wait."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from longwatch.engine._base import Steps
from longwatch.engine._snapshots.file import StateDict, encode

AHEAD_BYTES = 32 * 2**20
PATIENCE_SECONDS = 2.0  # then the rest is copied at once: a slow disk costs memory for a while, not frames


class Saving:
    def __init__(self, wake_worker: Callable[[], None]) -> None:
        self._wake_worker = wake_worker
        self._ready: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._copied_bytes = self._taken_bytes = 0

    def copy(self, state_dict: Callable[[], StateDict]) -> Steps[None]:
        """The worker's side. It is one of the stream's ingest jobs, so no memory changes until it ends."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        # A write that hangs takes no piece, and an idle worker would never see that the time is up.
        alarm = threading.Timer(PATIENCE_SECONDS, self._wake_worker)
        alarm.daemon = True
        alarm.start()
        try:
            for piece in encode(state_dict()):
                self._ready.put(piece)
                self._copied_bytes += len(piece)
                yield lambda: self._is_wanted() or time.monotonic() > deadline
        finally:
            alarm.cancel()

    def take(self, copied: Future[None]) -> Iterator[bytes]:
        """The writer's side. `copied` is the end of `copy`."""
        copied.add_done_callback(lambda _: self._ready.put(None))
        while (piece := self._ready.get()) is not None:
            self._taken_bytes += len(piece)
            self._wake_worker()
            yield piece
        copied.result()

    def _is_wanted(self) -> bool:
        return self._copied_bytes - self._taken_bytes < AHEAD_BYTES
