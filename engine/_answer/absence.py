"""Answers about the times between a thing's visits."""

from dataclasses import replace

from longwatch.engine._answer.reply import Reply
from longwatch.engine._answer.tallies import share_of
from longwatch.engine._base import Steps
from longwatch.engine._journal import Keyframe, Visit
from longwatch.engine._wording import PERSON, Query, say_length


def absence(reply: Reply) -> Steps[None]:
    """Whether, when, how long or how often the thing was out of view."""
    reply.refuse_forms()
    query, say = reply.query, reply.say
    subject = replace(query.subjects[0], ordinal=None, near=None)
    visits = yield from reply.visits(subject)
    gaps = absences(reply, visits) if query.kind in ("duration", "count") else _between(reply, visits)
    lead = _verdict(query, bool(visits), bool(gaps)) if query.kind == "ever" else ""
    if not visits and not (gaps and query.kind == "duration"):
        reply.not_seen(subject, lead)
        return
    if not gaps:
        reply.write(lead + say.in_view(subject, visits) + reply.caveats())
        return
    place = query.subjects[0].ordinal if query.subjects[0].near != reply.clock.now else -1  # "Since when?"
    if place is not None and query.kind != "count":
        gaps = gaps[place:][:1] or gaps
        lead += f"I see {say.some(subject)} now. " * (place == -1 and any(map(say.is_ongoing, visits)))
    if query.kind == "duration":
        total = say_length(sum(gap.seconds for gap in gaps))
        lead += f"{share_of(reply, gaps)}About {total}{' in all' * (len(gaps) > 1)}. "
    elif query.kind == "count":
        lead += "Once. " if len(gaps) == 1 else f"{len(gaps)} times. "
    reply.cite([gap.best for gap in gaps])
    reply.write(lead + say.out_of_view(subject, gaps) + reply.caveats())


def absences(reply: Reply, visits: list[Visit]) -> list[Visit]:
    """A known thing isn't away before it has come."""
    gaps = _between(reply, visits)
    is_known = visits and reply.query.subjects[0].thing != PERSON.thing
    return [gap for gap in gaps if not is_known or gap.start > visits[0].start] or gaps


def _between(reply: Reply, visits: list[Visit]) -> list[Visit]:
    """The runs of keyframes that belong to no visit."""
    unwatched = {gap.end for gap in reply.journal.gaps(*reply.query.when) if gap.cause != "dark"}
    runs: list[list[Keyframe]] = [[]]
    for each in reply.keyframes:
        is_visited = any(visit.start <= each.start <= visit.end for visit in visits)
        if runs[-1] and (is_visited or each.start in unwatched):
            runs.append([])
        runs[-1] += [] if is_visited else [each]
    return [Visit(run[0].start, run[-1].end, run[0], 0).within(*reply.query.when) for run in runs if run]


def _verdict(query: Query, was_present: bool, was_absent: bool) -> str:
    if not (was_present and was_absent):
        return "Yes. " if was_absent == query.asks_if_empty else "No. "
    if query.is_always:
        return "No. "
    # "Was the office empty last night?" may mean all of the night, or any of it.
    return "Yes. " if {"ever", "did", "point", "stage"}.intersection(query.words) else "At times. "
