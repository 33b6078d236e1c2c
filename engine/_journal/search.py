"""Finding a thing's visits. The index says where to look, the check decides, and few frames need a look."""

import bisect
import itertools
import math
import re
import statistics
from collections.abc import Iterator
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from longwatch.engine._base import Sighting, Steps
from longwatch.engine._journal.checking import check
from longwatch.engine._journal.counting import number_of
from longwatch.engine._journal.crowds import course_in_a_crowd, has_a_crowd, likeliest_in_a_crowd
from longwatch.engine._journal.detectable import ANYONE, kind_of
from longwatch.engine._journal.following import MAX_TOGETHER, Place, course_of
from longwatch.engine._journal.keyframe import Keyframe, longest_pause
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.spotting import LIKELY, spots
from longwatch.engine._journal.traits import head_of

# Unlike frames in a row that fail the check before the rest are given up; twice as many before a first find.
PATIENCE = 3
CLEAR_NO = -1.5  # log-odds; such a failure counts twice
CLEAR_YES = 0.5  # a weaker yes vouches for only a few twins, and sets no bar for the index's scores
WEAK_YES_TWINS = 2
SURE_ODDS = 1.8  # of a search's weaker finds, about half are wrong
FIRST_YES = 0.4  # a watch's default threshold; a weaker yes only carries a visit on
TWIN = 0.97  # cosine; frames this alike share a verdict
SCORE_MARGIN = 0.005  # index scores this near are not told apart
SUDDEN_FALL = 0.03  # of the score; a leg in view can score as low as an empty room, and set the bar there
BLINK_SECONDS = 2.5  # a visit goes on through a shorter absence
SHORT_ABSENCE_SECONDS = 8.0
MAX_LOOKS = 600
DOUBTED_ODDS = -1.0  # the check's bar for what a question takes for granted
PLAINLY_ABSENT = -2.5  # log-odds
# The check is unsure of what people wear, where the index tells them apart if a visit's scores are pooled.
DESCRIBED_PERSON = re.compile(r"(?=(\S+ ){2}).*\b(man|woman|person|child|boy|girl)\b")
# By looks, which last as long as the visit. A posture or a place doesn't.
SORT_OF_PERSON = re.compile(r"(?!a person$).*\b(man|woman|person|child|boy|girl)( (in|with|wearing) .*)?$")
MAX_LONE_KEYFRAMES = 120  # in a longer stay, one person may have taken another's place
SAME_PERSON = 0.8  # cosine
WORSE_MATCH, FAR_WORSE_MATCH = 1.0, 4.0  # log-odds
OTHER_PERSON = 0.015  # a visit whose scores are this far below those of the best is someone else's


class Visit(NamedTuple):
    start: float
    end: float
    best: Keyframe
    odds: float  # the check's, on the frame that it was found by
    course: tuple[Place, ...] = ()  # of one that has been picked out from others

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def distance(self, time: float) -> float:
        """Seconds; negative inside it."""
        return max(self.start - time, time - self.end)

    def overlaps(self, other: "Visit") -> bool:
        return self.start <= other.end and other.start <= self.end

    def within(self, since: float, until: float) -> "Visit":
        return self._replace(start=max(self.start, since), end=min(self.end, until))

    @property
    def sighting(self) -> Sighting:
        return Sighting(self.start, self.end, 1 / (1 + math.exp(-self.odds)), self.best.id)


