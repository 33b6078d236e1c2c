"""Writing a file so that a crash can't leave half of it."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    """Whatever happens, `path` holds the old content or all of the new. Only its owner can read it."""
    descriptor, name = tempfile.mkstemp(f".{path.name}{PARTIAL_SUFFIX}", dir=path.parent)
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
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
