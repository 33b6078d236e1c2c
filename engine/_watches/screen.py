"""Sparing the model: a keyframe gets a look only if the index suggests that the verdict may have changed."""

import math
from typing import NamedTuple

from longwatch.engine._base import Steps
from longwatch.engine._journal import Keyframe, Looker, check

LEAST_SHIFT = 0.0075  # of the index's score, towards the other verdict
SHIFT_PER_ODDS = 0.005  # a clearer verdict takes a larger shift
# Cosines to the keyframe last looked at. One that the model has encoded costs a tenth as much to look at.
SAME_VIEW_IF_ENCODED, SAME_VIEW = 0.96, 0.9
UNSURE_ODDS = 0.75
STALE_SECONDS, RESTING_SECONDS = 10.0, 2.0


class _Look(NamedTuple):
    keyframe: Keyframe
    score: float
    odds: float


class Screen:
    """For one thing in one view."""

    def __init__(self, thing: str) -> None:
        self._thing = thing
        self._last: _Look | None = None
        self._screened: Keyframe | None = None

    def odds(self, looker: Looker, keyframe: Keyframe, time: float, bar: float | None) -> Steps[float]:
        """The log-odds that the thing is there. With a `bar`, they matter only as above or below it."""
        last, has_index = self._last, looker.journal.index is not None
        # A scene that has come to rest gets one look, since no later change may prompt another.
        is_resting = time - keyframe.start >= RESTING_SECONDS
        if last and (last.keyframe is keyframe or (keyframe is self._screened and not is_resting)):
            return last.odds
        score = (yield from looker.scores([keyframe], self._thing))[0] if has_index else math.nan
        if (
            last is None
            or bar is None
            or is_resting
            or not has_index
            or _may_differ(last, keyframe, score, bar)
        ):
            self._last = last = _Look(keyframe, score, (yield from check(looker, keyframe, self._thing)))
        self._screened = keyframe
        return last.odds


def _may_differ(last: _Look, keyframe: Keyframe, score: float, bar: float) -> bool:
    margin, is_encoded = last.odds - bar, keyframe.features is not None
    shift = last.score - score if margin > 0 else score - last.score
    return (
        shift > max(LEAST_SHIFT, SHIFT_PER_ODDS * abs(margin))
        or float(keyframe.vector @ last.keyframe.vector) < (SAME_VIEW_IF_ENCODED if is_encoded else SAME_VIEW)
        or (is_encoded and abs(margin) < UNSURE_ODDS and shift > 0)
        or keyframe.start - last.keyframe.start >= STALE_SECONDS
    )
