"""Benchmarks replayed through the engine, and scored. The names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from longwatch.replay._run import run
    from longwatch.replay._scoring import score

__all__ = ["run", "score"]

# Loaded on first use: `--help` must not wait for the video libraries.
_LAZY_MODULES = {"run": "_run", "score": "_scoring"}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
