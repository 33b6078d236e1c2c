"""Frames in, tokens out. The names in `__all__` are the whole public Python surface of Longwatch."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from longwatch.engine._base import (
    Alert,
    Answer,
    CapacityError,
    ClosedError,
    Event,
    Evidence,
    InputError,
    LongwatchError,
    Moment,
    NoFramesError,
    Sighting,
    Watch,
    without_full_collections,
)

if TYPE_CHECKING:
    from longwatch.engine._answer import AnswerStream
    from longwatch.engine._engine import Engine
    from longwatch.engine._memory import MemoryView, Policy
    from longwatch.engine._stream import Stream

__all__ = [
    "Alert",
    "Answer",
    "AnswerStream",
    "CapacityError",
    "ClosedError",
    "Engine",
    "Event",
    "Evidence",
    "InputError",
    "LongwatchError",
    "MemoryView",
    "Moment",
    "NoFramesError",
    "Policy",
    "Sighting",
    "Stream",
    "Watch",
]

# Read when torch loads. By default its idle threads spin for milliseconds, which makes every small operation
# many times slower as soon as video decoding wants one of the same cores.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

# Loaded on first use: `--help` and scoring must not wait for torch.
_LAZY_MODULES = {
    "AnswerStream": "_answer",
    "Engine": "_engine",
    "MemoryView": "_memory",
    "Policy": "_memory",
    "Stream": "_stream",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with without_full_collections():
        return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
