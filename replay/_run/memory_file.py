"""The file of `--memory`, whose faults are found before a model loads or a video is watched."""

import hashlib
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from longwatch.engine._base import PARTIAL_SUFFIX, InputError, SnapshotError
from longwatch.replay._datasets import refusing_to

if TYPE_CHECKING:
    from longwatch.engine import Engine, Stream

SAMPLES, SAMPLE_BYTES = 16, 2**16  # of a video, to know it again
LEFT_ALONE = "It is left as it is: name another file, or delete it"


def identity_of(video: Path) -> dict[str, Any]:
    """It outlasts a copy or a new name, and takes no time for a large file."""
    with refusing_to(f"read {video}"), video.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        digest = hashlib.sha256(str(size).encode())
        for sample in range(SAMPLES):
            file.seek(max(0, size - SAMPLE_BYTES) * sample // (SAMPLES - 1))
            digest.update(file.read(SAMPLE_BYTES))
    return {"name": video.name, "digest": digest.hexdigest()}


def check_readable(path: Path) -> dict[str, Any]:
    """Returns what `ask` or `find` noted of its video, if anything, and `until` when it was watched."""
    from longwatch.engine._snapshots import Snapshot

    with refusing_to(f"read {path}"):
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file")
        with path.open("rb") as file:
            try:
                saved = Snapshot(file)
            except SnapshotError as error:
                raise SnapshotError(f"{path}: {error}") from None
    video = saved["note"].get("video") if "note" in saved else None
    return video | {"until": saved["seen_until"]} if isinstance(video, dict) else {}


def check_is_of(path: Path, video: dict[str, Any]) -> dict[str, Any]:
    """Like `check_readable`, for a file that may be yet to be made. `video` is from `identity_of`."""
    with refusing_to(f"read {path}"):
        if not path.exists():
            return {}
    try:
        held = check_readable(path)
    except SnapshotError as error:
        raise InputError(f"{error}. {LEFT_ALONE}") from None
    if "digest" not in held:
        raise InputError(f"{path} is a memory that doesn't name its video. {LEFT_ALONE}")
    if held["digest"] != video["digest"]:
        other = "another file named" if held.get("name") == video["name"] else "another video,"
        raise InputError(f"{path} is the memory of {other} {held.get('name')}. {LEFT_ALONE}")
    return held


def check_writable(path: Path) -> None:
    with refusing_to(f"write {path}"):
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        target = Path(os.path.realpath(path))
        tempfile.NamedTemporaryFile(suffix=f".{target.name}{PARTIAL_SUFFIX}", dir=target.parent).close()


def save(stream: "Stream", path: Path) -> None:
    check_is_of(path, stream.note["video"])  # again: watching may have taken hours
    check_writable(path)
    with refusing_to(f"write {path}"):
        stream.save(os.path.realpath(path))


def restore(engine: "Engine", path: Path) -> "Stream":
    with refusing_to(f"read {path}"):
        try:
            return engine.restore(path)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
