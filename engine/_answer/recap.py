"""What happened: a line for each event and, if they are few, what moved in them."""

import math
import re

from longwatch.engine._answer.reply import MAX_LISTED, Entry, Reply
from longwatch.engine._answer.way import GOING
from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    BLINK_SECONDS,
    LIKELY,
    MAX_TOGETHER,
    Happening,
    Keyframe,
    Visit,
    activity,
    caption,
    check,
    happenings_between,
    heading,
    kind_of,
    most_different,
    path,
    portrait,
    spots,
)
from longwatch.engine._wording import PERSON, Subject

FEW_EVENTS = 2  # then each is told in its parts
FEW_LINES = 4  # then each also says what is being done
SAME_EVENT_SECONDS = 5.0
OF_CLOTHES = re.compile(r"^An? \w+ wearing [^.]*")
MOVERS = ("a person", "a car", "a truck", "a bus", "a bicycle", "a motorcycle", "a dog", "a cat")


def recap(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    events = yield from happenings_between(reply.journal, *reply.query.when)
    entries, ends = yield from _entries(reply, events)
    if len(events) <= FEW_EVENTS and (shared := (yield from _shared_visit(reply))):
        yield from _of_a_few_together(reply, shared, entries)
    else:
        yield from _of_events(reply, entries, ends, _usual(reply, events))
    reply.write(reply.blind_spots().replace(" ", "\n", 1))


def _of_events(
    reply: Reply, entries: list[Entry], ends: dict[Keyframe, float], usual: Keyframe | None
) -> Steps[None]:
    if usual and 1 < len(entries) <= MAX_LISTED and (yield from check(reply.looker, usual, PERSON.thing)) > 0:
        entries = (yield from _unusual(reply, entries, usual)) or [(reply.keyframes[0].start, usual)]

    def sequel(keyframe: Keyframe) -> Steps[None]:
        if len(entries) <= FEW_LINES and (act := (yield from _act(reply, keyframe))):
            reply.remark(f" {act}")
        if len(entries) == 1:
            yield from _movers(reply, keyframe)
        yield from _ending(reply, keyframe, ends.get(keyframe, math.inf))

    yield from reply.captions(entries, "events", sequel=sequel) if entries else tell(reply, entries)
    if usual and usual is not entries[0][1] and not reply.draft.is_full:
        seen = yield from caption(reply.looker, usual)  # the captions of people leave out where they were
        reply.remark(f"\nOtherwise I saw {seen[0].lower()}{seen[1:]}")


def _entries(reply: Reply, events: list[Happening]) -> Steps[tuple[list[Entry], dict[Keyframe, float]]]:
    """With each event's end, by its last entry's keyframe."""
    entries, ends = [], {}
    for start, end, shown_by in events:
        own = [each for each in reply.keyframes if start <= each.start <= end]
        first, *later = most_different(own, [shown_by]) if len(events) <= FEW_EVENTS else [shown_by]
        entries += [(start, first), *((each.start, each) for each in later)]
        ends[entries[-1][1]] = end
    if len(events) < FEW_EVENTS:  # someone at the picture's edge changes it too little to be an event
        for visit in (yield from reply.visits(PERSON, limit=MAX_LISTED)):
            if not any(visit.start <= keyframe.start <= visit.end for _, keyframe in entries):
                entries.append((max(visit.start, reply.query.when.since), visit.best))
                ends[visit.best] = visit.end
    return sorted(dict(entries).items()), ends


def _shared_visit(reply: Reply) -> Steps[Visit | None]:
    """The period's only one, if it is of a few people. While one stays, another hardly changes the view."""
    if len(visits := (yield from reply.finder.visits(PERSON, limit=2))) != 1:
        return None
    visit, most = visits[0].within(*reply.query.when), 0
    for keyframe in (visit.best, reply.journal.nearest((visit.start + visit.end) / 2)):
        most = max(most, len((yield from spots(reply.journal.index, keyframe, kind_of(PERSON.noun))) or ()))
    return visit if 1 < most <= MAX_TOGETHER else None


def _of_a_few_together(reply: Reply, visit: Visit, entries: list[Entry]) -> Steps[None]:
    """The opening view is told first, since following people takes a while."""
    first = max(reply.keyframes[0].start, reply.query.when.since)
    last = min(reply.keyframes[-1].end, reply.query.when.until)
    reply.cite([opening := reply.journal.nearest(min(first + BLINK_SECONDS, last))])
    reply.write(f"- {reply.clock.say(first)}: {(yield from caption(reply.looker, opening))}")
    yield from _movers(reply, opening)
    if reply.draft.is_full:
        return
    stays, told = (yield from reply.finder.apart([visit], PERSON)), list[tuple[float, Keyframe, str]]()
    for stay in stays:
        changes = [(stay.start, "Came into view.")] * (stay.start > first + BLINK_SECONDS)
        changes += [(stay.end, "Went out of view.")] * (stay.end < last - BLINK_SECONDS)
        for time, change in changes:
            told.append((time, stay.best, f"{(yield from portrait(reply.looker, stay.best))} {change}"))
    ending, times = (
        "\nNobody came or left." * (len(stays) > 1 and not told),
        [first, *(each[0] for each in told)],
    )
    for time, keyframe in entries:
        if all(abs(time - each) > SAME_EVENT_SECONDS for each in times):
            told.append((time, keyframe, (yield from caption(reply.looker, keyframe))))
    told = sorted(told, key=lambda each: each[0])[-MAX_LISTED:]
    reply.cite([opening, *(keyframe for _, keyframe, _ in told)])
    reply.write("".join(f"\n- {reply.clock.say(time)}: {line}" for time, _, line in told) + ending)


def tell(reply: Reply, entries: list[Entry]) -> Steps[None]:
    if entries:
        yield from reply.captions(entries, "events")
    else:
        reply.cite(reply.keyframes[-1:])
        seen = yield from caption(reply.looker, reply.keyframes[-1])
        reply.write(f"Nothing happened. All along I saw {seen[0].lower()}{seen[1:]}")


def _act(reply: Reply, keyframe: Keyframe) -> Steps[str | None]:
    """A caption of someone's clothes leaves this out. Without the referee it would often be invented."""
    if reply.looker.referee and OF_CLOTHES.match(keyframe.caption or ""):
        told = yield from activity(reply.looker, keyframe, PERSON.noun)
        return None if re.search(" is (standing|wearing)", told or "") else told
    return None


def _ending(reply: Reply, shown_by: Keyframe, end: float) -> Steps[None]:
    if (after := next((each for each in reply.keyframes if each.start > end), None)) is None:
        return
    was_anyone = (yield from check(reply.looker, shown_by, PERSON.thing)) > 0
    later = reply.journal.nearest(after.start + BLINK_SECONDS)  # by when the last of them is out of view
    has_left = was_anyone and (yield from check(reply.looker, later, PERSON.thing)) <= 0
    reply.remark(f" {'Left at' if has_left else 'Until'} {reply.clock.say(end)}.")


def _usual(reply: Reply, events: list[Happening]) -> Keyframe | None:
    """The longest view between the events."""
    quiet = [
        each for each in reply.keyframes if not any(start <= each.start <= end for start, end, _ in events)
    ]
    return max(quiet, key=lambda each: each.end - each.start) if events and quiet else None


def _unusual(reply: Reply, entries: list[Entry], usual: Keyframe) -> Steps[list[Entry]]:
    """Someone who stays in view changes it by leaning or turning, which is no event."""
    accounts = []
    for keyframe in (usual, *(each for _, each in entries)):
        who = OF_CLOTHES.sub("", (yield from caption(reply.looker, keyframe)))  # told anew each time
        people = yield from spots(reply.journal.index, keyframe, kind_of(PERSON.noun))
        accounts.append(((who, len(people or ())), (yield from _act(reply, keyframe))))
    (own, own_act), *others = accounts
    told = zip(entries, others, strict=True)
    return [entry for entry, (who, act) in told if who != own or act not in (None, own_act)]


def _movers(reply: Reply, keyframe: Keyframe) -> Steps[None]:
    """A sentence for each thing that is the only one of its kind, and went somewhere."""
    for thing in MOVERS:
        if len((yield from spots(reply.journal.index, keyframe, kind_of(thing), LIKELY)) or ()) != 1:
            continue
        for visit in (yield from reply.finder.search(Subject(thing)).around(keyframe.start)):
            if len(stops := (yield from path(reply.looker, visit, thing))) > 1:
                name = Subject(thing).bare
                article = "The" if name in (keyframe.caption or "") else "A"
                reply.remark(f" {article} {name} moves {GOING[heading(stops[0], stops[-1])]}.")
