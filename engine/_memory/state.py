"""Everything that one stream owns. The worker changes it; other threads only read single fields."""

import time
from typing import Any

from longwatch.engine._backbones import Features, Model
from longwatch.engine._base import Exchange, Steps
from longwatch.engine._memory.buffers import Memory
from longwatch.engine._memory.encodings import ENCODINGS
from longwatch.engine._memory.moments import Moments
from longwatch.engine._memory.plan import Plan
from longwatch.engine._memory.present import Present
from longwatch.engine._model import Stopwatch
from longwatch.engine._snapshots import Snapshot, StateDict, provenance

USUAL_DIALOGUE_TOKENS = 512
PATIENCE_SECONDS = 5.0  # how long overlapping answers may keep an eviction waiting
PLAIN_FIELDS = ("last_exchange", "seen_until", "latest_time", "frames_ingested", "note")


class StreamState:
    def __init__(self, model: Model, plan: Plan, stopwatch: Stopwatch) -> None:
        self.model = model
        self.plan = plan
        self.config = config = plan.config
        self.policy = plan.policy()
        self.encoding = ENCODINGS[config.encoding](config)
        self.memory = Memory(model.decoder, plan.initial_slots, plan.prompt_tokens)
        model.static_passes.reserve(plan.initial_slots + plan.unit_tokens + USUAL_DIALOGUE_TOKENS)
        self.stopwatch = stopwatch
        self.moments = Moments()
        self.present: Present | None = None
        self.newest_features: Features | None = None  # what the next frame is compared with
        self.last_exchange: Exchange | None = None
        self.seen_until: float | None = None
        self.latest_time = 0.0  # of frames and text alike
        self.frames_ingested = 0
        self.note: dict[str, Any] = {}  # the caller's
        self.gate = Gate()

    def forget(self) -> None:
        self.memory.clear()
        self.moments.records = {}
        self.policy = self.plan.policy()
        self.present = self.newest_features = self.last_exchange = self.seen_until = None

    def state_dict(self) -> StateDict:
        return {
            **provenance(self.model, self.config),
            **self.memory.state_dict(),
            **self.moments.state_dict(),
            **(self.present.state_dict() if self.present else {"present": None}),
            **{f"policy.{name}": value for name, value in self.policy.state_dict().items()},
            **{name: getattr(self, name) for name in PLAIN_FIELDS},
        }

    def load_state_dict(self, saved: Snapshot) -> Steps[None]:
        yield from self.memory.load_state_dict(saved)
        self.moments.load_state_dict(saved, self.memory.keys.device)
        self.present = Present.from_state_dict(saved, self.memory.keys) if saved["present"] else None
        if saved["options"]["policy"] == self.config.policy:  # an empty memory takes the engine's
            self.policy.load_state_dict(saved.under("policy."))
        for name in PLAIN_FIELDS:
            setattr(self, name, tuple(value) if isinstance(value := saved[name], list) else value)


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
