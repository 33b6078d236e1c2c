"""The folder of `--state-dir`: each stream's snapshot and chat, past alerts, and one server at a time."""

import asyncio
import contextlib
import datetime
import errno
import math
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from longwatch.engine import InputError
from longwatch.engine._base import PARTIAL_SUFFIX, ChangesFile
from longwatch.server._base import check_stream_name, is_stream_name

SUFFIX, CHAT_SUFFIX = ".snapshot", ".chat"
PASSING_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)  # no fault of the file's
MAY_BE_DELETED = "may_be_deleted"  # in the note of a stream that began under `--expired-gb`


class Usage(NamedTuple):
    num_bytes: int
    saved_at: int  # nanoseconds


def set_aside(path: Path) -> Path:
    """For a file that can't be opened, and that a later release or a repair may yet."""
    return path.rename(f"{path}.set-aside-{datetime.datetime.now(datetime.UTC):%Y%m%dT%H%M%S.%fZ}")


class StateDir:
    """After construction, used from the event loop only."""

    def __init__(self, folder: Path, save_seconds: float, expired_gb: float = math.inf) -> None:
        self.save_seconds = save_seconds
        self.expired_gb = expired_gb
        self.one_save = asyncio.Lock()  # a slow disk makes a save copy its stream, so they take turns
        self._folder = folder = folder.expanduser().absolute()
        self.alerts_folder = folder / "alerts"
        self._lock = FileLock(folder / ".lock", timeout=0, mode=0o600, thread_local=False)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            self._lock.acquire()
            for suffix in (SUFFIX, CHAT_SUFFIX):
                for partial in folder.glob(f"*{suffix}{PARTIAL_SUFFIX}"):
                    partial.unlink()
            names = {path: path.stem.replace("+", "") for path in folder.glob(f"*{SUFFIX}")}
        except Timeout:
            raise InputError(f"--state-dir {folder} is in use by another server") from None
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"--state-dir {folder} can't be used: {cause}") from None
        found = (name for path, name in names.items() if is_stream_name(name) and self.path(name) == path)
        self.found = sorted(found, key=lambda name: -self.usage(name).saved_at)
        self.names = set(self.found)  # of the streams that have a snapshot now

    def path(self, name: str) -> Path:
        check_stream_name(name)
        # Some file systems would take Door and door for one file.
        return self._folder / (re.sub("[A-Z]", r"+\g<0>", name) + SUFFIX)

    def usage(self, name: str) -> Usage:
        """Of a stream's snapshot and its changes. Any thread may call this."""
        num_bytes = saved_at = 0
        for path in (self.path(name), ChangesFile(self.path(name)).path):
            with contextlib.suppress(OSError):
                status = path.lstat()
                num_bytes, saved_at = num_bytes + status.st_size, max(saved_at, status.st_mtime_ns)
        return Usage(num_bytes, saved_at)

    def chat_path(self, name: str) -> Path:
        return self.path(name).with_suffix(CHAT_SUFFIX)

    def has_chat(self, name: str) -> bool:
        return is_stream_name(name) and self.chat_path(name).exists()

    def close(self) -> None:
        self._lock.release()
