"""When a watch fires."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from longwatch.engine._base import Watch
from longwatch.engine._journal import BLINK_SECONDS, head_of
from longwatch.engine._snapshots import StateDict
from longwatch.engine._watches.screen import Screen
from longwatch.engine._wording import Condition, is_alive, read_condition

REARM_SHARE = 0.8  # of the threshold; a probability that hovers around it fires only once
PLAINLY_OVER_SHARE, DOUBT_SECONDS = 0.5, 10.0
SEEN = 0.55  # the probability at which a thing has been there, and so can be gone
GONE_SECONDS = 1.5  # a thing that is hidden for less has not left
SAVED_FIELDS = ("streak", "is_armed", "last_alert_time", "last_held_time", "last_seen_time")


@dataclass
class Trigger:
    """Turns a run of probabilities into alerts: one each time that the condition comes true."""

    watch: Watch
    streak: int = 0
    is_armed: bool = True
    last_alert_time: float | None = None
    last_held_time: float | None = None  # of the condition
    last_seen_time: float | None = None  # of the thing
    has_judged: bool = field(default=False, init=False)  # a frame, since it was made or restored
    condition: Condition = field(init=False)
    screen: Screen = field(init=False)

    def __post_init__(self) -> None:
        self.condition = condition = read_condition(self.watch.condition)
        self.screen = Screen(condition.thing)
        caveat = condition.caveat(has_zone=self.watch.zone is not None)
        self.watch = replace(self.watch, meaning=condition.meaning, caveat=caveat, is_on=not self.is_armed)

    @property
    def bar(self) -> float | None:
        """The thing's log-odds at the threshold. None during a debounce, when each frame needs a look."""
        if self.is_armed and 0 < self.streak < self.watch.debounce:
            return None
        odds = math.log(self.watch.threshold / (1 - self.watch.threshold))
        return -odds if self.condition.is_absence else odds

    @property
    def waits_for_light(self) -> bool:
        """A parcel hasn't gone because the lights went out, though whoever put them out may have."""
        condition = self.condition
        return self.has_judged and condition.is_absence and not is_alive(head_of(condition.thing))

    def fires(self, seen: float, time: float) -> bool:
        """`seen` is the probability that the thing is in view."""
        watch, probability = self.watch, self._probability(seen, time)
        has_lapsed = probability < watch.threshold * REARM_SHARE
        lowest = probability if watch.probability is None else min(probability, watch.probability)
        pause = math.inf if self.last_held_time is None else time - self.last_held_time
        # As in a search, a visit goes on through a blink. It goes on for longer through a mere doubt.
        bridged = BLINK_SECONDS if lowest < watch.threshold * PLAINLY_OVER_SHARE else DOUBT_SECONDS
        self.is_armed |= lowest < watch.threshold * REARM_SHARE and pause > min(bridged, watch.cooldown)
        self.has_judged = True
        self.last_held_time = self.last_held_time if has_lapsed else time
        self.streak = self.streak + 1 if probability >= watch.threshold else 0
        is_cool = self.last_alert_time is None or time >= self.last_alert_time + watch.cooldown
        fires = self.is_armed and self.streak >= watch.debounce and is_cool
        if fires:
            self.is_armed, self.last_alert_time = False, time
        known = probability if math.isfinite(probability) else None  # half precision can overflow
        self.watch = replace(watch, probability=known, alerts=watch.alerts + fires, is_on=not self.is_armed)
        return fires

    def _probability(self, seen: float, time: float) -> float:
        if not self.condition.is_absence:
            return seen
        if seen >= SEEN:
            self.last_seen_time = time
        if self.last_seen_time is None:
            return 0 if self.condition.is_leaving else 1 - seen
        return 0 if 0 < time - self.last_seen_time < GONE_SECONDS else 1 - seen

    def state_dict(self) -> StateDict:
        return asdict(self.watch) | {name: getattr(self, name) for name in SAVED_FIELDS}

    @classmethod
    def from_state_dict(cls, saved: StateDict) -> Self:
        settings = {name: value for name, value in saved.items() if name not in SAVED_FIELDS}
        settings["zone"] = (zone := saved.get("zone")) and tuple(zone)
        watch = Watch(**settings)
        return cls(watch, **{name: saved[name] for name in SAVED_FIELDS if name in saved})
