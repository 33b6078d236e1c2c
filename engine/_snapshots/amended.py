"""A snapshot with the changes since, which reads as a snapshot of the stream at its last save."""

import functools
from typing import BinaryIO

import torch
from torch import Tensor

from longwatch.engine._base import Changes
from longwatch.engine._model import Rotary
from longwatch.engine._snapshots.entries import KV_TENSORS, RUN_PREFIX, parsed
from longwatch.engine._snapshots.file import Snapshot


class AmendedSnapshot(Snapshot):
    """Its keys and values are the snapshot's, moved to their new places, and zeros for `missing` moments."""

    def __init__(self, file: BinaryIO, changes: Changes, rotary: Rotary) -> None:
        super().__init__(file)
        self._rotary = rotary
        self._is_moved = "keys" not in changes.digests
        self._data: dict[str, bytes] = {}
        self._old = {name: self[name] for name in ("moments", "origins", "positions")}
        self._data = changes.data
        # At another precision, the stream has other `KV_TENSORS` than its snapshot.
        kept = (changes.digests.keys() - {*changes.data, *KV_TENSORS}) | (self._table.keys() & KV_TENSORS)
        self._table, self._values = {name: self._table[name] for name in kept}, {}
        for name in changes.data:
            if not name.startswith(RUN_PREFIX):
                head, _ = parsed(name, changes.data)
                if "value" in head:
                    self._values[name] = head["value"]
                else:
                    self._table[name] = head

    @functools.cached_property
    def missing(self) -> set[int]:
        # A pair takes the id of the lone frame that it replaces, but has a later time.
        old = {(each["id"], each["time"]) for each in self._old["moments"]}
        return {each["id"] for each in self["moments"] if (each["id"], each["time"]) not in old}

    def shape(self, name: str) -> tuple[int, ...]:
        shape = super().shape(name)
        return (*shape[:2], self["cursor"]["length"], shape[3]) if name in KV_TENSORS else shape

    def tensor(self, name: str, layer: int | None = None) -> Tensor:
        if name not in KV_TENSORS or not self._is_moved:
            return super().tensor(name, layer)
        if layer is None:
            return torch.stack([self.tensor(name, each) for each in range(self.shape(name)[0])])
        origins = self.tensor("origins", layer)
        is_kept = ~torch.isin(origins, torch.tensor(list(self.missing), dtype=origins.dtype))
        was_kept = torch.isin(self._old["origins"][layer], origins[is_kept])
        kept = super().tensor(name, layer)[:, was_kept]
        if name == "keys":
            before = self._rotary.at(self._old["positions"][layer][:, was_kept])
            after = self._rotary.at(self.tensor("positions", layer)[:, is_kept])
            kept = after.apply(before.inverse().apply(kept.to(before.cos))).to(kept)
        moved = kept.new_zeros(self.shape(name)[1:])
        moved[:, is_kept] = kept
        return moved

    def read(self, name: str, part: int = 0, num_parts: int = 1) -> bytes:
        if name not in self._data:
            return super().read(name, part, num_parts)
        _, content = parsed(name, self._data)
        size = len(content) // num_parts
        return content[part * size : (part + 1) * size]
