"""When it was so, for what a question says of its subject: the wave in "When did he wave?"."""

import math
from collections.abc import Callable
from dataclasses import replace

from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    DOUBTED_ODDS,
    PLAINLY_ABSENT,
    Contrast,
    Keyframe,
    Looker,
    Search,
    Visit,
    check,
    contrast,
    question_about,
    takes_reading,
    whereabouts_in,
)
from longwatch.engine._wording import Claim, Query, Subject, is_someone

TIMED = ("when", "duration", "compare", "interval")
MOST_OF_THE_TIME = 0.75  # of the keyframes; then its coming and going can't be what is meant
MAX_STAYS = 2
LEAST_KEYFRAMES, MAX_KEYFRAMES = 5, 320
MAX_PERIOD = 2000  # keyframes, among which the doer's stays are sought
THOROUGH_KEYFRAMES = 100  # among more, an act may well fall between the probes
# In log-odds.
LEAST_PEAK, PLAINLY_SO = 0.5, 1.0
# Whoever asks for an order has seen both things happen, and whoever asks "whether" hasn't.
LEAST_PEAKS = {"compare": DOUBTED_ODDS, "ever": PLAINLY_SO}
LEAST_RISE, PLAIN_RISE = 1.5, 3.0


class Claims:
    def __init__(self, looker: Looker, query: Query, search: Callable[[Subject], Search]) -> None:
        self._looker, self._query, self._search = looker, query, search
        self.is_in_doubt = False  # of any so far
        self._compared: dict[tuple[str, Claim], list[Visit] | None] = {}  # by the thing too

    def stretches(self, subject: Subject) -> Steps[list[Visit] | None]:
        """Those that are meant. None if nothing is claimed of the subject, or the frames don't tell."""
        if (claim := self._about(subject)) is None:
            return None
        if (subject.thing, claim) not in self._compared:
            self._compared[subject.thing, claim] = yield from self._stretches_of(subject, claim)
        stretches = self._compared[subject.thing, claim]
        if stretches and (near := subject.near) is not None:
            return [min(stretches, key=lambda each: each.distance(near))]
        return stretches and subject.among(stretches)

    def _stretches_of(self, subject: Subject, claim: Claim) -> Steps[list[Visit] | None]:
        doer, kind = Subject(subject.noun, subject.extra), self._query.kind
        may_be_a_visit = not subject.act and kind != "unsure" and (kind == "ever" or is_someone(doer.noun))
        keyframes = yield from self._to_compare(doer, may_be_a_visit)
        if len(keyframes) < LEAST_KEYFRAMES:
            return None
        if len(keyframes) > (THOROUGH_KEYFRAMES if kind == "ever" else MAX_KEYFRAMES):
            self.is_in_doubt |= not (subject.act or may_be_a_visit)  # the search is then for its doer alone
            return None
        found = yield from contrast(self._looker, keyframes, *claim, doer.thing)
        self.is_in_doubt |= found.peak < PLAINLY_SO or (kind == "compare" and found.rise < LEAST_RISE)
        if _stands_out(found, kind):  # the referee takes the doer for granted, and sees anyone's act
            odds = yield from check(self._looker, found.stretches[0].best, doer.noun)
            return found.stretches if odds > PLAINLY_ABSENT else None
        return [] if found.peak < DOUBTED_ODDS and len(keyframes) <= THOROUGH_KEYFRAMES else None

    def as_sought(self, subject: Subject) -> Subject:
        """Without its claim, if only its doer was searched for."""
        is_settled = subject.claim and self._compared.get((subject.thing, subject.claim)) is not None
        return subject if subject.act or is_settled else replace(subject, claim=None)

    def _about(self, subject: Subject) -> Claim | None:
        thing = subject.thing
        is_judged = self._looker.referee and not (takes_reading(thing) or whereabouts_in(thing))
        if not (is_judged and self._query.kind in (*TIMED, "unsure", "ever")):
            return None
        if subject.claim or not subject.act or subject.act.startswith("wearing"):  # which takes a close-up
            return subject.claim
        return Claim(question_about(thing).rstrip("?"), subject.definite)

    def _to_compare(self, doer: Subject, may_be_a_visit: bool) -> Steps[list[Keyframe]]:
        """All of a short period, since the search for the doer can fail too."""
        period = self._looker.journal.between(*self._query.when)
        if len(period) > MAX_PERIOD or (len(period) <= THOROUGH_KEYFRAMES and not may_be_a_visit):
            return period
        stays = yield from self._search(doer).visits(MAX_STAYS + 1 if may_be_a_visit else math.inf)
        own = [each for each in period if any(stay.start <= each.start <= stay.end for stay in stays)]
        is_a_visit = len(stays) > MAX_STAYS or len(own) < MOST_OF_THE_TIME * len(period)
        return [] if may_be_a_visit and is_a_visit else own


def _stands_out(found: Contrast, kind: str) -> bool:
    is_all_along = found.usual >= PLAINLY_SO and found.rise < PLAIN_RISE
    is_flat = kind != "compare" and (is_all_along or found.rise < LEAST_RISE)
    return not is_flat and found.peak >= LEAST_PEAKS.get(kind, LEAST_PEAK)
