"""Answers that are worked out from one thing's visits: whether, when, how long and how often."""

import math
import re
from dataclasses import replace

from longwatch.engine._answer.reply import MAX_LISTED, Reply
from longwatch.engine._answer.tallies import share_of
from longwatch.engine._base import Steps, plural
from longwatch.engine._journal import (
    BLINK_SECONDS,
    GAP_SECONDS,
    MAX_TOGETHER,
    SURE_ODDS,
    Visit,
    number_of,
)
from longwatch.engine._wording import PERSON, When, is_alive, say_length

JOINING = re.compile(r"\b((c[oa]m|walk)\w* in(to|side)?|arriv\w+|enter\w*|join\w*|else)\b")
WHO_IS_MEANT = (
    "I can't tell who or what you mean, and I know nobody by name. "
    'Say what to look for, such as "a man in a red coat".'
)


def ever(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    query, say = reply.query, reply.say
    subject = query.subjects[0]
    is_any_visit = not (
        query.is_leaving
        or query.is_of_a_changed_state
        or (query.is_coming and query.when.since > reply.clock.first)
    )
    visits = yield from reply.visits(subject, limit=1 if is_any_visit else math.inf)
    if _is_of_a_change(reply) and say.is_all_along(visits):
        yield from _joined_or_left(reply, visits)
    elif not (counted := those_that_count(reply, visits)):
        say_none_counts(reply, visits, "No. ")
    elif query.is_leaving:
        reply.write(f"Yes. {say.departures(subject, counted)}")
    else:
        is_unchecked = subject.claim is not None and reply.finder.claims.as_sought(subject).claim is None
        is_in_doubt = is_unchecked or reply.finder.claims.is_in_doubt
        is_sure = max(each.odds for each in counted) >= SURE_ODDS and not is_in_doubt
        reply.write("Yes," if is_sure else "Yes, I think so,")  # the times can take many more looks
        if is_any_visit and not reply.draft.is_full:
            counted = yield from reply.visits(subject, limit=MAX_LISTED + 1)
        reply.write(
            f" {say.stays(counted[-MAX_LISTED:])}{', among other times' * (len(counted) > MAX_LISTED)}."
        )
        reply.remark(f" But I could only confirm that {say.name(subject)} was in view." * is_unchecked)


def _is_of_a_change(reply: Reply) -> bool:
    """In who is there. "Did anyone come by?" is true of someone who was there from the start."""
    query = reply.query
    is_of_anyone = query.subjects == (PERSON,) and query.when == When()
    return is_of_anyone and (query.is_leaving or (query.is_coming and bool(JOINING.search(query.text))))


def _joined_or_left(reply: Reply, visits: list[Visit]) -> Steps[None]:
    """While someone was in view all along."""
    (first, last), say = reply.say.watched, reply.say
    stays = yield from reply.finder.apart(visits, PERSON)
    if reply.query.is_leaving and (gone := [each for each in stays if each.end < last - BLINK_SECONDS]):
        reply.write(f"Yes. {say.departures(PERSON, gone)}")
    elif reply.query.is_coming and (come := [each for each in stays if each.start > first + BLINK_SECONDS]):
        reply.write(f"Yes. {say.arrivals(come)}")
    elif (yield from number_of(reply.looker, visits[0].best, plural(PERSON.noun))) > MAX_TOGETHER:
        reply.write(f"I can't tell among so many. {say.in_view(PERSON, visits)}")
    else:
        reply.write(f"No. {say.in_view(PERSON, visits)}")


def when(reply: Reply) -> Steps[None]:
    is_leaving = reply.query.is_leaving
    visits = yield from reply.visits(reply.query.subjects[0])
    if not (counted := those_that_count(reply, visits)):
        say_none_counts(reply, visits, "")
    elif reply.has_form:
        times = [visit.end if is_leaving else visit.start for visit in counted]
        reply.choose(
            lambda option: min(abs(time - reply.clock.time_in(option)) for time in times), GAP_SECONDS
        )
    else:
        say, subject = reply.say, reply.query.subjects[0]
        told = say.departures(subject, visits) if is_leaving else say.arrivals(counted)
        reply.write(_time_since(reply, counted) + told + reply.caveats())


def _time_since(reply: Reply, visits: list[Visit]) -> str:
    """Of the latest, for "How long ago ...?". Or from the start until the first."""
    query = reply.query
    if query.asks_for_the_wait and (wait := visits[0].start - reply.clock.first) > 0:
        return f"About {say_length(wait)}. "
    if not query.asks_how_long_ago:
        return ""
    has_ended = not query.is_coming and not reply.say.is_ongoing(visits[-1])
    return f"About {say_length(reply.clock.now - (visits[-1].end if has_ended else visits[-1].start))} ago. "


def duration(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    if visits := (yield from reply.visits(subject := reply.query.subjects[0])):
        own = reply.meant_of(visits) or visits
        told = reply.say.lengths(own, reply.finder.claims.as_sought(subject))
        reply.write(share_of(reply, own) + told + reply.caveats())
    else:
        say_none_counts(reply, visits, "")


def describe(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    subject = reply.query.subjects[0]
    visits, remark = (yield from reply.visits(subject)), ""
    if not visits and reply.query.is_about_people and subject.thing != PERSON.thing:
        # An act may fall between two frames, but whoever did it was there for longer.
        visits = yield from reply.visits(subject := replace(PERSON, ordinal=subject.ordinal))
        remark = "\nThat is who was there, but I didn't see it done."
    if visits:
        if subject.ordinal is None:
            visits = yield from reply.finder.apart(visits, subject)
        yield from reply.visitors(visits, subject)
        reply.remark(remark)
    else:
        reply.not_seen(subject)


def recognise(reply: Reply) -> Steps[None]:
    """Their clothes are all that the asker can be given to go by."""
    reply.refuse_forms()
    subject = reply.query.subjects[0]
    visits = yield from reply.visits(subject)
    if len(visits) > 1:
        reply.write("I can't tell people apart by their faces. This is who I saw:\n")
        yield from reply.visitors(visits, PERSON)
    elif visits:
        has_gone = reply.query.words[0] == "is" and not reply.say.is_ongoing(visits[0])
        reply.write(
            f"{'No.' if has_gone else 'There was just one visit.'} {reply.say.in_view(subject, visits)}"
        )
    else:
        reply.not_seen(subject)


def unsure(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    if not reply.query.subjects:
        reply.write(WHO_IS_MEANT)
    elif stretches := (yield from reply.finder.claims.stretches(subject := reply.query.subjects[0])):
        reply.cite([each.best for each in stretches])
        say = reply.say
        told = say.lengths(stretches, subject) if reply.query.asks_how_long else say.arrivals(stretches)
        reply.write(told + reply.caveats())
    elif visits := (yield from reply.visits(subject)):
        reply.write(f"I can't time that from single pictures. {reply.say.in_view(subject, visits)}")
    else:
        reply.not_seen(subject)


def those_that_count(reply: Reply, visits: list[Visit]) -> list[Visit]:
    """A thing that was there all along neither came nor left in the period."""
    since, until = reply.query.when
    if reply.query.is_leaving:
        ended = (visit for visit in visits if visit.end <= until and not reply.say.is_ongoing(visit))
        ended = (visit for visit in ended if reply.is_meant(visit.end, visit.end))
        is_known = is_alive(reply.query.subjects[0].noun)  # as whoever puts out the light leaves
        return [visit for visit in ended if is_known or not reply.journal.goes_dark_after(visit.end)]
    if reply.query.is_of_a_changed_state:
        return [visit for visit in visits if visit.start > max(since, reply.clock.first)]
    come = [each for each in visits if each.start >= since and reply.is_meant(each.start, each.start)]
    return come if reply.query.is_coming else visits


def say_none_counts(reply: Reply, visits: list[Visit], lead: str) -> None:
    if not visits:
        reply.not_seen(reply.query.subjects[0], lead)
    elif reply.query.is_leaving and reply.say.is_ongoing(visits[-1]):
        reply.write(lead + reply.say.departures(reply.query.subjects[0], visits))
    else:
        reply.write(lead + reply.say.in_view(reply.query.subjects[0], visits) + reply.caveats())