class Search:
    """For a thing's visits that touch a period, each whole. Later calls go on from earlier ones."""

    def __init__(self, looker: Looker, thing: str, since: float, until: float, least_odds: float = 0) -> None:
        self._looker, self._thing, self._least_odds = looker, thing, least_odds
        self._since, self._until = since, until
        self._keyframes = keyframes = list(looker.journal.keyframes)
        self._vectors = torch.stack([each.vector for each in keyframes]) if keyframes else torch.empty(0)
        self._scores: list[float] = []
        self._is_open = torch.ones(len(keyframes), dtype=torch.bool)  # neither in a visit nor ruled out
        self._is_sought = torch.tensor(
            [each.end >= since and each.start <= until for each in keyframes], dtype=torch.bool
        )
        self._is_described = bool(DESCRIBED_PERSON.match(thing))
        self._anyone = Search(looker, "a person", since, until) if SORT_OF_PERSON.match(thing) else None
        self._found: list[Visit] = []
        self._lowest_yes, self._highest_no = math.inf, -math.inf  # index scores of the frames looked at
        self._looks, self._is_swept = 0, False
        self._longest_pause = longest_pause(keyframes)

    @property
    def is_cut_short(self) -> bool:
        return self._looks >= MAX_LOOKS

    @property
    def _patience(self) -> int:
        return PATIENCE * (1 if self._found else 2)

    def visits(
        self, limit: float = math.inf, only: Literal["first", "last"] | None = None
    ) -> Steps[list[Visit]]:
        """Oldest first. With a `limit`, the clearest so many."""
        misses = 0
        while misses < self._patience and len(self._joined()) < limit and not self.is_cut_short:
            if only and self._found:
                edge = self._joined()[0].start if only == "first" else self._joined()[-1].end
                starts = torch.tensor([each.start for each in self._keyframes], dtype=torch.float64)
                self._is_sought &= starts < edge if only == "first" else starts > edge
            if not (candidates := self._is_open & self._is_sought).any():
                break
            odds = yield from self._try((yield from self._likeliest_of(candidates)))
            misses = 0 if odds > 0 else misses + 1 + (odds < CLEAR_NO)
        if self._is_described and self._anyone and not (self._found or self._is_swept):
            yield from self._sweep_a_crowd()
        yield from self._look_between()
        joined = self._joined()
        return joined if only is None else joined[:1] if only == "first" else joined[-1:]

    def _sweep_a_crowd(self) -> Steps[None]:
        self._is_swept = True
        sought = list(itertools.compress(self._keyframes, self._is_sought.tolist()))
        if (yield from has_a_crowd(self._looker, sought)):
            keyframe = yield from likeliest_in_a_crowd(self._looker, sought, self._thing)
            if keyframe and self._is_open[at := self._keyframes.index(keyframe)]:
                yield from self._try(at)

    def _look_between(self) -> Steps[None]:
        """A short absence gets a look, since the index's scores can dip for a small thing that has stayed."""
        for before, after in itertools.pairwise(self._joined()):
            between = [each for each in self._keyframes if before.end < each.start < after.start]
            if between and after.start - before.end <= SHORT_ABSENCE_SECONDS and not self.is_cut_short:
                self._looks += 1
                if (yield from self._goes_on_in(middle := between[len(between) // 2])):
                    self._found.append(Visit(before.end, after.start, middle, 0))

    def _goes_on_in(self, keyframe: Keyframe) -> Steps[bool]:
        """Between two yeses the detector is believed: the model overlooks someone at the picture's edge."""
        if (yield from check(self._looker, keyframe, self._thing)) >= FIRST_YES:
            return True
        is_anyone = kind_of(self._thing) == ANYONE
        return is_anyone and bool((yield from spots(self._looker.journal.index, keyframe, ANYONE, LIKELY)))

    def around(self, time: float) -> Steps[list[Visit]]:
        """The visit nearest to this time, if there is any."""
        if self._keyframes:
            nearest = min(range(len(self._keyframes)), key=lambda at: self._keyframes[at].distance(time))
            if visit := (yield from self.covering(nearest)):
                return [(yield from self._grown(visit, nearest))]
        visits = yield from self.visits()
        return sorted(visits, key=lambda visit: visit.distance(time))[:1]

    def covering(self, at: int) -> Steps[Visit | None]:
        """The visit that the keyframe in this place is a part of."""
        yield from self._rank()
        if self._is_open[at]:
            yield from self._try(at)
        start = self._keyframes[at].start
        return next((visit for visit in self._joined() if visit.start <= start <= visit.end), None)

    def _grown(self, visit: Visit, at: int) -> Steps[Visit]:
        """By what lies a short absence away and joins it. The rest of the period isn't searched."""
        is_sought = self._is_sought
        while True:
            near = self._places_between(
                visit.start - SHORT_ABSENCE_SECONDS, visit.end + SHORT_ABSENCE_SECONDS
            )
            self._is_sought = torch.zeros_like(is_sought)
            self._is_sought[near.start : near.stop] = is_sought[near.start : near.stop]
            yield from self.visits()
            self._is_sought, before, visit = is_sought, visit, (yield from self.covering(at)) or visit
            if visit[:2] == before[:2]:
                return visit

    def likeliest(self) -> Steps[Keyframe]:
        """By the index alone."""
        return self._keyframes[(yield from self._likeliest_of(self._is_sought))]

    def _likeliest_of(self, candidates: Tensor) -> Steps[int]:
        scores = torch.tensor((yield from self._rank()))
        scores = (scores + 2 * self._steady_scores()) / 3 if self._is_described else scores
        return int(scores.masked_fill(~candidates, -math.inf).argmax())

    def _steady_scores(self) -> Tensor:
        """The median of each three neighbours, since someone half in view can look like anyone."""
        return (
            torch.tensor([self._scores[0], *self._scores, self._scores[-1]]).unfold(0, 3, 1).median(1).values
        )

    def _rank(self) -> Steps[list[float]]:
        if not self._scores:
            self._scores = yield from self._looker.scores(self._keyframes, self._thing)
        return self._scores

    def _try(self, at: int) -> Steps[float]:
        if (odds := (yield from self._look(at))) <= 0:
            return odds
        if odds < FIRST_YES and not self._least_odds:
            self._is_sought[at] = False  # a visit may still spread to it
            return 0
        stay, clearest = (yield from self._lone_stay(at)), None
        if is_lone := bool(stay):  # one frame can mislead, as when she has her back to the camera
            self._is_open[stay.start : stay.stop] = False
            verdicts = []
            for probe in self._probes(stay):
                verdicts.append((yield from self._look(probe)))
            odds = statistics.median(verdicts)
        elif own := (yield from self._course_among_others(at)):
            stay = self._places_between(own[0].keyframe.start, own[-1].keyframe.end)
            sought = [
                each
                for each in own
                if each.keyframe.end >= self._since and each.keyframe.start <= self._until
            ]
            clearest = max(sought or own, key=lambda each: each.spot.clarity).keyframe
            self._is_open[stay.start : stay.stop] = False
        if odds > 0:
            self._is_open[at] = False
            own_odds = odds + self._least_odds
            self._least_odds = self._least_odds if self._found else self._bar_below(own_odds)
            first = stay[0] if stay else (yield from self._reach(at, odds, -1))
            last = stay[-1] if stay else (yield from self._reach(at, odds, 1))
            # At its ends a thing is half in view.
            inner = [each for each in range(first + 1, last) if self._is_sought[each]]
            best = clearest or self._keyframes[max(inner or [at], key=self._scores.__getitem__)]
            if self._is_described:
                self._rule_out_worse_matches(range(first, last + 1), is_lone)
            self._found.append(Visit(self._keyframes[first].start, self._keyframes[last].end, best, own_odds))
        return odds

    def _rule_out_worse_matches(self, found: range, is_lone: bool) -> None:
        least = statistics.median(self._scores[found.start : found.stop]) - OTHER_PERSON
        self._is_sought &= self._steady_scores() >= least

    def _bar_below(self, best: float) -> float:
        """The rest are judged against the best match, since the check half agrees to a near miss."""
        if self._is_described:
            return min(FIRST_YES, max(DOUBTED_ODDS, best - WORSE_MATCH))
        is_detected = (kind := kind_of(head_of(self._thing))) and (kind.is_exact or self._anyone)
        return self._least_odds if is_detected else max(self._least_odds, best - FAR_WORSE_MATCH)

    def _lone_stay(self, at: int) -> Steps[range]:
        """If a sort of person is sought, and someone came alone: the keyframes from then until they left."""
        if self._anyone is None or not (visit := (yield from self._anyone.covering(at))):
            return range(0)
        stay = self._places_between(visit.start, visit.end)
        probes = self._vectors[_quartiles(stay)]
        if len(stay) > MAX_LONE_KEYFRAMES or (probes @ probes.T).min() < SAME_PERSON:
            return range(0)
        for probe in self._probes(stay):
            if (yield from number_of(self._looker, self._keyframes[probe], "people")) > 1:
                return range(0)
        return stay

    def _probes(self, stay: range) -> list[int]:
        return _quartiles(stay)

    def _course_among_others(self, at: int) -> Steps[list[Place] | None]:
        """Of a sort of person, whose hair and clothes show in only some of their frames."""
        if self._anyone is None or not (visit := (yield from self._anyone.covering(at))):
            return None
        keyframe, stay = self._keyframes[at], self._places_between(visit.start, visit.end)
        people = yield from spots(self._looker.journal.index, keyframe, ANYONE)
        is_a_crowd = len(people or ()) > MAX_TOGETHER
        if len(people or ()) <= 1 or (is_a_crowd and not self._is_described):
            return None
        follow = course_in_a_crowd if is_a_crowd else course_of
        return (
            yield from follow(self._looker, self._keyframes[stay.start : stay.stop], keyframe, self._thing)
        )

    def _places_between(self, since: float, until: float) -> range:
        starts = [each.start for each in self._keyframes]
        return range(bisect.bisect_left(starts, since), bisect.bisect_right(starts, until))

    def _reach(self, at: int, odds: float, direction: int) -> Steps[int]:
        """Its last place that way. A small thing hardly moves the scores, so "all along" gets a look."""
        furthest = yield from self._spread(at, odds, direction)
        if furthest == at or 0 < furthest < len(self._keyframes) - 1 or (yield from self._shows(furthest)):
            return furthest
        edge = yield from self._edge(at, furthest)
        self._is_open[min(edge, furthest) + 1 : max(edge, furthest)] = True  # it may be back there
        return edge

    def _onward(self, at: int, direction: int) -> Iterator[int]:
        """The places that are still open, up to a pause in the pictures."""
        while 0 <= (next_at := at + direction) < len(self._keyframes) and self._is_open[next_at]:
            before, after = (self._keyframes[each] for each in sorted((at, next_at)))
            if after.start - before.end > self._longest_pause:
                return
            yield (at := next_at)

    def _spread(self, at: int, odds: float, direction: int) -> Steps[int]:
        """Only a frame whose score lies between a yes and a no needs a look."""
        checked = at  # twins are of this one, since twins of twins could drift to an empty room
        for next_at in self._onward(at, direction):
            score, checked_score = self._scores[next_at], self._scores[checked]
            is_sure = score >= self._lowest_yes - SCORE_MARGIN and score > self._highest_no
            is_sure &= score > self._scores[at] - SUDDEN_FALL
            is_twin = float(self._vectors[checked] @ self._vectors[next_at]) >= TWIN
            is_twin &= score >= checked_score - 2 * SCORE_MARGIN
            if not is_sure and not (
                is_twin and (odds > CLEAR_YES or abs(next_at - checked) <= WEAK_YES_TWINS)
            ):
                is_hopeless = score < min(self._highest_no + SCORE_MARGIN, checked_score - 4 * SCORE_MARGIN)
                if is_hopeless or self.is_cut_short or (odds := (yield from self._look(next_at))) <= 0:
                    break
                checked = next_at
            self._is_open[at := next_at] = False
        return at

    def _edge(self, inside: int, outside: int) -> Steps[int]:
        while abs(outside - inside) > 1:
            is_shown = yield from self._shows(middle := (inside + outside) // 2)
            inside, outside = (middle, outside) if is_shown else (inside, middle)
        return inside

    def _shows(self, at: int) -> Steps[bool]:
        return (yield from self._look(at)) > 0

    def _look(self, at: int) -> Steps[float]:
        odds, score = (yield from self._above_the_bar(self._keyframes[at])), self._scores[at]
        self._looks += 1
        if odds > CLEAR_YES:
            self._lowest_yes = min(self._lowest_yes, score)
        elif odds <= 0:
            self._is_open[at] = False
            yield from self._rule_out_others(at)
        return odds

    def _above_the_bar(self, keyframe: Keyframe) -> Steps[float]:
        return (yield from check(self._looker, keyframe, self._thing)) - self._least_odds

    def _rule_out_others(self, at: int) -> Steps[None]:
        """By a no for this one. In a crowd, whoever is sought may only be hidden."""
        kind, score = ANYONE if self._anyone else None, self._scores[at]
        if len((yield from spots(self._looker.journal.index, self._keyframes[at], kind)) or ()) <= 1:
            self._highest_no = max(self._highest_no, score)
            # A twin may differ in just the small thing that is sought, but then it scores higher.
            is_no_better = torch.tensor(self._scores) <= score + SCORE_MARGIN
            self._is_open &= ~(is_no_better & (self._vectors @ self._vectors[at] >= TWIN))

    def _joined(self) -> list[Visit]:
        joined: list[Visit] = []
        for visit in sorted(self._found, key=lambda each: each.start):
            if joined and visit.start - joined[-1].end <= BLINK_SECONDS:
                clearer = max(joined[-1], visit, key=lambda each: each.odds)
                joined[-1] = clearer._replace(start=joined[-1].start, end=visit.end)
            else:
                joined.append(visit)
        stays = [each for each in joined if each.seconds > BLINK_SECONDS]
        return stays if self._anyone and stays else joined  # a glimpse is likelier of someone else


def _quartiles(places: range) -> list[int]:
    return [places[len(places) * quarter // 4] for quarter in (1, 2, 3)]
