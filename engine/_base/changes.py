"""What has changed in a stream since its snapshot: a SQLite file beside it, which each save amends.

It has a row for every entry of the stream's state, and holds the data of those that the snapshot lacks.
So it never outgrows one state, and SQLite sees to it that a crash leaves a save whole or absent.
"""

import contextlib
import errno
import io
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from longwatch.engine._base.errors import SnapshotError
from longwatch.engine._base.files import sync_folder

VERSION = 1
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

Digests = dict[str, int]  # each entry's CRC-32, by name


class Changes(NamedTuple):
    digests: Digests  # of the whole state
    data: dict[str, bytes]  # of the entries that differ from an earlier state


class ChangesFile:
    """One that was written for another snapshot, as a crash can leave it, counts as absent."""

    def __init__(self, snapshot: Path) -> None:
        self._snapshot = snapshot
        self.path = snapshot.with_name(f"{snapshot.name}.changes")

    def digests(self) -> Digests | None:
        with self._snapshot.open("rb") as snapshot, self._reading(snapshot) as database:
            return dict(database.execute("SELECT name, digest FROM entries")) if database else None

    def read(self, snapshot: BinaryIO) -> Changes | None:
        """All since `snapshot`, which is open, so that a save can't replace it meanwhile."""
        with self._reading(snapshot) as database:
            if database is None:
                return None
            changes = Changes({}, {})
            for name, digest, packed in database.execute("SELECT name, digest, data FROM entries"):
                changes.digests[name] = digest
                if packed is not None:
                    changes.data[name] = zlib.decompress(packed)
                    if zlib.crc32(changes.data[name]) != digest:
                        raise zlib.error("a checksum doesn't match")
            return changes

    def write(self, changes: Changes) -> None:
        """They are since what `digests` gave, or if that was None since the snapshot."""
        if is_new := (known := self.digests()) is None:
            self.erase()
            self.path.touch(0o600)
        with self._snapshot.open("rb") as snapshot, self._transaction() as database:
            if is_new:
                database.execute(f"PRAGMA user_version = {VERSION}")
                database.execute("CREATE TABLE snapshot AS SELECT ? AS identity", [_identity(snapshot)])
                database.execute("CREATE TABLE entries (name TEXT PRIMARY KEY, digest INTEGER, data BLOB)")
            for name, digest in changes.digests.items():
                if is_new or name in changes.data:
                    packed = zlib.compress(changes.data[name], 1) if name in changes.data else None
                    database.execute("REPLACE INTO entries VALUES (?, ?, ?)", [name, digest, packed])
            # Last, since a page that is freed and filled in one transaction is written twice.
            gone = ([name] for name in known or () if name not in changes.digests)
            database.executemany("DELETE FROM entries WHERE name = ?", gone)

    def erase(self) -> None:
        if self.path.exists():
            self.path.with_name(f"{self.path.name}-journal").unlink(missing_ok=True)
            self.path.unlink()
            sync_folder(self.path.parent)

    @contextlib.contextmanager
    def _reading(self, snapshot: BinaryIO) -> Iterator[sqlite3.Connection | None]:
        if not self.path.exists():
            yield None
            return
        with self._transaction() as database:
            [version] = database.execute("PRAGMA user_version").fetchone()  # 0 until its first save ends
            if version > VERSION:
                raise SnapshotError(
                    f"the snapshot has changes of version {version}, and this Longwatch reads up to {VERSION}"
                )
            written_for = database.execute("SELECT identity FROM snapshot").fetchone() if version else None
            yield database if written_for == (_identity(snapshot),) else None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            address = f"{self.path.absolute().as_uri()}?mode=rw"  # which never makes a file
            with contextlib.closing(sqlite3.connect(address, uri=True)) as database, database:
                database.execute("PRAGMA secure_delete = OFF")  # some builds write zeros over what is freed
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("BEGIN")
                yield database
        except (sqlite3.Error, zlib.error) as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in DAMAGE_CODES:
                raise SnapshotError(
                    f"the snapshot has damaged changes in {self.path.name}: {error}"
                ) from None
            raise OSError(errno.EAGAIN, str(error), str(self.path)) from None


def _identity(snapshot: BinaryIO) -> str:
    """Its size and the checksum that ends it."""
    size = snapshot.seek(0, io.SEEK_END)
    snapshot.seek(max(0, size - 4))
    checksum = snapshot.read()
    snapshot.seek(0)
    return f"{size}-{checksum.hex()}"
