"""Answers that are worked out from one thing's visits: whether, when, how long and how often."""

from longwatch.engine._answer.reply import MAX_LISTED, Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import GAP_SECONDS
from longwatch.engine._wording import PERSON, option_number


def ever(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    subject, say = reply.query.subjects[0], reply.say
    search = reply.search(subject)
    is_plain = not reply.query.is_leaving and subject.near is None and not subject.ordinal
    if not (visits := (yield from (search.visits(limit=1) if is_plain else reply.visits(subject)))):
        reply.not_seen(subject, lead="No. ")
        return
    if reply.query.is_leaving:
        reply.write(f"{'No' if say.is_ongoing(visits[0]) else 'Yes'}. {say.departures(visits)}")
        return
    reply.write("Yes,")  # the times can take many more looks
    if is_plain and not reply.draft.is_full:
        visits = yield from search.visits(limit=MAX_LISTED + 1)
    reply.cite([visit.best for visit in visits])
    reply.write(f" {say.stays(visits[-MAX_LISTED:])}{', among other times' * (len(visits) > MAX_LISTED)}.")


def when(reply: Reply) -> Steps[None]:
    subject, is_leaving = reply.query.subjects[0], reply.query.is_leaving
    if not (visits := (yield from reply.visits(subject))):
        reply.not_seen(subject)
    elif reply.has_form:
        times = [visit.end if is_leaving else visit.start for visit in visits]
        reply.choose(
            lambda option: min(abs(time - reply.clock.time_in(option)) for time in times), GAP_SECONDS
        )
    else:
        reply.write(reply.say.departures(visits) if is_leaving else reply.say.arrivals(visits))


def duration(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    subject, (since, until) = reply.query.subjects[0], reply.query.when
    if visits := (yield from reply.visits(subject)):
        within = [
            visit._replace(start=max(visit.start, since), end=min(visit.end, until)) for visit in visits
        ]
        reply.write(reply.say.lengths(within))
    else:
        reply.not_seen(subject)


def count(reply: Reply) -> Steps[None]:
    subject, is_leaving = reply.query.subjects[0], reply.query.is_leaving
    search = reply.search(subject)
    visits = yield from search.visits()
    counted = [visit for visit in visits if not (is_leaving and reply.say.is_ongoing(visit))]
    reply.cite([visit.best for visit in visits])
    if reply.has_form:
        reply.choose(lambda option: abs(option_number(option) - len(counted)))
    elif counted:
        reply.write(reply.say.count(counted, is_leaving, search.is_cut_short) + reply.blind_spots())
    elif visits:
        reply.write(f"Never. {reply.say.departures(visits)}")
    else:
        reply.not_seen(subject, lead="None. ")


def describe(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    subject = reply.query.subjects[0]
    if visits := (yield from reply.visits(subject)):
        entries = [(visit.start, visit.best) for visit in visits]
        yield from reply.captions(entries, "visits", of_people=subject.noun == PERSON.noun)
    else:
        reply.not_seen(subject)


def unsure(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    subject = reply.query.subjects[0]
    if visits := (yield from reply.visits(subject)):
        reply.write(
            f"I can't time that from single pictures. I saw {subject.definite} {reply.say.stays(visits)}."
        )
    else:
        reply.not_seen(subject)
