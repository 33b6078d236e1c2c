"""Live frames that the watches have yet to check. One look can take longer than a frame may wait."""

import time
from dataclasses import dataclass

from longwatch.engine._base import Frame, Steps, Zone
from longwatch.engine._watches import Sight, Watches

MAX_FRAMES, MAX_PIXELS = 64, 32 * 1920 * 1080
MAX_WAIT_SECONDS = 60.0


@dataclass
class _Waiting:
    sight: Sight
    zones: set[Zone]  # those that have not begun on it
    added_at: float
    is_missed: bool = False  # by some zone


class Backlog:
    """Each zone goes through it in order and at its own pace, so a costly one doesn't hold up the rest."""

    def __init__(self, watches: Watches) -> None:
        self.num_unchecked = 0  # frames that some zone had no time for
        self._watches = watches
        self._waiting: list[_Waiting] = []  # oldest first
        self._checks: dict[Zone, Steps[None]] = {}  # under way; the first has the next step
        self._goals: dict[Zone, float] = {}  # the time of the frame that was newest when a zone set out

    def __bool__(self) -> bool:
        return bool(self._waiting or self._checks)

    def forget(self) -> None:
        self._waiting, self._checks, self._goals = [], {}, {}

    def add(self, frame: Frame) -> None:
        """The journal has just noted it."""
        if (sight := self._watches.sight_of(frame)).triggers:
            self._waiting.append(_Waiting(sight, set(sight.triggers), time.perf_counter()))
        while len(self._waiting) > 2 and (
            len(self._waiting) > MAX_FRAMES
            or sum(each.sight.frame.rgb[..., 0].size for each in self._waiting) > MAX_PIXELS
        ):
            self._miss(self._waiting.pop(min(range(1, len(self._waiting) - 1), key=self._worth)))

    def work(self, seconds: float) -> Steps[None]:
        """By the clock, whatever else runs meanwhile. A look that is cut off goes on in the next call."""
        deadline = time.perf_counter() + seconds
        while self and time.perf_counter() < deadline:
            self._begin_checks()
            steps = self._checks.pop(zone := next(iter(self._checks)))
            try:
                condition = next(steps)
            except StopIteration:
                condition = None
            else:
                self._checks[zone] = steps
            yield condition

    def _begin_checks(self) -> None:
        """A zone that is behind screens the frames before its goal, as it would those the model skipped."""
        zones = {zone for each in self._waiting for zone in each.zones}
        self._goals = {zone: goal for zone, goal in self._goals.items() if zone in zones}
        for zone in zones - self._checks.keys():
            own = [each for each in self._waiting if zone in each.zones]
            too_old = time.perf_counter() - MAX_WAIT_SECONDS
            for waiting in own:
                waiting.zones.remove(zone)
                if waiting.added_at > too_old or waiting is own[-1]:
                    break
                self._miss(waiting)
            is_skipped = waiting.sight.frame.time < self._goals.setdefault(zone, own[-1].sight.frame.time)
            if not is_skipped:
                del self._goals[zone]
            elif self._watches.passes_over_skipped(zone):
                self._miss(waiting)
            self._checks[zone] = self._watches.check_zone(zone, waiting.sight, is_skipped)
        self._waiting = [each for each in self._waiting if each.zones]

    def _miss(self, waiting: _Waiting) -> None:
        self.num_unchecked += not waiting.is_missed
        waiting.is_missed = True

    def _worth(self, at: int) -> tuple[bool, float]:
        """The middle of a still spell goes first. The rest thin evenly, so a short visit keeps a frame."""
        before, after = self._waiting[at - 1].sight, self._waiting[at + 1].sight
        return before.keyframe is not after.keyframe, after.frame.time - before.frame.time
