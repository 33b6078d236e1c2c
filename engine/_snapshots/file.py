"""A snapshot's container: a safetensors file whose last tensor is a CRC-32 of every byte before it.

The safetensors package wants all tensors in memory at once; here they pass through a piece at a time.
"""

import io
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import torch
from torch import Tensor

from longwatch.engine._base import InputError, SnapshotError

FORMAT = "longwatch-snapshot"
VERSION = 2
READABLE_VERSIONS = ("1", "2")  # 1 has no journal, and is otherwise the same
CHECKSUM_BYTES = 4
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
READ_BYTES = 2**20
DTYPES = {  # as safetensors spells them
    **{"F64": torch.float64, "F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16},
    **{"I64": torch.int64, "I32": torch.int32, "I16": torch.int16, "I8": torch.int8},
    **{"U8": torch.uint8, "BOOL": torch.bool},
}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}

# What a part of a stream saves: tensors, bytes and JSON values, under names that no other part uses.
StateDict = dict[str, Any]


def encode(state: StateDict) -> Iterator[bytes]:
    """The file up to its checksum, in small pieces."""
    tensors = {name: _as_tensor(value) for name, value in state.items() if isinstance(value, Tensor | bytes)}
    # The widest first, so that each is aligned in the file.
    tensors = dict(sorted(tensors.items(), key=lambda named: -named[1].itemsize))
    values = {name: value for name, value in state.items() if name not in tensors}
    yield _header(values, tensors | {"checksum": _as_tensor(bytes(CHECKSUM_BYTES))})
    for tensor in tensors.values():
        for part in [head for layer in tensor for head in layer] if tensor.ndim == 4 else [tensor]:
            yield as_bytes(part)


def as_bytes(tensor: Tensor) -> bytes:
    return tensor.contiguous().cpu().flatten().view(torch.uint8).numpy().tobytes()


def as_json(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"the stream's note or its policy's state can't be saved: {error}") from error


def with_checksum(pieces: Iterable[bytes]) -> Iterator[bytes]:
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
        yield piece
    yield checksum.to_bytes(CHECKSUM_BYTES, "little")


def _header(values: StateDict, tensors: dict[str, Tensor]) -> bytes:
    table: StateDict = {
        "__metadata__": {"format": FORMAT, "version": str(VERSION), "stream": as_json(values)}
    }
    offset = 0
    for name, tensor in tensors.items():
        offsets = (offset, offset := offset + tensor.nbytes)
        table[name] = {"dtype": DTYPE_NAMES[tensor.dtype], "shape": tensor.shape, "data_offsets": offsets}
    text = json.dumps(table).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def _as_tensor(value: Tensor | bytes, dtype: torch.dtype = torch.uint8) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return torch.frombuffer(bytearray(value), dtype=dtype) if value else torch.empty(0, dtype=dtype)


class Snapshot:
    """A saved `StateDict`, whose tensors are read when asked for. The whole file is checked first."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        try:
            self._table = _read_table(file)
            metadata = self._table.pop("__metadata__")
            is_ours, version, stream = metadata["format"] == FORMAT, metadata["version"], metadata["stream"]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            is_ours = False
        if not is_ours:
            raise SnapshotError("the snapshot is damaged, or is no snapshot: its header can't be read")
        if version not in READABLE_VERSIONS:
            shown = str(version)[:20]
            raise SnapshotError(
                f"the snapshot has version {shown!r}, and this Longwatch reads up to {VERSION}"
            )
        self._data_start = file.tell()
        _verify(file)
        self._values: StateDict = json.loads(stream)

    @property
    def tensor_names(self) -> list[str]:
        return [name for name in self._table if name != "checksum"]

    def __contains__(self, name: str) -> bool:
        return name in self._values or name in self._table

    def __getitem__(self, name: str) -> Any:
        return self.tensor(name) if name in self._table else self._values[name]

    def under(self, prefix: str) -> StateDict:
        """All entries whose names start with `prefix`, named without it."""
        names = [name for name in (*self._values, *self._table) if name.startswith(prefix)]
        return {name.removeprefix(prefix): self[name] for name in names}

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(self._table[name]["shape"])

    def tensor(self, name: str, layer: int | None = None) -> Tensor:
        """On the CPU: all of it, or one index of its first axis."""
        shape = self._table[name]["shape"]
        data = self.read(name) if layer is None else self.read(name, layer, shape[0])
        return _as_tensor(data, DTYPES[self._table[name]["dtype"]]).view(shape[layer is not None :])

    def read(self, name: str, part: int = 0, num_parts: int = 1) -> bytes:
        """A tensor's bytes, or one of their equal parts."""
        start, stop = self._table[name]["data_offsets"]
        size = (stop - start) // num_parts
        self._file.seek(self._data_start + start + part * size)
        return self._file.read(size)


def _read_table(file: BinaryIO) -> Any:
    size = int.from_bytes(file.read(8), "little")
    return json.loads(file.read(size if size <= MAX_HEADER_BYTES else 0))


def _verify(file: BinaryIO) -> None:
    remaining, checksum = file.seek(-CHECKSUM_BYTES, io.SEEK_END), 0
    expected = int.from_bytes(file.read(), "little")
    file.seek(0)
    while block := file.read(min(READ_BYTES, remaining)):
        remaining, checksum = remaining - len(block), zlib.crc32(block, checksum)
    if checksum != expected:
        raise SnapshotError("the snapshot is damaged: its checksum doesn't match")
