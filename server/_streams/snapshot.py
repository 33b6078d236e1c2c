"""One stream's snapshot in the state folder: when it is due, and what to do when the disk fails."""

import errno
import logging
import time

from longwatch.engine import LongwatchError
from longwatch.engine._base import SnapshotError
from longwatch.server._backends.base import Backend, Resumed
from longwatch.server._base.refusals import RefusalError
from longwatch.server._metrics import Metrics
from longwatch.server._streams.state_dir import StateDir

SOON_SECONDS = 1  # so that a burst of changes to the watches makes one save
RETRY_SECONDS = 60
PASSING_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)  # no fault of the file's

logger = logging.getLogger(__name__)


class SavedCopy:
    """Its `StreamMemory` runs one of the coroutines at a time."""

    def __init__(self, name: str, folder: StateDir, backend: Backend, metrics: Metrics) -> None:
        self.is_behind = False
        self._name = name
        self._folder = folder
        self._backend = backend
        self._metrics = metrics
        self._due_at = time.monotonic() + folder.save_seconds
        self._failure: str | None = None  # why the last save failed

    @property
    def exists(self) -> bool:
        return self._name in self._folder.names

    @property
    def is_due(self) -> bool:
        return self.is_behind and time.monotonic() >= self._due_at

    def hurry(self) -> None:
        if self._failure is None:
            self._due_at = min(self._due_at, time.monotonic() + SOON_SECONDS)

    async def save(self, handle: str, note: dict[str, float], has_frames: bool) -> bool:
        """False if it failed, which leaves the last snapshot as it was. An empty stream has none."""
        self.is_behind = False  # first, so that a change from here on counts
        self._due_at = time.monotonic() + self._folder.save_seconds
        try:
            if has_frames or await self._backend.watches(handle):
                async with self._folder.one_save:
                    self._folder.names.add(self._name)  # a save can fail after its file is in place
                    await self._backend.save_stream(handle, self._folder.path(self._name), note)
                self._metrics.snapshots.labels("saved").inc()
            elif self.exists:
                await self._folder.erase(self._name)
        except Exception as error:
            self.is_behind = True
            self._due_at = time.monotonic() + min(self._folder.save_seconds, RETRY_SECONDS)
            self._report(error)
            return False
        if self._failure is not None:
            logger.info("stream %s is saved again", self._name)
        self._failure = None
        return True

    def _report(self, error: Exception) -> None:
        self._metrics.snapshots.labels("failed").inc()
        if (cause := _cause(error)) != self._failure:
            details = None if isinstance(error, OSError | LongwatchError) else error
            logger.error("stream %s can't be saved: %s", self._name, cause, exc_info=details)
        self._failure = cause

    async def restore(self) -> Resumed | None:
        """None if there is no snapshot, or none that this model can open."""
        if not self.exists:
            return None
        try:
            resumed = await self._backend.restore_stream(self._name, self._folder.path(self._name))
        except FileNotFoundError:
            self._folder.names.discard(self._name)
            return None
        except (SnapshotError, OSError) as error:
            await self._set_aside(error)
            return None
        self.is_behind = False
        self._metrics.snapshots.labels("restored").inc()
        logger.info("stream %s is restored, with %d tokens", self._name, resumed.status.memory_tokens)
        if kept := ", ".join(f"{name} {value}" for name, value in resumed.kept_options.items()):
            logger.warning("stream %s keeps its own %s until it is deleted", self._name, kept)
        return resumed

    async def _set_aside(self, error: Exception) -> None:
        """If that can't be done the stream is refused, since a fresh one would be saved over the file."""
        fault = (
            f"can't be read ({error.strerror})"
            if isinstance(error, OSError)
            else str(error).removeprefix("the snapshot ")
        )
        refusal = RefusalError(503, "storage", f"The snapshot of stream '{self._name}' {fault}.")
        if isinstance(error, OSError) and error.errno in PASSING_ERRORS:
            raise refusal
        try:
            aside = await self._folder.set_aside(self._name)
        except OSError:
            raise refusal from None
        self._metrics.snapshots.labels("set_aside").inc()
        logger.error("the snapshot of stream %s %s. It is set aside as %s", self._name, fault, aside)

    async def erase(self) -> None:
        try:
            if self.exists:
                await self._folder.erase(self._name)
        except OSError as error:
            message = f"The snapshot of stream '{self._name}' can't be erased: {error.strerror}."
            raise RefusalError(503, "storage", message) from None


def _cause(error: Exception) -> str:
    return (isinstance(error, OSError) and error.strerror) or str(error) or type(error).__name__
