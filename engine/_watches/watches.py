"""A stream's watches, which the journal's check judges on each frame."""

import copy
import logging
import threading
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import torch

from longwatch.engine._base import MAX_WATCHES, Alert, CapacityError, Frame, Steps, Watch, Zone
from longwatch.engine._journal import PICTURE_EDGE, Journal, Keyframe, Looker, portrait
from longwatch.engine._memory import make_jpeg, make_thumbnail
from longwatch.engine._reading import check_text
from longwatch.engine._snapshots import Snapshot, StateDict
from longwatch.engine._watches.trigger import Trigger
from longwatch.engine._watches.view import WHOLE, View
from longwatch.engine._wording import PERSON, Condition

MAX_ALERTS = 64
MAX_SKIPPED_LOOKED_AT = 3  # frames of a zone in a row; each takes an encoding, while more frames pile up
PLAIN_ODDS = 2.0  # below this, as when only a leg has come in, a description would be a guess

logger = logging.getLogger(__name__)


class Sight(NamedTuple):
    """A frame, with what the journal and the watches were when it came."""

    frame: Frame
    keyframe: Keyframe | None
    triggers: dict[Zone, list[Trigger]]


class Watches:
    """Any thread adds and removes; the worker checks, as a part of ingest, so questions go first."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._views: dict[Zone, View] = {}
        self._lock = threading.Lock()
        self._triggers: dict[int, Trigger] = {}  # replaced, never changed in place
        self._next_id = 1
        self._alerts: deque[Alert] = deque(maxlen=MAX_ALERTS)

    def __len__(self) -> int:
        return len(self._triggers)

    def add(self, watch: Watch) -> Watch:
        check_text("the condition", watch.condition)
        with self._lock:
            if len(self._triggers) >= MAX_WATCHES:
                raise CapacityError(f"a stream can have {MAX_WATCHES} watches: remove one first")
            trigger = Trigger(replace(watch, id=self._next_id))
            self._next_id += 1
            self._triggers = self._triggers | {trigger.watch.id: trigger}
        return trigger.watch

    def remove(self, watch_id: int) -> bool:
        with self._lock:
            before = self._triggers
            self._triggers = {key: trigger for key, trigger in before.items() if key != watch_id}
        return watch_id in before

    def current(self) -> list[Watch]:
        return [trigger.watch for trigger in self._triggers.values()]

    def yet_to_judge(self) -> frozenset[int]:
        return frozenset(key for key, trigger in self._triggers.items() if not trigger.has_judged)

    def state_dict(self) -> StateDict:
        with self._lock:
            triggers = [trigger.state_dict() for trigger in self._triggers.values()]
            return {"watches": triggers, "next_watch_id": self._next_id}

    def load_state_dict(self, saved: Snapshot) -> None:
        self._triggers = {each["id"]: Trigger.from_state_dict(each) for each in saved["watches"]}
        self._next_id = saved["next_watch_id"]

    def take_alerts(self) -> list[Alert]:
        with self._lock:
            alerts = [*self._alerts]
            self._alerts.clear()
        return alerts

    def forget(self) -> None:
        with self._lock:
            self._alerts.clear()
            self._views = {}
            self._triggers = {
                key: Trigger(replace(trigger.watch, probability=None))
                for key, trigger in self._triggers.items()
            }

    def sight_of(self, frame: Frame) -> Sight:
        """The journal has just noted `frame`."""
        triggers: dict[Zone, list[Trigger]] = {}
        for trigger in self._triggers.values():
            triggers.setdefault(trigger.watch.zone or WHOLE, []).append(trigger)
        self._views = {zone: self._views.get(zone) or View(zone, self._journal.index) for zone in triggers}
        return Sight(frame, self._journal.keyframes[-1] if self._journal.index else None, triggers)

    def check(self, frame: Frame, is_skipped: bool = False) -> Steps[None]:
        sight = self.sight_of(frame)
        for zone in sight.triggers:
            yield from self.check_zone(zone, sight, is_skipped)

    def passes_over_skipped(self, zone: Zone) -> bool:
        return zone in self._views and len(self._views[zone].looked_at) >= MAX_SKIPPED_LOOKED_AT

    def check_zone(self, zone: Zone, sight: Sight, is_skipped: bool) -> Steps[None]:
        if (view := self._views.get(zone)) is None:  # its watches have been removed
            return
        if not (is_skipped and self.passes_over_skipped(zone)):
            yield from self._journal.state.stopwatch.steps("watch", self._check(view, sight, is_skipped))
        if not is_skipped:
            view.looked_at.clear()

    def _check(self, view: View, sight: Sight, is_skipped: bool) -> Steps[None]:
        frame = sight.frame
        looker = Looker(self._journal, lambda: view.looked_at.add(frame.time))
        if view.zone == WHOLE and sight.keyframe:
            keyframe = sight.keyframe
        else:
            keyframe = yield from view.keyframe_for(frame)
        for trigger in (each for each in sight.triggers[view.zone] if each.watch.id in self._triggers):
            if keyframe.light.is_black and trigger.waits_for_light:
                continue
            odds = yield from trigger.screen.odds(looker, keyframe, frame.time, trigger.bar, is_skipped)
            seen, description = float(torch.tensor(odds, dtype=torch.float64).sigmoid()), ""
            # It fires in the same step as its alert is made, or a save in between would lose the alert.
            if copy.copy(trigger).fires(seen, frame.time):
                description = yield from _description(looker, keyframe, trigger.condition, odds)
            if trigger.fires(seen, frame.time):
                watch = trigger.watch
                assert watch.probability is not None
                pictures = make_thumbnail(frame.rgb), make_jpeg(frame.rgb, PICTURE_EDGE)
                alert = Alert(
                    watch.id, watch.condition, frame.time, watch.probability, *pictures, description
                )
                with self._lock:
                    if watch.id in self._triggers:
                        self._alerts.append(alert)


def _description(looker: Looker, keyframe: Keyframe, condition: Condition, odds: float) -> Steps[str]:
    """The model describes only people, since of other things it adds more that is invented than is new."""
    if condition.thing == PERSON.thing and not condition.is_absence and odds >= PLAIN_ODDS:
        try:
            return (yield from portrait(looker, keyframe))
        except Exception:  # the alert must go out all the same
            logger.exception("an alert's picture could not be described")
    return f"{condition.meaning[0].upper()}{condition.meaning[1:]}."
