"""Vision features kept on disk, since the benchmark shows the same frames to several memories."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from longwatch.engine import Stream
from longwatch.engine._backbones import Eye, Features
from longwatch.engine._base import Pixels, Steps
from longwatch.engine._model import choose_placement


def cache_features(stream: Stream, folder: Path) -> None:
    """From now on the stream encodes only frames that `folder` doesn't know."""
    ingest, config = stream._ingest, stream.config
    placement = choose_placement(config.device, config.precision)
    owner = hashlib.sha256(repr((config.model, placement)).encode()).hexdigest()[:16]
    ingest.eye = CachingEye(ingest.eye, folder / owner, str(placement.device))


class CachingEye:
    def __init__(self, eye: Eye, folder: Path, device: str) -> None:
        """`folder` must belong to one model at one precision."""
        self._eye, self._folder, self._device = eye, folder, device
        self._last: Features | None = None
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, frames: Sequence[Pixels]) -> Steps[Features]:
        digest = hashlib.sha256(b"".join(repr(frame.shape).encode() + frame.tobytes() for frame in frames))
        path = self._folder / f"{digest.hexdigest()[:32]}.safetensors"
        if not path.exists():
            fresh = yield from self._eye(frames)
            tensors = {"grid": fresh.embeddings.reshape(fresh.rows, fresh.columns, -1).contiguous()}
            if fresh.deepstack is not None:
                tensors["deepstack"] = fresh.deepstack
            save_file(tensors, partial := path.with_suffix(".partial"))
            partial.replace(path)
        tensors = load_file(path, device=self._device)
        embeddings, (rows, columns, _) = tensors["grid"].flatten(0, 1).clone(), tensors["grid"].shape
        if self._last is None or not torch.equal(self._last.embeddings, embeddings):  # else still "unchanged"
            self._last = Features(embeddings, rows, columns, tensors.get("deepstack"))
        return self._last
