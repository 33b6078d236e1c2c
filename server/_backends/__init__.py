"""Where the engine runs: in this process, or in a pool of workers on Ray."""

from longwatch.server._backends.base import (
    Backend,
    EngineStream,
    MemoryStatus,
    ModelInfo,
    Part,
    Progress,
    Question,
    ReadSnapshot,
    Search,
    WorkerCounts,
)
from longwatch.server._backends.choice import open_backend
from longwatch.server._backends.declared import declare_watches, has_declared_watches
