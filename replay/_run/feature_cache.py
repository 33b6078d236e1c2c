"""Vision features kept on disk, since experiments show the same frames to several memories.

A stream gets exactly what its own encoder would give. So a key covers the encoder, the pixels and, where the
encoder reuses patches, every frame that it was shown before.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from longwatch.engine import Engine, InputError, Stream, _backbones, _model
from longwatch.engine._backbones import Eye, Features
from longwatch.engine._base import Frame, Pixels, Steps
from longwatch.replay._run.feature_store import FeatureStore

FramesAgain = Callable[[], Iterable[Frame]]  # a stream's frames from its first

_UNCHANGED = b""  # stored where an eye returned the very features that it last returned


@dataclass
class CacheUse:
    """One stream's."""

    frames_again: FramesAgain
    num_frames: int = 0  # whose features came from the cache
    may_read: bool = True


class FeatureCache:
    def __init__(self, engine: Engine, store: FeatureStore) -> None:
        backbone = engine._loaded().backbone
        self.store, self.device = store, backbone.placement.device
        self.identity = _encoder_identity(engine)
        self.has_history = backbone.open_eye() != backbone.open_eye()  # else streams share one eye

    def attach(self, stream: Stream, frames_again: FramesAgain) -> CacheUse:
        """Call it before the stream's first frame."""
        ingest, use = stream._ingest, CacheUse(frames_again)
        open_eye = ingest.open_eye
        ingest.open_eye = lambda: _CachingEye(open_eye(), self, use)
        ingest.eye = ingest.open_eye()
        return use


class _CachingEye:
    def __init__(self, eye: Eye, cache: FeatureCache, use: CacheUse) -> None:
        self._eye, self._cache, self._use = eye, cache, use
        self._past = cache.identity
        self._unseen: list[bytes] = []  # digests of the frames that the cache answered in the eye's place
        self._last: Features | None = None
        self._last_encoded: Features | None = None

    def __call__(self, frames: Sequence[Pixels]) -> Steps[Features]:
        cache, digest = self._cache, _digest(frames)
        key = hashlib.sha256(self._past + digest).digest()
        self._past = os.urandom(32)  # if encoding fails midway, no key describes the eye any more
        stored = cache.store.get(key) if self._use.may_read else None
        if stored is None:
            yield from self._catch_up()
            features = yield from self._eye(frames)
            is_unchanged, self._last_encoded = features is self._last_encoded, features
            cache.store.put(key, _UNCHANGED if is_unchanged else _packed(features))
            self._last = self._last if is_unchanged else features
        else:
            self._use.num_frames += len(frames)
            self._unseen += [digest] * cache.has_history
            self._last = self._last if stored == _UNCHANGED else _unpacked(stored, cache.device)
        self._past = key if cache.has_history else cache.identity
        assert self._last is not None
        return self._last

    def _catch_up(self) -> Steps[None]:
        """Shows the eye what it missed. The stream then reads no more, so this happens once at most."""
        if not self._unseen:
            return
        self._use.may_read = False
        self._use.num_frames -= len(self._unseen)
        frames = iter(self._use.frames_again())
        for digest in self._unseen:
            frame = next((each for each in frames if _digest([each.rgb]) == digest), None)
            if frame is None:
                raise InputError("the video changed while it was being played")
            self._last_encoded = yield from self._eye([frame.rgb])
        self._unseen.clear()


def _encoder_identity(engine: Engine) -> bytes:
    """Weights, code and placement. A test picture's features stand for settings, libraries and hardware."""
    model = engine._loaded()
    backbone = model.backbone
    picture = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
    with engine.open_stream(journal_mb=0) as stream:
        digest = hashlib.sha256(_packed(stream._run(backbone.open_eye()([picture]))))
    digest.update(repr((model.fingerprint, backbone.placement, backbone.unit_tokens)).encode())
    for package in (_backbones, _model):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()


def _digest(frames: Sequence[Pixels]) -> bytes:
    digest = hashlib.sha256(repr([frame.shape for frame in frames]).encode())
    for frame in frames:
        digest.update(np.ascontiguousarray(frame).data)
    return digest.digest()


def _packed(features: Features) -> bytes:
    tensors = {"grid": features.embeddings.reshape(features.rows, features.columns, -1).contiguous()}
    if features.deepstack is not None:
        tensors["deepstack"] = features.deepstack.contiguous()
    return safetensors.torch.save(tensors)


def _unpacked(stored: bytes, device: torch.device) -> Features:
    tensors = {name: each.to(device, copy=True) for name, each in safetensors.torch.load(stored).items()}
    rows, columns, _ = tensors["grid"].shape
    return Features(tensors["grid"].flatten(0, 1), rows, columns, tensors.get("deepstack"))
