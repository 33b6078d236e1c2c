"""Where the engine runs: in this process, or in a pool of workers on Ray."""

from longwatch.server._backends.base import (
    Backend,
    EngineStream,
    MemoryStatus,
    ModelInfo,
    Question,
    ReadSnapshot,
    WorkerCounts,
)
from longwatch.server._backends.choice import open_backend
