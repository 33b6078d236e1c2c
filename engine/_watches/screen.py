"""Sparing the model: a keyframe gets a look only if the index suggests that the verdict may have changed."""

import re
from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    FIRST_YES,
    Keyframe,
    Looker,
    check,
    head_of,
    is_plain_in,
    is_relit,
    kind_of,
    takes_reading,
)

LEAST_SHIFT = 0.0075  # of the index's score, towards the other verdict
SHIFT_PER_ODDS = 0.005  # a clearer verdict takes a larger shift
REGION_SHIFT, NEAR_BEST = 0.02, 0.04  # a region's own score is less steady than the best one
# Cosines to the keyframe last looked at. One that the model has encoded costs a tenth as much to look at.
SAME_VIEW_IF_ENCODED, SAME_VIEW = 0.96, 0.9
UNSURE_ODDS = 0.75
BEYOND_DOUBT, SURELY_GONE = 2.0, -4.0  # log-odds
STALE_SECONDS, RESTING_SECONDS = 10.0, 2.0
OF_THE_LIGHT = re.compile(
    r"(light|lamp)s?( on| that|$)|^an? dark |\b(darkness|dim|bright|sun(rise|set|shine)?|night|dusk|dawn)\b"
    r"| (on|off|lens)$"
)


class _Look(NamedTuple):
    keyframe: Keyframe
    scores: Tensor  # the index's, of the whole picture and then of each region
    odds: float
    enlarged: int | None = None  # a region, if the thing was seen only there

    @property
    def region(self) -> int:
        """Where the thing is, if it is there."""
        return int(self.scores[1:].argmax()) if self.enlarged is None else self.enlarged

    def fall(self, scores: Tensor) -> float:
        return float((self.scores - scores)[1 + self.region])


class Screen:
    """For one thing in one view."""

    def __init__(self, thing: str) -> None:
        self._thing = thing
        kind = kind_of(thing)
        # What is half in view, or blurred, fits a description by chance, or passes for "a woman" or "a key".
        is_unmistakable = kind.is_exact if kind else takes_reading(thing)
        self._doubt_takes_two_frames = head_of(thing) != thing or not is_unmistakable
        self._is_of_the_light = bool(OF_THE_LIGHT.search(thing))
        self._last: _Look | None = None
        self._screened: Keyframe | None = None
        self._steady = -BEYOND_DOUBT

    def odds(
        self, looker: Looker, keyframe: Keyframe, time: float, bar: float | None, is_skipped: bool
    ) -> Steps[float]:
        """The log-odds that the thing is there. With a `bar`, they matter only as above or below it."""
        last, takes_two = self._last, self._doubt_takes_two_frames
        if takes_two and last and bar is not None and (last.odds > bar) != (self._steady > bar):
            bar = None
        odds = yield from self._newest_odds(looker, keyframe, time, bar, is_skipped)
        is_said_twice = last and last is not self._last and min(odds, last.odds) > FIRST_YES
        if takes_two and abs(odds) < BEYOND_DOUBT and not is_said_twice:
            odds = (odds + self._steady) / 2
        self._steady = min(max(odds, -BEYOND_DOUBT), BEYOND_DOUBT)
        return odds

    def _newest_odds(
        self, looker: Looker, keyframe: Keyframe, time: float, bar: float | None, is_skipped: bool
    ) -> Steps[float]:
        """A skipped frame takes an encoding to look at, just when there is no time to spare."""
        last, index = self._last, looker.journal.index
        # A scene that has come to rest gets one look, since no later change may prompt another.
        is_resting = not is_skipped and time - keyframe.start >= RESTING_SECONDS
        if last and (last.keyframe is keyframe or (keyframe is self._screened and not is_resting)):
            return last.odds
        scores = (
            keyframe.unpacked_regions() @ (yield from index.sought(self._thing)) if index else torch.empty(0)
        )
        if (
            last is None
            or bar is None
            or index is None
            or is_resting
            or _has_shifted(last, scores, bar)
            or (not is_skipped and _is_due(last, keyframe, scores, bar))
        ):
            self._last = last = yield from self._look(looker, keyframe, scores)
        self._screened = None if is_skipped else keyframe
        return last.odds

    def _look(self, looker: Looker, keyframe: Keyframe, scores: Tensor) -> Steps[_Look]:
        """The check loses a small or half-hidden thing now and then, so it is sought where it last was."""
        last = self._last
        if last and not self._is_of_the_light and is_relit(keyframe.picture, last.keyframe.picture):
            return last._replace(keyframe=keyframe, scores=scores)  # a look could only differ by chance
        odds = yield from check(looker, keyframe, self._thing)
        is_lost = last and looker.journal.index and SURELY_GONE < odds <= 0 < min(last.odds, self._steady)
        if last and is_lost and (yield from is_plain_in(looker, keyframe, self._thing, last.region)):
            return _Look(keyframe, scores, last.odds, last.region)
        return _Look(keyframe, scores, odds)


def _has_shifted(last: _Look, scores: Tensor, bar: float) -> bool:
    return _shift(last, scores, bar) > max(LEAST_SHIFT, SHIFT_PER_ODDS * abs(last.odds - bar))


def _is_due(last: _Look, keyframe: Keyframe, scores: Tensor, bar: float) -> bool:
    is_encoded = keyframe.features is not None
    return (
        float(keyframe.vector @ last.keyframe.vector) < (SAME_VIEW_IF_ENCODED if is_encoded else SAME_VIEW)
        or (is_encoded and abs(last.odds - bar) < UNSURE_ODDS and _shift(last, scores, bar) > 0)
        or (is_encoded and _has_a_region_shifted(last, scores, bar))
        or keyframe.start - last.keyframe.start >= STALE_SECONDS
    )


def _has_a_region_shifted(last: _Look, scores: Tensor, bar: float) -> bool:
    """Something else may hold the best score, which a small thing's coming or going then doesn't move."""
    if last.odds > bar:
        return last.fall(scores) > REGION_SHIFT
    return bool(((scores > last.scores + REGION_SHIFT) & (scores > scores.max() - NEAR_BEST)).any())


def _shift(last: _Look, scores: Tensor, bar: float) -> float:
    """Of the index's score, towards the other verdict."""
    fall = float(last.scores.max() - scores.max()) if last.enlarged is None else last.fall(scores)
    return fall if last.odds > bar else -fall
