"""A snapshot's container: a safetensors file whose last tensor is a CRC-32 of every byte before it.

The safetensors package wants all tensors in memory at once; here they pass through a piece at a time.
This module needs no torch.
"""

import io
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from longwatch.engine._base.errors import InputError

FORMAT = "longwatch-snapshot"
VERSION = 1
PARTIAL_SUFFIX = ".partial"
CHECKSUM_BYTES = 4
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
BLOCK_BYTES = 2**20


class SnapshotError(InputError):
    """This engine can never open the snapshot. The message completes "the snapshot ..."."""


class Entry(NamedTuple):
    name: str
    dtype: str  # as safetensors spells it
    shape: tuple[int, ...]
    num_bytes: int


def encode(description: dict[str, Any], entries: list[Entry], pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The file, bit by bit. `pieces` are the entries' bytes, in order."""
    metadata = {"format": FORMAT, "version": str(VERSION), "stream": json.dumps(description, allow_nan=False)}
    table: dict[str, object] = {"__metadata__": metadata}
    offset = 0
    for name, dtype, shape, size in (*entries, Entry("checksum", "U8", (CHECKSUM_BYTES,), CHECKSUM_BYTES)):
        table[name] = {"dtype": dtype, "shape": shape, "data_offsets": (offset, offset + size)}
        offset += size
    text = json.dumps(table).encode()
    text += b" " * (-len(text) % 8)
    yield (header := len(text).to_bytes(8, "little") + text)
    checksum = zlib.crc32(header)
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
        yield piece
    yield checksum.to_bytes(CHECKSUM_BYTES, "little")


class SnapshotFile:
    """Checks the whole file on construction."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        try:
            self._table = _read_table(file)
            metadata = self._table.pop("__metadata__")
            is_ours, version, stream = metadata["format"] == FORMAT, metadata["version"], metadata["stream"]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            is_ours = False
        if not is_ours:
            raise SnapshotError("is damaged, or is no snapshot: its header can't be read")
        if version != str(VERSION):
            raise SnapshotError(f"has version {str(version)[:20]!r}, and this Longwatch reads {VERSION}")
        self._data_start = file.tell()
        _verify(file)
        self.description: dict[str, Any] = json.loads(stream)

    def __contains__(self, name: str) -> bool:
        return name in self._table

    def entry(self, name: str) -> Entry:
        row = self._table[name]
        start, stop = row["data_offsets"]
        return Entry(name, row["dtype"], tuple(row["shape"]), stop - start)

    def read(self, name: str, part: int = 0, num_parts: int = 1) -> bytes:
        """A tensor's bytes, or one of their equal parts."""
        size = self.entry(name).num_bytes // num_parts
        self._file.seek(self._data_start + self._table[name]["data_offsets"][0] + part * size)
        return self._file.read(size)


def _read_table(file: BinaryIO) -> Any:
    size = int.from_bytes(file.read(8), "little")
    return json.loads(file.read(size if size <= MAX_HEADER_BYTES else 0))


def _verify(file: BinaryIO) -> None:
    remaining, checksum = file.seek(-CHECKSUM_BYTES, io.SEEK_END), 0
    expected = int.from_bytes(file.read(), "little")
    file.seek(0)
    while block := file.read(min(BLOCK_BYTES, remaining)):
        remaining, checksum = remaining - len(block), zlib.crc32(block, checksum)
    if checksum != expected:
        raise SnapshotError("is damaged: its checksum doesn't match")


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    """Whatever happens, `path` holds the old content or all of the new. Only its owner can read it."""
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make a renaming or a removal outlast a power cut."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
