"""The folder of `--state-dir`: each stream's snapshot and chat, past alerts, and one server at a time."""

import asyncio
import datetime
import errno
import re
import tempfile
from pathlib import Path

from filelock import FileLock, Timeout

from longwatch.engine import InputError
from longwatch.engine._base import PARTIAL_SUFFIX
from longwatch.server._base import check_stream_name, is_stream_name

SUFFIX, CHAT_SUFFIX = ".snapshot", ".chat"
PASSING_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)  # no fault of the file's


def set_aside(path: Path) -> Path:
    """For a file that can't be opened, and that a later release or a repair may yet."""
    return path.rename(f"{path}.set-aside-{datetime.datetime.now(datetime.UTC):%Y%m%dT%H%M%S.%fZ}")


class StateDir:
    """After construction, used from the event loop only."""

    def __init__(self, folder: Path, save_seconds: float) -> None:
        self.save_seconds = save_seconds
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
            oldest_first = sorted(folder.glob(f"*{SUFFIX}"), key=lambda path: path.lstat().st_mtime_ns)
        except Timeout:
            raise InputError(f"--state-dir {folder} is in use by another server") from None
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"--state-dir {folder} can't be used: {cause}") from None
        names = {path: path.stem.replace("+", "") for path in reversed(oldest_first)}
        self.found = [
            name for path, name in names.items() if is_stream_name(name) and self.path(name) == path
        ]
        self.names = set(self.found)  # of the streams that have a snapshot now

    def path(self, name: str) -> Path:
        check_stream_name(name)
        # Some file systems would take Door and door for one file.
        return self._folder / (re.sub("[A-Z]", r"+\g<0>", name) + SUFFIX)

    def chat_path(self, name: str) -> Path:
        return self.path(name).with_suffix(CHAT_SUFFIX)

    def has_chat(self, name: str) -> bool:
        return is_stream_name(name) and self.chat_path(name).exists()

    def close(self) -> None:
        self._lock.release()
