"""An act found by comparing its doer's frames with each other, where no single one convinces the check."""

import itertools
import math
import statistics
from collections.abc import Sequence

from longwatch.engine._base import Steps
from longwatch.engine._journal.close_ups import close_up_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import referees_odds
from longwatch.engine._journal.search import Visit
from longwatch.engine._journal.traits import takes_reading

LEAST_PROBES, MAX_PROBES, MAX_STRIDE = 6, 16, 5  # with more keyframes than that, the act would fall between
LEAST_PEAK, LEAST_LEAD = 1.5, 2.0  # the referee's log-odds; the second over those of the usual frame


def standout(looker: Looker, keyframes: Sequence[Keyframe], thing: str) -> Steps[Visit | None]:
    """The one stretch in which the referee is far surer of it than in the rest."""
    stride = math.ceil(len(keyframes) / MAX_PROBES)
    if looker.referee is None or takes_reading(thing) or len(keyframes) < LEAST_PROBES or stride > MAX_STRIDE:
        return None
    odds: dict[int, float] = {}

    def probe(at: int) -> Steps[float]:
        close_up = yield from close_up_of(looker, keyframes[at], thing, is_needed=True)
        odds[at] = yield from referees_odds(looker, close_up or keyframes[at], thing)
        return odds[at]

    for at in range(0, len(keyframes), stride):
        yield from probe(at)
    peak, usual = max(odds.values()), statistics.median(odds.values())
    if peak < max(LEAST_PEAK, usual + LEAST_LEAD) or usual >= LEAST_PEAK:  # or it does go on all along
        return None
    bar = (peak + usual) / 2
    for before, after in list(itertools.pairwise(odds)):
        while after - before > 1 and (odds[before] > bar) != (odds[after] > bar):
            is_like_before = ((yield from probe(middle := (before + after) // 2)) > bar) == (
                odds[before] > bar
            )
            before, after = (middle, after) if is_like_before else (before, middle)
    done = [at for at in odds if odds[at] > bar]
    first, last = min(done), max(done)
    if sum(odds[at] <= bar for at in odds if first < at < last) > 1:  # several peaks are mostly noise
        return None
    return Visit(
        keyframes[first].start, keyframes[last].end, keyframes[max(odds, key=odds.__getitem__)], peak - bar
    )
