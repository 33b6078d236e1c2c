"""The visits that a question means by its subject: all of them, the third, or the one just spoken of."""

import math
from dataclasses import replace

from longwatch.engine._answer.claims import TIMED, Claims
from longwatch.engine._answer.lighting import spells_of_light
from longwatch.engine._answer.parked import among_the_parked, may_have_passed
from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    BLINK_SECONDS,
    DESCRIBED_PERSON,
    DOUBTED_ODDS,
    FIRST_YES,
    LIKELY,
    OTHER_SEX,
    SURE_ODDS,
    ActSearch,
    Census,
    Looker,
    Search,
    Traffic,
    Visit,
    check,
    close_spells,
    close_up_of,
    individuals,
    kind_of,
    movements,
    rejoined,
    spots,
    standstills,
    whereabouts_in,
)
from longwatch.engine._wording import (
    ANIMAL,
    CLOSE,
    MOVING,
    PERSON,
    STILL,
    Query,
    Subject,
    is_alive,
    is_someone,
)

MAX_TOLD_APART = 8  # visits; each takes a few detections
MAX_ENLARGED = 2  # visits
PLAINLY_THE_OTHER, FAR_WEAKER = 1.5, 2.0  # log-odds


class Finder:
    def __init__(self, looker: Looker, query: Query) -> None:
        self._looker, self._query = looker, query
        self._searches: dict[tuple[Subject, float], Search] = {}
        self._traffic: dict[Subject, Traffic | None] = {}
        self.claims = Claims(looker, query, self.search)

    @property
    def is_sampled(self) -> bool:
        return any(each.is_sampled for each in self._traffic.values() if each)

    @property
    def is_cut_short(self) -> bool:
        return self.is_sampled or any(search.is_cut_short for search in self._searches.values())

    def search(self, subject: Subject, least_odds: float = 0) -> Search:
        """A later call for the same subject goes on with the same search."""
        if (key := (subject, least_odds)) not in self._searches:
            search = Census if self._query.is_of_all_who_fit else Search
            search = ActSearch if subject.act or whereabouts_in(subject.thing) else search
            self._searches[key] = search(self._looker, subject.thing, *self._query.when, least_odds)
        return self._searches[key]

    def stays(self, subject: Subject, limit: float = math.inf) -> Steps[list[Visit]]:
        """Like `visits`, but "the third person" may have come while others were there."""
        place, near = subject.ordinal, subject.near
        if subject.turn:
            return (yield from self.visits(subject))
        if subject.is_gone and near is None:
            everyone = yield from self.visits(replace(subject, ordinal=None))
            newest = self._looker.journal.keyframes[-1].end
            gone = [each for each in everyone if each.end < newest] or (
                yield from self.apart(everyone, subject)
            )
            return sorted((each for each in gone if each.end < newest), key=lambda each: each.end)[-1:]
        if near is None and place is not None and place not in (0, -1):
            everyone = yield from self.visits(replace(subject, ordinal=None))
            enough = place + 1 if place > 0 else math.inf
            return subject.among((yield from self.apart(everyone, subject, enough)))
        visits = yield from self.visits(subject, limit)
        if not visits or (near is None and place is None):
            return visits
        stays = yield from self.apart(visits, subject)
        times = [each.end if self._query.is_leaving and near is None else each.start for each in stays]
        meant = near if near is not None else min(times) if place == 0 else max(times)
        own = [each for each, time in zip(stays, times, strict=True) if abs(time - meant) <= BLINK_SECONDS]
        if len(own) != 1 and near is not None and place in (0, -1):  # then `near` is only a time within it
            own = [(min if place == 0 else max)(stays, key=lambda each: each.start)]
        return own if len(own) == 1 else visits

    def apart(self, visits: list[Visit], subject: Subject, enough: float = math.inf) -> Steps[list[Visit]]:
        """With a visit for each of those who were there together."""
        stays: list[Visit] = []
        for visit in visits:
            is_wanted = len(visits) <= MAX_TOLD_APART and len(stays) < enough and not self.has_parked(subject)
            stays += (yield from individuals(self._looker, visit, subject.thing)) if is_wanted else [visit]
        return stays

    def visits(self, subject: Subject, limit: float = math.inf) -> Steps[list[Visit]]:
        if (spells := (yield from spells_of_light(self._looker, self._query, subject))) is not None:
            return spells
        if subject.turn and subject.near is not None:
            everyone = yield from self.visits(replace(subject, turn="", near=None))
            return _beside((yield from self.apart(everyone, subject)), subject.near, subject.turn)
        if subject.act in (MOVING, STILL, CLOSE):
            found = yield from self._by_following(
                replace(subject, act="", claim=None, ordinal=None, near=None), subject.act
            )
            return subject.among(found)
        if may_have_passed(self._query, subject) and (passed := (yield from self._passing(subject))):
            return passed.passings
        return (yield from self._as_claimed(subject, limit))

    def _as_claimed(self, subject: Subject, limit: float) -> Steps[list[Visit]]:
        is_searched_first = self._query.kind == "ever" and subject.act  # one good frame makes a quick yes
        if not is_searched_first and (stretches := (yield from self.claims.stretches(subject))) is not None:
            return stretches
        visits = yield from self._searched(subject, limit)
        if is_searched_first and not visits:
            return (yield from self.claims.stretches(subject)) or []
        if subject.goal and self._is_all_along(visits):  # so its coming isn't meant
            return (yield from self.visits(replace(subject, act=subject.goal, goal="", claim=None), limit))
        if self._query.kind in TIMED and self._is_all_along(visits):
            visits = (yield from self._when_plainer(subject, visits[0], limit)) or visits
        return visits or (yield from self._taken_for_granted(subject, limit))

    def _searched(self, subject: Subject, limit: float) -> Steps[list[Visit]]:
        if subject.act or subject.is_a_state or is_alive(subject.noun):
            return (yield from _meant(self.search(subject), subject, limit))
        is_of_a_whole_stay = self._query.kind == "duration" and subject.near is None
        sought = replace(subject, ordinal=None) if is_of_a_whole_stay else subject
        visits = yield from _meant(self.search(subject), sought, limit)
        visits = yield from rejoined(self._looker, visits, subject.thing)
        return subject.among(visits) if is_of_a_whole_stay else visits

    def _taken_for_granted(self, subject: Subject, limit: float) -> Steps[list[Visit]]:
        """The asker has seen the man with the cap, so a doubt about his cap doesn't rule him out."""
        is_granted = self._query.kind != "ever" and DESCRIBED_PERSON.match(subject.thing)
        is_doubted = is_granted or self._query.kind == "detail"
        if is_doubted and (visits := (yield from _meant(self.search(subject, DOUBTED_ODDS), subject, limit))):
            return visits
        is_known = subject.is_pronoun or self._query.is_about_a_known_thing
        if is_known and (subject.thing in OTHER_SEX or subject.is_a_role):
            return (yield from self._only_visit(subject))
        return (yield from self._by_close_ups(subject)) if is_granted and not subject.act else []

    def has_parked(self, subject: Subject) -> bool:
        """Whether some of its kind were parked, and only the passing ones were taken."""
        return any(passed and each.thing == subject.thing for each, passed in self._traffic.items())

    def _passing(self, subject: Subject) -> Steps[Traffic | None]:
        if subject not in self._traffic:
            visits = yield from _meant(self.search(subject), replace(subject, ordinal=None), math.inf)
            self._traffic[subject] = yield from among_the_parked(self._looker, self._query, subject, visits)
        return self._traffic[subject]

    def _is_all_along(self, visits: list[Visit]) -> bool:
        keyframes = self._looker.journal.keyframes
        return [each[:2] for each in visits] == [(keyframes[0].start, keyframes[-1].end)]

    def _when_plainer(self, subject: Subject, visit: Visit, limit: float) -> Steps[list[Visit]]:
        """Whoever asks its time has seen it absent, so a weak yes at either end is of something like it."""
        if subject.act or kind_of(subject.noun) or is_someone(subject.noun) or visit.odds < SURE_ODDS:
            return []
        keyframes = self._looker.journal.keyframes
        weakest = math.inf
        for each in (keyframes[0], keyframes[-1]):
            weakest = min(weakest, (yield from check(self._looker, each, subject.thing)))
        if weakest >= min(SURE_ODDS, visit.odds - FAR_WEAKER):
            return []
        return (yield from _meant(self.search(subject, (weakest + visit.odds) / 2), subject, limit))

    def _by_close_ups(self, subject: Subject) -> Steps[list[Visit]]:
        """The check gives up on the looks of someone small before it enlarges them."""
        looker, found = self._looker, []
        anyone = yield from self.search(PERSON).visits(limit=MAX_ENLARGED + 1)
        for visit in anyone if len(anyone) <= MAX_ENLARGED else ():
            for keyframe in (visit.best, looker.journal.nearest(visit.start + visit.seconds / 3)):
                people = yield from spots(looker.journal.index, keyframe, kind_of(PERSON.noun), LIKELY)
                close_up = len(people or ()) == 1 and (
                    yield from close_up_of(looker, keyframe, subject.thing)
                )
                if close_up and (yield from check(looker, close_up, subject.thing)) >= FIRST_YES:
                    found.append(visit._replace(best=keyframe))
                    break
        return subject.among(found)

    def _by_following(self, doer: Subject, act: str) -> Steps[list[Visit]]:
        visits, found = (yield from self.visits(doer)), list[Visit]()
        if act == MOVING:
            return (yield from movements(self._looker, visits, doer.thing))
        for visit in visits:
            spells = standstills if act == STILL else close_spells
            found += (yield from spells(self._looker, visit, doer.thing)) or ()
        if act == CLOSE and not found:  # it may have been close all along
            return (yield from self.search(replace(doer, act=act)).visits())
        return found

    def _only_visit(self, subject: Subject) -> Steps[list[Visit]]:
        """Whoever says "the woman" of the only one who came means her, if she is too small to tell."""
        anyone = yield from self.search(PERSON).visits(limit=2)
        if subject.is_pronoun:  # where there is nobody
            anyone = anyone or (yield from self.search(ANIMAL).visits(limit=2))
        elif (
            anyone
            and not subject.is_a_role
            and (yield from check(self._looker, anyone[0].best, OTHER_SEX[subject.thing])) > PLAINLY_THE_OTHER
        ):
            return []
        return anyone if len(anyone) == 1 else []


def _beside(visits: list[Visit], time: float, turn: str) -> list[Visit]:
    """The next after the visit of this time, the one before it, or the nearest other."""
    later = [each for each in visits if each.start > time + BLINK_SECONDS][:1]
    earlier = [each for each in visits if each.end < time - BLINK_SECONDS][-1:]
    return later if turn == "next" else earlier if turn == "previous" else later or earlier


def _meant(search: Search, subject: Subject, limit: float) -> Steps[list[Visit]]:
    place = subject.ordinal
    if subject.near is not None:
        return (yield from search.around(subject.near))
    if place is None:
        return (yield from search.visits(limit))
    if place in (0, -1):
        return (yield from search.visits(only="first" if place == 0 else "last"))
    return subject.among((yield from search.visits()))
