"""A stream's state as named byte strings, so that a save can leave out those that are already on disk.

An entry is a line of JSON that says what it is, and then a tensor's bytes, if it is one.
"""

import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from torch import Tensor

from longwatch.engine._base import Changes, Digests, Steps
from longwatch.engine._snapshots.file import DTYPE_NAMES, Snapshot, StateDict, as_bytes, as_json

# Eviction moves and turns all of these, so they are only ever in a whole snapshot.
KV_TENSORS = ("keys", "values", "unrotated_keys")
RUN_ITEMS = 32  # on average
RUN_PREFIX = "#"
BYTES_PER_STEP, ENTRIES_PER_STEP = 2**23, 256


def changes_since(known: Digests, state: StateDict) -> Steps[Changes]:
    """The caller vouches that any `KV_TENSORS` in `state` are the snapshot's."""
    changes, work = Changes({name: 0 for name in KV_TENSORS if name in state}, {}), 0
    for name, entry in _entries(state):
        changes.digests[name] = zlib.crc32(entry)
        if changes.digests[name] != known.get(name):
            changes.data[name] = entry
        if (work := work + len(entry) + BYTES_PER_STEP // ENTRIES_PER_STEP) > BYTES_PER_STEP:
            work = 0
            yield None
    return changes


def digest_of(tensor: Tensor) -> int:
    return zlib.crc32(_tensor_entry(tensor))


def digests_of(snapshot: Snapshot) -> Digests:
    """Of its tensors. Its other values are small, and the first changes repeat them."""
    return {name: 0 if name in KV_TENSORS else digest_of(snapshot[name]) for name in snapshot.tensor_names}


def parsed(name: str, data: Mapping[str, bytes]) -> tuple[dict[str, Any], bytes]:
    """The first line, which has a `value` or else a `dtype` and `shape`, and the bytes after it."""
    line, _, content = data[name].partition(b"\n")
    head: dict[str, Any] = json.loads(line)
    if "runs" in head:
        head["value"] = [item for run in head["runs"] for item in json.loads(data[run])["value"]]
    return head, content


def _entries(state: StateDict) -> Iterator[tuple[str, bytes]]:
    for name, value in state.items():
        if isinstance(value, Tensor | bytes):
            if name not in KV_TENSORS:
                yield name, _tensor_entry(value)
        elif isinstance(value, list):
            names = []
            for run in _runs(value):
                names.append(RUN_PREFIX + hashlib.blake2b(run, digest_size=8).hexdigest())
                yield names[-1], run
            yield name, as_json({"runs": names}).encode()
        else:
            yield name, as_json({"value": value}).encode()


def _tensor_entry(value: Tensor | bytes) -> bytes:
    if isinstance(value, bytes):
        return json.dumps({"dtype": "U8", "shape": [len(value)]}).encode() + b"\n" + value
    return (
        json.dumps({"dtype": DTYPE_NAMES[value.dtype], "shape": value.shape}).encode()
        + b"\n"
        + as_bytes(value)
    )


def _runs(items: list[Any]) -> Iterator[bytes]:
    """An item's own content says whether a run ends with it, so a change to a long list alters few runs."""
    run: list[str] = []
    for count, item in enumerate(items, 1):
        run.append(as_json(item))
        if zlib.crc32(run[-1].encode()) % RUN_ITEMS == 0 or count == len(items):
            yield f'{{"value": [{", ".join(run)}]}}'.encode()
            run = []
