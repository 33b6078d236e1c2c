"""Conditions checked on each new frame, from the model's odds of "yes" against "no"."""

import re
import threading
from collections import deque
from dataclasses import replace

import torch

from longwatch.engine._base import MAX_WATCHES, Alert, CapacityError, Frame, Steps, Watch
from longwatch.engine._memory import StreamState, make_jpeg, make_thumbnail
from longwatch.engine._reading import Reading, check_text
from longwatch.engine._snapshots import Snapshot, StateDict
from longwatch.engine._watches.trigger import Trigger

MAX_ALERTS = 64

_REQUEST = re.compile(
    r"^((can|could|will|would) you )?(please )?(((tell|alert|notify|warn|ping|show) me|let me know|watch) )?"
    r"(when(ever)?|if|once|for|as soon as) ",
    re.IGNORECASE,
)


def as_question(condition: str) -> str:
    statement = _REQUEST.sub("", condition)
    if statement == condition and condition.endswith("?"):
        return f"{condition} Answer yes or no."
    return f"Is it true that {statement.rstrip('.!?')} in this picture? Answer yes or no."


class Watches:
    """Any thread adds and removes; the worker checks, as a part of ingest, so questions go first."""

    def __init__(self, state: StreamState) -> None:
        self._state = state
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
            watch = replace(watch, id=self._next_id)
            self._next_id += 1
            self._triggers = self._triggers | {watch.id: Trigger(watch)}
        return watch

    def remove(self, watch_id: int) -> bool:
        with self._lock:
            before = self._triggers
            self._triggers = {key: trigger for key, trigger in before.items() if key != watch_id}
        return watch_id in before

    def current(self) -> list[Watch]:
        return [trigger.watch for trigger in self._triggers.values()]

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
            self._triggers = {
                key: Trigger(replace(trigger.watch, probability=None))
                for key, trigger in self._triggers.items()
            }

    def check(self, frame: Frame) -> Steps[None]:
        """`frame` is the newest, and is in memory or no different from the one that is."""
        state, present = self._state, self._state.present
        if present is None:
            return
        for trigger in self._triggers.values():
            watch, probability = trigger.watch, trigger.watch.probability
            if probability is None or trigger.checked is not present:
                probability = yield from state.stopwatch.steps("watch", self._probability(watch.condition))
                trigger.checked = present
            if trigger.fires(probability, frame.time) and watch.id in self._triggers:
                pictures = make_thumbnail(frame.rgb), make_jpeg(frame.rgb, 768)
                alert = Alert(watch.id, watch.condition, frame.time, probability, *pictures, watch.condition)
                with self._lock:
                    self._alerts.append(alert)

    def _token_ids(self, condition: str) -> list[int]:
        backbone = self._state.model.backbone
        return backbone.text.markup(backbone.chat.first_question, question=as_question(condition))

    def _probability(self, condition: str) -> Steps[float]:
        backbone = self._state.model.backbone
        tokens = backbone.after_video(backbone.text_tokens(self._token_ids(condition)))
        logits = yield from Reading(self._state, len(tokens), "newest").read_gently(tokens)
        return float(torch.tensor(backbone.odds_of_yes(logits)).sigmoid())
