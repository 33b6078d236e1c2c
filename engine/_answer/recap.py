"""What happened: a line for each event and, if they are few, what moved in them."""

from longwatch.engine._answer.reply import MAX_LISTED, Entry, Reply
from longwatch.engine._answer.way import GOING
from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    LIKELY,
    Keyframe,
    caption,
    happenings_between,
    heading,
    kind_of,
    most_different,
    path,
    spots,
)
from longwatch.engine._wording import PERSON, Subject

FEW_EVENTS = 2  # then each is told in its parts
MOVERS = ("a person", "a car", "a truck", "a bus", "a bicycle", "a motorcycle", "a dog", "a cat")


def recap(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    entries, events = [], (yield from happenings_between(reply.journal, *reply.query.when))
    for start, end, shown_by in events:
        own = [each for each in reply.keyframes if start <= each.start <= end]
        first, *later = most_different(own, [shown_by]) if len(events) <= FEW_EVENTS else [shown_by]
        entries += [(start, first), *((each.start, each) for each in later)]
    if len(events) < FEW_EVENTS:  # someone at the picture's edge changes it too little to be an event
        for visit in (yield from reply.visits(PERSON, limit=MAX_LISTED)):
            if not any(visit.start <= keyframe.start <= visit.end for _, keyframe in entries):
                entries.append((max(visit.start, reply.query.when.since), visit.best))
    yield from tell(reply, entries := sorted(dict(entries).items()))
    if len(entries) == 1:
        yield from _movers(reply, entries[0][1])
    reply.write(reply.blind_spots().replace(" ", "\n", 1))


def tell(reply: Reply, entries: list[Entry]) -> Steps[None]:
    if entries:
        yield from reply.captions(entries, "events")
    else:
        reply.cite(reply.keyframes[-1:])
        seen = yield from caption(reply.looker, reply.keyframes[-1])
        reply.write(f"Nothing happened. All along I saw {seen[0].lower()}{seen[1:]}")


def _movers(reply: Reply, keyframe: Keyframe) -> Steps[None]:
    """A sentence for each thing that is the only one of its kind, and went somewhere."""
    for thing in MOVERS:
        if len((yield from spots(reply.journal.index, keyframe, kind_of(thing), LIKELY)) or ()) != 1:
            continue
        for visit in (yield from reply.finder.search(Subject(thing)).around(keyframe.start)):
            stops = yield from path(reply.looker, visit, thing)
            told = [f"moves {GOING[heading(stops[0], stops[-1])]}"] if stops[1:] else []
            if visit.end < reply.keyframes[-1].start:
                told.append(f"is last seen at {reply.clock.say(visit.end)}")
            if told:
                reply.remark(f" {thing.capitalize()} {' and '.join(told)}.")
