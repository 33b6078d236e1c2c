"""All that the server needs from an engine. Methods raise the engine's errors, and none blocks the loop."""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from longwatch.engine import Alert, Answer, Watch
from longwatch.engine._base import EngineStats, Exchange, Frame, JournalStats, Result, WatchProgress

if TYPE_CHECKING:
    from longwatch.engine import Stream

Fetch = Callable[[], list[Frame]]  # the newest frame, after any that the model was too busy for
Search = Callable[["Stream", Callable[[], None]], Result]  # given the `on_look` to pass on
ReadSnapshot = Callable[[Path], Awaitable["EngineStream"]]  # SnapshotError and OSError are about the file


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
    key: str = ""  # changes whenever a moment's id may come to stand for another picture
    budget: int = 1
    needs_last_exchange: bool = False  # so an answer changes what there is to save
    latest_time: float = 0  # no frame may be earlier
    note: dict[str, Any] = field(default_factory=dict)  # at first, the snapshot's
    journal: JournalStats = field(default_factory=JournalStats)
    watches: tuple[Watch, ...] = ()
    watching: WatchProgress = field(default_factory=WatchProgress)
    kept_options: dict[str, object] = field(default_factory=dict)  # a restored stream's, where they differ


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
    arrived_at: float = field(default_factory=time.monotonic)
    scope: str = "auto"
    since: float | None = None
    until: float | None = None
    instructions: str = ""
    stops: tuple[str, ...] = ()


@dataclass(frozen=True)
class Progress:
    looks: int  # frames that an answer's search has looked at so far


Part = str | Progress | Answer


class EngineStream(Protocol):
    """One stream of an engine. It is given one `add_newest` or `forget` at a time."""

    status: MemoryStatus  # as of the last of those

    async def add_newest(
        self, fetch: Fetch, is_ageing: Callable[[], bool] = lambda: False
    ) -> list[Alert] | None:
        """Take in the frames that `fetch` gives, on any thread, when the engine is ready for it.

        Returns new alerts, or None if there was nothing to do. `fetch` is called again if the frame is lost.
        `is_ageing` is as in `Stream._add_live`, for a backend that can ask it.
        """

    async def forget(self) -> None: ...

    async def annotate(self, note: dict[str, Any]) -> None:
        """Add to the stream's note, which the engine reads. It holds wherever the stream moves."""

    async def call(self, function: Callable[["Stream"], Result]) -> Result:
        """Any other method. `function` may be sent to another machine, so it can hold only plain data."""

    async def search(self, function: Search[Result]) -> Result:
        """Like `call`, for a method that looks at frames. Cancelling ends it at its next look."""

    def ask(self, question: Question) -> AsyncGenerator[Part, None]:
        """Yield "" once the question is accepted, then progress, text and the answer. Closing cancels."""

    async def save(self, path: Path, note: dict[str, Any]) -> None:
        """Replace `path`, on the server's own machine, atomically. Questions go on meanwhile."""

    async def close(self) -> None: ...


# What the reader makes of a stream's snapshot; None if it has none that can be opened.
Restore = Callable[[ReadSnapshot], Awaitable[EngineStream | None]]


class Backend(Protocol):
    async def start(self) -> ModelInfo:
        """Load the model. Only `stop` may be called before this returns."""

    async def stop(self) -> None: ...

    async def open_stream(self, name: str, restore: Restore | None) -> EngineStream:
        """From its snapshot, or else empty."""

    async def stats(self) -> EngineStats: ...

    def workers(self) -> WorkerCounts: ...
