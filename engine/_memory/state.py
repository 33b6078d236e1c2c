"""Everything that one stream owns. The worker changes it; other threads only read single fields."""

import time

from longwatch.engine._backbones.loading import Model
from longwatch.engine._base.options import EngineConfig
from longwatch.engine._base.steps import Steps
from longwatch.engine._base.types import Exchange
from longwatch.engine._memory.buffers import Memory
from longwatch.engine._memory.encodings import ENCODINGS
from longwatch.engine._memory.moments import Moments
from longwatch.engine._memory.present import Present
from longwatch.engine._model.stopwatch import Stopwatch

USUAL_DIALOGUE_TOKENS = 512
PATIENCE_SECONDS = 5.0  # how long overlapping answers may keep an eviction waiting


class StreamState:
    def __init__(self, model: Model, config: EngineConfig, stopwatch: Stopwatch) -> None:
        self.model = model
        self.config = config
        self.plan = model.plan(config)
        self.encoding = ENCODINGS[config.encoding](config)
        self.memory = Memory(model.decoder, self.plan.initial_slots, self.plan.prompt_tokens)
        model.static_passes.reserve(self.plan.initial_slots + self.plan.unit_tokens + USUAL_DIALOGUE_TOKENS)
        self.stopwatch = stopwatch
        self.moments = Moments()
        self.present: Present | None = None
        self.last_exchange: Exchange | None = None
        self.seen_until: float | None = None
        self.latest_time = 0.0  # of frames and text alike
        self.frames_ingested = 0
        self.gate = Gate()


class Gate:
    """Answers read a fixed stretch of memory. Appending leaves it alone; rewriting must wait for them."""

    def __init__(self) -> None:
        self.readers = 0
        self._writer_since: float | None = None

    def admits_reader(self) -> bool:
        return self._writer_since is None or time.monotonic() - self._writer_since < PATIENCE_SECONDS

    def until_unread(self) -> Steps[None]:
        self._writer_since = time.monotonic()
        try:
            while self.readers:
                yield lambda: not self.readers
        finally:
            self._writer_since = None
