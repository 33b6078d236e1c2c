"""Conditions checked on each new frame, from the model's odds of "yes" against "no"."""

import math
import re
import threading
from collections import deque
from dataclasses import dataclass, replace

from longwatch.engine._answer.dialogue import check_text
from longwatch.engine._answer.reading import Reading
from longwatch.engine._base.errors import CapacityError, InputError
from longwatch.engine._base.options import check_count
from longwatch.engine._base.steps import Steps
from longwatch.engine._base.types import Alert, Frame, Watch
from longwatch.engine._memory.moments import make_thumbnail
from longwatch.engine._memory.present import Present
from longwatch.engine._memory.state import StreamState

MAX_WATCHES = 8  # each costs about as much per frame as a question's first token
MAX_ALERTS = 64
MAX_CONDITION_CHARACTERS = 200
REARM_SHARE = 0.8  # of the threshold; a probability that hovers around it fires only once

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


@dataclass
class Trigger:
    """Turns a run of probabilities into alerts: one each time that the condition comes true."""

    watch: Watch
    streak: int = 0
    is_armed: bool = True
    last_alert_time: float = -math.inf
    checked: Present | None = None

    def fires(self, probability: float, time: float) -> bool:
        watch = self.watch
        self.streak = self.streak + 1 if probability >= watch.threshold else 0
        self.is_armed |= probability < watch.threshold * REARM_SHARE
        fires = (
            self.is_armed and self.streak >= watch.debounce and time >= self.last_alert_time + watch.cooldown
        )
        if fires:
            self.is_armed, self.last_alert_time = False, time
        self.watch = replace(watch, probability=probability, alerts=watch.alerts + fires)
        return fires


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

    def add(self, condition: str, threshold: float, debounce: int, cooldown: float) -> Watch:
        check_text("the condition", condition)
        check_count("debounce", debounce)
        condition = " ".join(condition.split())
        room = self._state.plan.position_limit - self._state.plan.last_video_position
        if len(condition) > MAX_CONDITION_CHARACTERS or len(self._token_ids(condition)) >= room:
            raise InputError(
                f"the condition is too long: keep it under {MAX_CONDITION_CHARACTERS} characters"
            )
        if not isinstance(threshold, int | float) or not 0 < threshold < 1:
            raise InputError(f"threshold must be between 0 and 1, not {threshold!r}")
        if not isinstance(cooldown, int | float) or not 0 <= cooldown < math.inf:
            raise InputError(f"cooldown must be a number of seconds, not {cooldown!r}")
        with self._lock:
            if len(self._triggers) >= MAX_WATCHES:
                raise CapacityError(f"a stream can have {MAX_WATCHES} watches: remove one first")
            watch = Watch(self._next_id, condition, threshold, debounce, cooldown)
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

    def saved(self) -> tuple[list[Trigger], int]:
        """What `restore` takes: the triggers, and the next watch's id."""
        with self._lock:
            return list(self._triggers.values()), self._next_id

    def restore(self, triggers: list[Trigger], next_id: int) -> None:
        with self._lock:
            self._triggers, self._next_id = {trigger.watch.id: trigger for trigger in triggers}, next_id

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
                alert = Alert(watch.id, watch.condition, frame.time, probability, make_thumbnail(frame.rgb))
                with self._lock:
                    self._alerts.append(alert)

    def _token_ids(self, condition: str) -> list[int]:
        backbone = self._state.model.backbone
        return backbone.text.markup(backbone.chat.first_question, question=as_question(condition))

    def _probability(self, condition: str) -> Steps[float]:
        backbone = self._state.model.backbone
        tokens = backbone.after_video(backbone.text_tokens(self._token_ids(condition)))
        logits = yield from Reading(self._state, len(tokens), "newest").read_gently(tokens)
        yes, no = (logits[token_ids].logsumexp(0) for token_ids in backbone.yes_and_no())
        return float((yes - no).sigmoid())
