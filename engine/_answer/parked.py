"""Where cars are parked, a question about one's coming or passing means the others."""

from longwatch.engine._base import Steps
from longwatch.engine._journal import BLINK_SECONDS, Looker, Traffic, Visit, is_a_vehicle, traffic_in
from longwatch.engine._wording import Query, Subject

LONG_SECONDS = 30.0  # a vehicle that is seen for less isn't parked, unless it is there from the start
MAX_STAYS = 4  # of parked vehicles, that are searched for passing ones
AROUND_SECONDS = 10.0  # to either side of a time that has been spoken of


def may_have_passed(query: Query, subject: Subject) -> bool:
    is_of_a_coming = query.kind == "way" or (query.is_coming and query.kind in ("count", "when"))
    return is_a_vehicle(subject.thing) and (query.is_of_passing or is_of_a_coming or subject.near is not None)


def among_the_parked(
    looker: Looker, query: Query, subject: Subject, visits: list[Visit]
) -> Steps[Traffic | None]:
    """None if nothing is parked, or if a parked one may be meant since no other fits."""
    near, (since, until) = subject.near, query.when
    if near is not None:
        since, until = near - AROUND_SECONDS, near + AROUND_SECONDS
    first, found, tried = looker.journal.keyframes[0].start, list[Visit](), list[Traffic]()
    for visit in visits:
        is_long = visit.seconds >= LONG_SECONDS or visit.start <= first
        is_wanted = is_long and len(tried) < MAX_STAYS
        own = (yield from traffic_in(looker, visit, subject.thing, since, until)) if is_wanted else None
        passings = own.passings if own else []
        has_come = visit.start > first and all(each.start > visit.start + BLINK_SECONDS for each in passings)
        found += [visit] * (own is None or has_come) + passings
        tried += filter(None, [own])
    if near is None:
        meant = subject.among(found)
    else:
        meant = sorted(
            (each for each in found if each.start <= near <= each.end), key=lambda each: -each.start
        )[:1]
    is_answered = meant or (query.is_of_passing and near is None)
    return Traffic(meant, any(each.is_sampled for each in tried)) if tried and is_answered else None
