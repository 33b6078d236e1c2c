"""Alerts on disk: a file for each, and an empty one for each delivery that is owed. Every method blocks.

Files are only ever made and removed, so erasing is complete and needs no room, even on a full disk.
"""

import contextlib
import json
import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path

from longwatch.engine._base import sync_folder
from longwatch.server._alerts.record import Record

VERSION = 1
FILE_NAME = re.compile(r"[0-9]+\.(alert|\w+\.pending)")
MAX_HEAD_BYTES = 1024 * 1024

Delivery = tuple[int, str]  # an alert's id, and a destination's key

logger = logging.getLogger(__name__)


class AlertFolder:
    def __init__(self, path: Path) -> None:
        """What `records` lacks of the files that were there goes with the first `remove_others`."""
        self._path = path
        found = [each.name for each in path.iterdir()] if path.exists() else []
        self._names = set(filter(FILE_NAME.fullmatch, found))
        records = (self._read(name) for name in list(self._names) if name.endswith(".alert"))
        self.records = sorted(filter(None, records), key=lambda record: record.id)
        pending = (name.split(".") for name in self._names if name.endswith(".pending"))
        self.deliveries: list[Delivery] = sorted((int(alert_id), key) for alert_id, key, _ in pending)

    def _read(self, name: str) -> Record | None:
        try:
            with (self._path / name).open("rb") as file:
                fields = json.loads(head := file.readline(MAX_HEAD_BYTES))
                size = os.fstat(file.fileno()).st_size
            if fields.pop("version") > VERSION:
                logger.warning("alert file %s is from a later release, and is left alone", name)
                self._names.remove(name)
                return None
            record = Record(**fields)
            if size == len(head) + record.picture_bytes and name == f"{record.id}.alert":
                return record
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        logger.warning("alert file %s is cut short or damaged, and is removed", name)
        return None

    def remove_others(self, records: list[Record], deliveries: list[Delivery]) -> None:
        if unwanted := self._names - {*map(_alert_name, records), *map(_delivery_name, deliveries)}:
            for name in unwanted:
                (self._path / name).unlink(missing_ok=True)
                self._names.remove(name)
            with contextlib.suppress(FileNotFoundError):
                sync_folder(self._path)
        if not self._names:
            with contextlib.suppress(OSError):
                self._path.rmdir()

    def write_missing(self, records: list[Record], deliveries: list[Delivery]) -> None:
        """Deliveries come first, so that no crash leaves an alert that seems delivered."""
        for name in map(_delivery_name, deliveries):
            if name not in self._names:
                self._write(name, [])
        for record in records:
            if record.picture is not None:
                fields = {"version": VERSION, **vars(record)}
                del fields["picture"]
                self._write(_alert_name(record), [json.dumps(fields).encode(), b"\n", record.picture])
                record.picture = None

    def _write(self, name: str, pieces: Iterable[bytes]) -> None:
        """Not synced: that would wait for seconds behind a snapshot, and `kill -9` doesn't need it."""
        self._path.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(self._path / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        self._names.add(name)  # even half of it must be erased with its stream
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(pieces)

    def picture(self, record: Record) -> bytes:
        return (self._path / _alert_name(record)).read_bytes().partition(b"\n")[2]


def _alert_name(record: Record) -> str:
    return f"{record.id}.alert"


def _delivery_name(delivery: Delivery) -> str:
    return "{}.{}.pending".format(*delivery)
