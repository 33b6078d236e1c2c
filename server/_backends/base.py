"""All that the server needs from an engine. Only plain data crosses, so it can be on another machine."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from longwatch.engine import LongwatchError
from longwatch.engine._base import Alert, Answer, EngineStats, Exchange, Moment, Pixels, Watch
from longwatch.server._backends.frame_turns import FrameTurns


class WorkerLostError(LongwatchError):
    """The process that held the stream has died, or none is alive to take it."""


@dataclass(frozen=True)
class ModelInfo:
    name: str
    device: str
    policy: str
    budget: int
    fps: float  # the rate at which sources are sampled


@dataclass(frozen=True)
class MemoryStatus:
    frames_ingested: int = 0
    memory_tokens: int = 0
    kv_bytes: int = 0
    seen_until: float | None = None
    # A restored stream's may not be the server's.
    policy: str | None = None
    budget: int | None = None


@dataclass(frozen=True)
class Resumed:
    handle: str
    status: MemoryStatus
    note: dict[str, float]  # as given to `save_stream`
    latest_time: float  # no frame may be earlier
    kept_options: dict[str, object]  # those of the stream that are not the engine's


@dataclass(frozen=True)
class WorkerCounts:
    ready: int = 0
    starting: int = 0
    deaths: int = 0


@dataclass(frozen=True)
class Question:
    text: str
    history: tuple[Exchange, ...] = ()
    max_tokens: int = 128


@dataclass(frozen=True)
class WatchRequest:
    """None leaves a setting at the engine's default."""

    condition: str
    threshold: float | None = None
    debounce: int | None = None
    cooldown: float | None = None


class Backend(Protocol):
    """Methods raise the engine's own errors, and none blocks the event loop."""

    async def start(self) -> ModelInfo:
        """Load the model and warm it up. Only `stop` may be called before this returns."""

    async def stop(self) -> None: ...

    async def open_stream(self, name: str) -> str:
        """Return a handle. No handle is used twice, though a name is, once its stream has been deleted."""

    async def close_stream(self, handle: str) -> None: ...

    def is_lost(self, handle: str) -> bool:
        """If so, its calls raise `WorkerLostError`, and it only remains to close it."""

    async def save_stream(self, handle: str, path: Path, note: dict[str, float]) -> None:
        """Replace `path`, on the server's own machine, atomically. Questions go on meanwhile."""

    async def restore_stream(self, name: str, path: Path) -> Resumed:
        """Like `open_stream`. `SnapshotError` and `OSError` are about the file."""

    def frame_turns(self, handle: str) -> FrameTurns:
        """Those of the engine that holds the stream."""

    async def add_frame(self, handle: str, rgb: Pixels, time: float) -> MemoryStatus:
        """Return once the frame is in memory. A stream has one such call at a time."""

    async def forget(self, handle: str) -> MemoryStatus:
        """Never called while the stream's `add_frame` is under way."""

    async def timeline(self, handle: str) -> list[Moment]: ...

    async def thumbnail(self, handle: str, moment_id: int) -> bytes | None: ...

    async def watches(self, handle: str) -> list[Watch]: ...

    async def add_watch(self, handle: str, request: WatchRequest) -> Watch: ...

    async def remove_watch(self, handle: str, watch_id: int) -> bool: ...

    async def take_alerts(self, handle: str) -> list[Alert]:
        """Those raised since the last call. Only `add_frame` raises any."""

    def ask(self, handle: str, question: Question) -> AsyncGenerator[str | Answer, None]:
        """Yield "" once the question is accepted, then pieces of text, then the answer. Closing cancels."""

    async def stats(self) -> EngineStats: ...

    def workers(self) -> WorkerCounts: ...
