"""A folder of values under their keys, bounded in bytes."""

import contextlib
import hashlib
import logging
import math
import os
from pathlib import Path

from longwatch.engine import InputError
from longwatch.replay._datasets import refusing_to

logger = logging.getLogger(__name__)

DEFAULT_GIGABYTES = 10.0
SUFFIX = ".features-1"  # with the format's version: a SHA-256 of key and value, then the value
BLOCK_BYTES = 4096  # what the smallest file takes of a disk


class FeatureStore:
    """When full, it drops what has not been used since it was opened, and then takes no more.

    Runs read the videos in one order, so dropping the least recently used would leave each run nothing.
    """

    def __init__(self, folder: Path, gigabytes: float = DEFAULT_GIGABYTES) -> None:
        if not 0 < gigabytes < math.inf:
            raise InputError(f"--cache-gb must be 0 or a number above it, not {gigabytes:g}")
        self._folder, self._is_full = folder, False
        with refusing_to(f"use {folder} as the cache"):
            folder.mkdir(parents=True, exist_ok=True)
            found = {path: path.stat() for path in folder.glob(f"*{SUFFIX}")}
            newest_first = sorted(found, key=lambda path: -found[path].st_mtime)
            self._unused = {path: _on_disk(found[path].st_size) for path in newest_first}
            self._room = gigabytes * 1e9 - sum(self._unused.values())
            self._make_room(0)

    def get(self, key: bytes) -> bytes | None:
        """A file that is torn or damaged counts as absent."""
        path = self._path(key)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, value = stored[:32], stored[32:]
        if checksum != hashlib.sha256(key + value).digest():
            return None
        self._unused.pop(path, None)
        with contextlib.suppress(OSError):
            os.utime(path)
        return value

    def put(self, key: bytes, value: bytes) -> None:
        if self._is_full or self.get(key) is not None:
            return
        path, stored = self._path(key), hashlib.sha256(key + value).digest() + value
        try:
            if self._make_room(_on_disk(len(stored))):
                self._room += self._unused.pop(path, 0) - _on_disk(len(stored))
                path.write_bytes(stored)
                return
            cause = "it has reached its bound"
        except OSError as error:
            cause = str(error.strerror)
        self._is_full = True
        logger.warning("the cache in %s takes no more (%s): each run encodes the rest", self._folder, cause)

    def _make_room(self, num_bytes: int) -> bool:
        while self._room < num_bytes and self._unused:
            path, size = self._unused.popitem()
            path.unlink(missing_ok=True)
            self._room += size
        return self._room >= num_bytes

    def _path(self, key: bytes) -> Path:
        return self._folder / f"{key.hex()}{SUFFIX}"


def _on_disk(num_bytes: int) -> int:
    return math.ceil(num_bytes / BLOCK_BYTES) * BLOCK_BYTES
