"""Sparing the model: a keyframe gets a look only if the index suggests that the verdict may have changed."""

import math
from typing import NamedTuple

from longwatch.engine._base import Steps
from longwatch.engine._journal import Keyframe, Looker, check, head_of

LEAST_SHIFT = 0.0075  # of the index's score, towards the other verdict
SHIFT_PER_ODDS = 0.005  # a clearer verdict takes a larger shift
# Cosines to the keyframe last looked at. One that the model has encoded costs a tenth as much to look at.
SAME_VIEW_IF_ENCODED, SAME_VIEW = 0.96, 0.9
UNSURE_ODDS = 0.75
BEYOND_DOUBT = 2.0  # log-odds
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
        self._steady = -BEYOND_DOUBT

    def odds(
        self, looker: Looker, keyframe: Keyframe, time: float, bar: float | None, is_skipped: bool
    ) -> Steps[float]:
        """The log-odds that the thing is there. With a `bar`, they matter only as above or below it."""
        if head_of(self._thing) == self._thing:
            return (yield from self._newest_odds(looker, keyframe, time, bar, is_skipped))
        # Someone half in view, or half hidden, fits a description by chance. So a doubt takes two frames.
        if self._last and bar is not None and (self._last.odds > bar) != (self._steady > bar):
            bar = None
        odds = yield from self._newest_odds(looker, keyframe, time, bar, is_skipped)
        steady = odds if abs(odds) >= BEYOND_DOUBT else (odds + self._steady) / 2
        self._steady = min(max(steady, -BEYOND_DOUBT), BEYOND_DOUBT)
        return steady

    def _newest_odds(
        self, looker: Looker, keyframe: Keyframe, time: float, bar: float | None, is_skipped: bool
    ) -> Steps[float]:
        """A skipped frame takes an encoding to look at, just when there is no time to spare."""
        last = self._last
        # A scene that has come to rest gets one look, since no later change may prompt another.
        is_resting = not is_skipped and time - keyframe.start >= RESTING_SECONDS
        if last and (last.keyframe is keyframe or (keyframe is self._screened and not is_resting)):
            return last.odds
        score = (yield from looker.scores([keyframe], self._thing))[0] if looker.journal.index else math.nan
        if (
            last is None
            or bar is None
            or math.isnan(score)
            or is_resting
            or _has_shifted(last, score, bar)
            or (not is_skipped and _is_due(last, keyframe, score, bar))
        ):
            self._last = last = _Look(keyframe, score, (yield from check(looker, keyframe, self._thing)))
        self._screened = None if is_skipped else keyframe
        return last.odds


def _has_shifted(last: _Look, score: float, bar: float) -> bool:
    return _shift(last, score, bar) > max(LEAST_SHIFT, SHIFT_PER_ODDS * abs(last.odds - bar))


def _is_due(last: _Look, keyframe: Keyframe, score: float, bar: float) -> bool:
    is_encoded = keyframe.features is not None
    return (
        float(keyframe.vector @ last.keyframe.vector) < (SAME_VIEW_IF_ENCODED if is_encoded else SAME_VIEW)
        or (is_encoded and abs(last.odds - bar) < UNSURE_ODDS and _shift(last, score, bar) > 0)
        or keyframe.start - last.keyframe.start >= STALE_SECONDS
    )


def _shift(last: _Look, score: float, bar: float) -> float:
    """Of the index's score, towards the other verdict."""
    return last.score - score if last.odds > bar else score - last.score
