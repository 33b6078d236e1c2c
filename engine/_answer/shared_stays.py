"""The recap of a few people who are there together. While one stays, another hardly changes the view."""

from typing import NamedTuple

from longwatch.engine._answer.reply import MAX_LISTED, Entry, Reply
from longwatch.engine._answer.stretches import LOOKS, acts, opening, spread, tell_movers
from longwatch.engine._answer.view import tell_the_unnamed
from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    BLINK_SECONDS,
    MAX_TOGETHER,
    Keyframe,
    Visit,
    caption,
    kind_of,
    portrait,
    spots,
)
from longwatch.engine._wording import PERSON

SAME_EVENT_SECONDS = 5.0


class _Line(NamedTuple):
    time: float
    shown_by: Keyframe
    text: str


def shared_visit(reply: Reply) -> Steps[Visit | None]:
    """The period's only visit, if it is of a few people."""
    if len(visits := (yield from reply.finder.visits(PERSON, limit=2))) != 1:
        return None
    visit, most = visits[0].within(*reply.query.when), 0
    for keyframe in (visit.best, reply.journal.nearest((visit.start + visit.end) / 2)):
        most = max(most, len((yield from spots(reply.journal.index, keyframe, kind_of(PERSON.noun))) or ()))
    return visit if 1 < most <= MAX_TOGETHER else None


def recap_shared(reply: Reply, visit: Visit, events: list[Entry]) -> Steps[None]:
    """The opening view is told first, since following people takes a while."""
    first = max(reply.keyframes[0].start, reply.query.when.since)
    last = min(reply.keyframes[-1].end, reply.query.when.until)
    reply.cite([start := reply.journal.nearest(min(first + BLINK_SECONDS, last))])
    seen = spread(
        start, [each for each in reply.keyframes if visit.start <= each.start <= visit.end], LOOKS + 1
    )
    reply.write(f"- {reply.clock.say(first)}: {(yield from opening(reply, seen))}")
    reply.remark((yield from acts(reply, seen, reply.said)))
    yield from tell_the_unnamed(reply, seen, "saw")
    yield from tell_movers(reply, seen)
    if reply.draft.is_full:
        return
    stays = yield from reply.finder.apart([visit], PERSON)
    lines = yield from _comings_and_goings(reply, stays, first, last)
    has_changed, told_times = bool(lines), [first, *(line.time for line in lines)]
    for time, keyframe in events:
        if all(abs(time - each) > SAME_EVENT_SECONDS for each in told_times):
            lines.append(_Line(time, keyframe, (yield from caption(reply.looker, keyframe))))
    lines = sorted(lines, key=lambda line: line.time)[-MAX_LISTED:]
    reply.cite([start, *(line.shown_by for line in lines)])
    reply.write("".join(f"\n- {reply.clock.say(line.time)}: {line.text}" for line in lines))
    if len(stays) > 1 and not has_changed:
        reply.remark("\nI saw nobody come or leave.")


def _comings_and_goings(reply: Reply, stays: list[Visit], first: float, last: float) -> Steps[list[_Line]]:
    lines = []
    for stay in stays:
        changes = [(stay.start, "Came into view.")] * (stay.start > first + BLINK_SECONDS)
        changes += [(stay.end, "Went out of view.")] * (stay.end < last - BLINK_SECONDS)
        if changes:
            who = yield from portrait(reply.looker, stay.best)
            lines += [_Line(time, stay.best, f"{who} {change}") for time, change in changes]
    return lines
