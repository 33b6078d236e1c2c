"""The file of `--memory`, whose faults are found before a model loads or a video is watched."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from longwatch.engine._base import PARTIAL_SUFFIX, InputError, SnapshotError
from longwatch.replay._datasets import refusing_to

if TYPE_CHECKING:
    from longwatch.engine import Engine, Stream


def check_readable(path: Path) -> None:
    from longwatch.engine._snapshots import Snapshot

    with refusing_to(f"read {path}"):
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file")
        with path.open("rb") as file:
            try:
                Snapshot(file)
            except SnapshotError as error:
                raise SnapshotError(f"{path}: {error}") from None


def check_writable(path: Path) -> None:
    with refusing_to(f"write {path}"):
        if path.exists():
            try:
                check_readable(path)
            except SnapshotError as error:
                raise InputError(f"{error}. It is left as it is: name another file") from None
            if not os.access(path, os.W_OK):
                raise InputError(f"cannot write {path}: it is read-only")
        target = Path(os.path.realpath(path))
        tempfile.NamedTemporaryFile(suffix=f".{target.name}{PARTIAL_SUFFIX}", dir=target.parent).close()


def save(stream: "Stream", path: Path) -> None:
    check_writable(path)  # again: watching may have taken hours
    with refusing_to(f"write {path}"):
        stream.save(os.path.realpath(path))


def restore(engine: "Engine", path: Path) -> "Stream":
    with refusing_to(f"read {path}"):
        try:
            return engine.restore(path)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
