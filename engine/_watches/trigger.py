"""When a watch fires."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Self

from longwatch.engine._base import Watch
from longwatch.engine._memory import Present
from longwatch.engine._snapshots import StateDict

REARM_SHARE = 0.8  # of the threshold; a probability that hovers around it fires only once
SAVED_FIELDS = ("streak", "is_armed", "last_alert_time")


@dataclass
class Trigger:
    """Turns a run of probabilities into alerts: one each time that the condition comes true."""

    watch: Watch
    streak: int = 0
    is_armed: bool = True
    last_alert_time: float | None = None
    checked: Present | None = None

    def fires(self, probability: float, time: float) -> bool:
        watch = self.watch
        self.streak = self.streak + 1 if probability >= watch.threshold else 0
        self.is_armed |= probability < watch.threshold * REARM_SHARE
        is_cool = self.last_alert_time is None or time >= self.last_alert_time + watch.cooldown
        fires = self.is_armed and self.streak >= watch.debounce and is_cool
        if fires:
            self.is_armed, self.last_alert_time = False, time
        known = probability if math.isfinite(probability) else None  # half precision can overflow
        self.watch = replace(watch, probability=known, alerts=watch.alerts + fires, is_on=not self.is_armed)
        return fires

    def state_dict(self) -> StateDict:
        return asdict(self.watch) | {name: getattr(self, name) for name in SAVED_FIELDS}

    @classmethod
    def from_state_dict(cls, saved: StateDict) -> Self:
        watch = Watch(**{name: value for name, value in saved.items() if name not in SAVED_FIELDS})
        watch = replace(watch, zone=watch.zone and tuple(watch.zone))  # type: ignore[arg-type]
        return cls(watch, **{name: saved[name] for name in SAVED_FIELDS})
