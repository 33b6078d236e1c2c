"""The built-in benchmarks, which need no data set."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from longwatch.replay._bench.recall.day import run_day
    from longwatch.replay._bench.recall.real_footage import run_videos
    from longwatch.replay._bench.recall.run import RecallOptions, run_recall
    from longwatch.replay._bench.recall.vigil import run_vigil
    from longwatch.replay._bench.speed.llama_cpp import LlamaCpp
    from longwatch.replay._bench.speed.run import SpeedOptions, run_speed

# Loaded on first use: the speed benchmark must run on a bare GPU box, which has no PyAV.
_LAZY_MODULES = {
    "LlamaCpp": "speed.llama_cpp",
    "RecallOptions": "recall.run",
    "SpeedOptions": "speed.run",
    "run_day": "recall.day",
    "run_recall": "recall.run",
    "run_speed": "speed.run",
    "run_videos": "recall.real_footage",
    "run_vigil": "recall.vigil",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
