"""When a claim held, found by holding frames against each other.

The referee's odds for one frame depend much on the scene and the wording. Their rise and fall doesn't.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from longwatch.engine._base import Steps
from longwatch.engine._journal.close_ups import close_up_of
from longwatch.engine._journal.keyframe import Keyframe, longest_pause
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import odds_of_claim
from longwatch.engine._journal.search import Visit

SPREAD_PROBES, RANKED_PROBES, EDGE_PROBES = 16, 4, 12  # evenly; where the index scores best; by halving
SCORE_WEIGHT = 40.0  # log-odds for a unit of the index's score
# Shares of the way from the usual frame's strength up to the peak: where a stretch begins, and a dip ends it.
EDGE, DIP = 0.6, 0.3
DIP_SECONDS = 5.0  # a longer one ends it too
LEAST_WEIGHT = 0.4  # of a stretch, against the weightiest; the rest are mostly near misses


class Contrast(NamedTuple):
    stretches: list[Visit]  # oldest first
    # In log-odds.
    peak: float  # the referee's, of the strongest frame
    usual: float  # the referee's, of the weaker frames
    rise: float  # in strength, from those to the peak


def contrast(
    looker: Looker, keyframes: Sequence[Keyframe], question: str, shown: str, doer: str
) -> Steps[Contrast]:
    """`question` is for the referee, and `shown` says the same to the index."""
    assert looker.journal.index is not None
    sought = yield from looker.journal.index.sought(shown)
    probes = _Probes(looker, keyframes, question, [float(each.vector @ sought) for each in keyframes])
    spread = {round(at * (len(keyframes) - 1) / (SPREAD_PROBES - 1)) for at in range(SPREAD_PROBES)}
    for at in sorted(spread):
        yield from probes.take(at)
    floor = _low([probes.strengths[at] for at in spread])
    for _ in range(min(RANKED_PROBES, len(keyframes) - len(spread))):
        yield from probes.take(probes.likeliest())
    for _ in range(EDGE_PROBES):
        if (middle := probes.at_an_edge(floor)) is None:
            break
        yield from probes.take(middle)
    best = max(probes.strengths, key=probes.strengths.__getitem__)
    close_up = yield from close_up_of(looker, keyframes[best], doer, is_needed=True)
    peak = (probes.odds[best] + (yield from odds_of_claim(looker, close_up or keyframes[best], question))) / 2
    stretches = [
        Visit(
            keyframes[run[0]].start,
            keyframes[run[-1]].end,
            keyframes[max(run, key=probes.strengths.__getitem__)],
            peak,
        )
        for run in probes.runs(floor)
    ]
    return Contrast(stretches, peak, _low([probes.odds[at] for at in spread]), probes.strengths[best] - floor)


class _Probes:
    """The keyframes that the referee has seen, by their places."""

    def __init__(
        self, looker: Looker, keyframes: Sequence[Keyframe], question: str, scores: list[float]
    ) -> None:
        self._looker, self._keyframes, self._question, self._scores = looker, keyframes, question, scores
        self._longest_pause = longest_pause(keyframes)
        self.odds: dict[int, float] = {}
        self.strengths: dict[int, float] = {}  # with the index's say

    def take(self, at: int) -> Steps[None]:
        self.odds[at] = yield from odds_of_claim(self._looker, self._keyframes[at], self._question)
        self.strengths[at] = self.odds[at] + SCORE_WEIGHT * self._scores[at]

    def likeliest(self) -> int:
        """One that scores far above the probe nearest to it may show something new."""

        def promise(at: int) -> float:
            return 2 * self._scores[at] - self._scores[min(self.odds, key=lambda each: abs(each - at))]

        return max((at for at in range(len(self._scores)) if at not in self.odds), key=promise)

    def at_an_edge(self, floor: float) -> int | None:
        """The middle of the widest gap between a probe that is above the bar and one that isn't."""
        bar = self._level(floor, EDGE)
        edges = [
            (after - before, (before + after) // 2)
            for before, after in itertools.pairwise(sorted(self.strengths))
            if after - before > 1 and (self.strengths[before] >= bar) != (self.strengths[after] >= bar)
        ]
        return max(edges)[1] if edges else None

    def runs(self, floor: float) -> list[list[int]]:
        """Of the probes that are above the bar."""
        bar, runs, lowest = self._level(floor, EDGE), list[list[int]](), -math.inf
        for before, at in itertools.pairwise([0, *sorted(self.strengths)]):
            if self._is_parted(before, at):
                lowest = -math.inf
            if self.strengths[at] < bar:
                lowest = min(lowest, self.strengths[at])
                continue
            is_a_dip = lowest >= self._level(floor, DIP) and self._absence(runs[-1][-1], at) <= DIP_SECONDS
            if lowest == math.inf or is_a_dip:
                runs[-1].append(at)
            else:
                runs.append([at])
            lowest = math.inf
        weights = [
            (run[-1] - run[0] + 1) * sum(self.strengths[at] - bar for at in run) / len(run) for run in runs
        ]
        return [
            run for run, weight in zip(runs, weights, strict=True) if weight >= LEAST_WEIGHT * max(weights)
        ]

    def _is_parted(self, before: int, after: int) -> bool:
        """By the doer's absence, or the camera's."""
        return any(self._absence(at, at + 1) > self._longest_pause for at in range(before, after))

    def _absence(self, before: int, after: int) -> float:
        return self._keyframes[after].start - self._keyframes[before].end

    def _level(self, floor: float, share: float) -> float:
        return floor + share * (max(self.strengths.values()) - floor)


def _low(values: list[float]) -> float:
    """Not the very lowest, in which the doer may be hidden."""
    return sorted(values)[len(values) // 8]
