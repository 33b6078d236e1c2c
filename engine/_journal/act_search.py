"""Finding the times of an act. It hardly moves the index's scores, so its start and end take looks."""

import math

import torch
from torch import Tensor

from longwatch.engine._base import Steps
from longwatch.engine._journal.checking import check
from longwatch.engine._journal.close_ups import close_up_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import referees_odds
from longwatch.engine._journal.search import DOUBTED_ODDS, PATIENCE, WORSE_MATCH, Search
from longwatch.engine._journal.traits import takes_reading
from longwatch.engine._journal.whereabouts import whereabouts_in

# Of its clearest frame's log-odds: for it to be found again, and to go on in the next frames.
AGAIN_SHARE, ONGOING_SHARE = 1 / 2, 1 / 3
GRANTED_PATIENCE = 4 * PATIENCE  # before the first find of what the question takes for granted
DIP = 0.02  # of the index's score; a stride doesn't pass over a frame that is this far below the yeses


class ActSearch(Search):
    def __init__(self, looker: Looker, thing: str, since: float, until: float, least_odds: float = 0) -> None:
        super().__init__(looker, thing, since, until, least_odds)
        self._anyone = None  # an act doesn't last for its doer's whole stay
        self._clearest = -math.inf  # log-odds
        self._is_refereed = looker.referee is not None and not (takes_reading(thing) or whereabouts_in(thing))
        self._denied: list[int] = []  # places

    @property
    def _is_overdue(self) -> bool:
        """The question takes it for granted, but it hasn't been found."""
        return self._least_odds < 0 and not self._found

    @property
    def _patience(self) -> int:
        return GRANTED_PATIENCE if self._is_overdue else 2 * PATIENCE

    def _likeliest_of(self, candidates: Tensor) -> Steps[int]:
        """Where the index has failed, the one that is furthest from any no."""
        if not (self._is_overdue and len(self._denied) >= PATIENCE):
            return (yield from super()._likeliest_of(candidates))
        distances = (torch.arange(len(candidates))[:, None] - torch.tensor(self._denied)).abs().amin(1)
        return int((distances * candidates).argmax())

    def _above_the_bar(self, keyframe: Keyframe) -> Steps[float]:
        """The check decides whether it was done at all, and the referee whether it was done again."""
        if not self._found:
            return (yield from super()._above_the_bar(keyframe))
        return (yield from self._odds_in(keyframe)) - max(self._bar(AGAIN_SHARE), 0)

    def _rule_out_others(self, at: int) -> Steps[None]:
        """Its twins may differ in just the act."""
        self._denied.append(at)
        yield None

    def _reach(self, at: int, odds: float, direction: int) -> Steps[int]:
        """In ever longer strides, and then by halving."""
        if (yield from self._odds_in(self._keyframes[at])) <= 0 and not self._found:
            self._is_refereed, self._clearest = False, -math.inf  # it can't time what it doesn't see
            yield from self._odds_in(self._keyframes[at])
        inside, lowest, stride = at, self._scores[at], 2
        ahead = list(self._onward(at, direction))
        while ahead and not self.is_cut_short:
            probe = min(ahead[:stride], key=self._scores.__getitem__)
            probe = probe if self._scores[probe] < lowest - DIP else ahead[:stride][-1]
            if not (yield from self._shows(probe)):
                inside = yield from self._edge(inside, probe)
                break
            del ahead[: abs(probe - inside)]
            inside, lowest, stride = probe, min(lowest, self._scores[probe]), 2 * stride
        self._is_open[min(at, inside) : max(at, inside) + 1] = False
        return inside

    def _shows(self, at: int) -> Steps[bool]:
        self._looks += 1
        return (yield from self._odds_in(self._keyframes[at])) > self._bar(ONGOING_SHARE)

    def _goes_on_in(self, keyframe: Keyframe) -> Steps[bool]:
        """A doubt doesn't end it, since its doer may only be half hidden."""
        return (yield from self._odds_in(keyframe)) > min(self._bar(ONGOING_SHARE), DOUBTED_ODDS / 2)

    def _odds_in(self, keyframe: Keyframe) -> Steps[float]:
        """The referee's alone, which change most clearly from frame to frame."""
        if not self._is_refereed:
            odds = yield from check(self._looker, keyframe, self._thing)
        else:
            close_up = yield from close_up_of(self._looker, keyframe, self._thing, is_needed=True)
            odds = yield from referees_odds(self._looker, close_up or keyframe, self._thing)
        self._clearest = max(self._clearest, odds)
        return odds

    def _bar(self, share: float) -> float:
        return min(self._clearest * share, self._clearest - WORSE_MATCH)
