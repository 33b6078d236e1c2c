"""One stream's files in the state folder: when a save is due, and what to do when the disk fails."""

import asyncio
import contextlib
import logging
import time
from pathlib import Path
from typing import Any

from longwatch.engine import InputError, LongwatchError
from longwatch.engine._base import ChangesFile, Digests, SnapshotError, sync_folder
from longwatch.server._backends import EngineStream, ReadSnapshot
from longwatch.server._base import RefusalError
from longwatch.server._metrics import Metrics
from longwatch.server._streams.state_dir import PASSING_ERRORS, StateDir, set_aside

SOON_SECONDS = 1  # so that a burst of changes to the watches makes one save
RETRY_SECONDS = 60

logger = logging.getLogger(__name__)


class Snapshot:
    """Its stream runs one `save` or `erase` at a time."""

    def __init__(self, name: str, folder: StateDir, metrics: Metrics) -> None:
        self.is_behind = False
        self._name = name
        self._path = folder.path(name)
        self._changes = ChangesFile(self._path)
        self._needs_whole = False
        self._folder = folder
        self._metrics = metrics
        self._due_at = time.monotonic() + folder.save_seconds
        self._failure: str | None = None  # why the last save failed

    @property
    def exists(self) -> bool:
        return self._name in self._folder.names

    @property
    def is_due(self) -> bool:
        return self.is_behind and time.monotonic() >= self._due_at

    @property
    def has_changes(self) -> bool:
        return self._changes.path.exists()

    def start_over(self) -> None:
        """The next save leaves nothing of what the files hold now."""
        self.is_behind = self._needs_whole = True

    def fall_behind(self, is_urgent: bool) -> None:
        self.is_behind = True
        if is_urgent and self._failure is None:
            self._due_at = min(self._due_at, time.monotonic() + SOON_SECONDS)

    async def save(self, stream: EngineStream, note: dict[str, Any], is_whole: bool = False) -> bool:
        """False if it failed, which leaves the last save as it was. An empty stream has none."""
        self.is_behind = False  # first, so that a change from here on counts
        self._due_at = time.monotonic() + self._folder.save_seconds
        try:
            if stream.status.seen_until is not None or await stream.call(lambda each: bool(each.watches())):
                async with self._folder.one_save:
                    if is_whole or not await self._save_changes(stream, note):
                        await self._save_whole(stream, note)
                self._metrics.snapshots.labels("saved").inc()
            else:
                await self.erase()
        except Exception as error:
            self.is_behind = True
            self._due_at = time.monotonic() + min(self._folder.save_seconds, RETRY_SECONDS)
            self._report(error)
            return False
        if self._failure is not None:
            logger.info("stream %s is saved again", self._name)
        self._failure = None
        return True

    async def _save_changes(self, stream: EngineStream, note: dict[str, Any]) -> bool:
        """False if that won't do. A whole save replaces files that are damaged, or says why it can't."""
        if self.exists and not self._needs_whole:
            with contextlib.suppress(SnapshotError, OSError):
                known = await asyncio.to_thread(lambda: self._changes.digests() or _digests_of(self._path))
                await stream.annotate(note)
                changes = await stream.call(lambda each: each._changes_since(known))
                if changes and not self._needs_whole:  # the call may have moved the stream, and lost a file
                    await asyncio.to_thread(self._changes.write, changes)
                    return True
        return False

    async def _save_whole(self, stream: EngineStream, note: dict[str, Any]) -> None:
        try:
            await stream.save(self._path, note)
        finally:  # it can fail after its file is in place, or first move the stream and find none
            self._folder.names.add(self._name)
        await asyncio.to_thread(self._changes.erase)
        self._needs_whole = False

    def _report(self, error: Exception) -> None:
        self._metrics.snapshots.labels("failed").inc()
        cause = (isinstance(error, OSError) and error.strerror) or str(error) or type(error).__name__
        if cause != self._failure:
            details = None if isinstance(error, OSError | LongwatchError) else error
            logger.error("stream %s can't be saved: %s", self._name, cause, exc_info=details)
        self._failure = cause

    async def restore(self, read: ReadSnapshot) -> EngineStream | None:
        if not self.exists:
            return None
        try:
            stream = await read(self._path)
        except FileNotFoundError:
            self._folder.names.discard(self._name)
            self._needs_whole = True
            return None
        except (SnapshotError, OSError) as error:
            await self._set_aside(error)
            return await self.restore(read)
        except InputError as error:  # other options would open it, so it stays
            raise self._refusal(str(error).removeprefix("the snapshot ")) from None
        self._metrics.snapshots.labels("restored").inc()
        logger.info("stream %s is restored, with %d tokens", self._name, stream.status.memory_tokens)
        if kept := ", ".join(f"{name} {value}" for name, value in stream.status.kept_options.items()):
            logger.warning("stream %s keeps its own %s until it is deleted", self._name, kept)
        return stream

    async def _set_aside(self, error: Exception) -> None:
        """If that can't be done the stream is refused, since a fresh one would be saved over the file.

        The changes go first, as the snapshot alone may open.
        """
        fault = str(error).removeprefix("the snapshot ")
        if isinstance(error, OSError):
            fault = f"can't be read ({error.strerror})"
        if isinstance(error, OSError) and error.errno in PASSING_ERRORS:
            raise self._refusal(fault)
        path = self._changes.path if self.has_changes else self._path
        try:
            aside = await asyncio.to_thread(set_aside, path)
        except OSError:
            raise self._refusal(fault) from None
        self._needs_whole = True
        if path == self._path:
            self._folder.names.discard(self._name)
        self._metrics.snapshots.labels("set_aside").inc()
        logger.error("the snapshot of stream %s %s. It is set aside as %s", self._name, fault, aside)

    async def erase(self) -> None:
        if not self.exists:
            return
        self._folder.names.discard(self._name)  # at once, so that nothing starts to restore it
        try:
            await asyncio.to_thread(self._changes.erase)
            await asyncio.to_thread(self._path.unlink, missing_ok=True)
            await asyncio.to_thread(sync_folder, self._path.parent)
        except OSError as error:
            self._folder.names.add(self._name)
            raise self._refusal(f"can't be erased: {error.strerror}") from None

    def _refusal(self, fault: str) -> RefusalError:
        return RefusalError(503, "storage", f"The snapshot of stream '{self._name}' {fault}.")


def _digests_of(path: Path) -> Digests:
    from longwatch.engine import _snapshots  # which loads torch

    with path.open("rb") as file:
        return _snapshots.digests_of(_snapshots.Snapshot(file))
