"""What happened: a line for each event and, if they are few, what moved in them."""

import math
import re
from dataclasses import replace

from longwatch.engine._answer.reply import MAX_LISTED, Entry, Reply
from longwatch.engine._answer.way import GOING
from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    BLINK_SECONDS,
    LIKELY,
    Happening,
    Keyframe,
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
MOVERS = ("a person", "a car", "a truck", "a bus", "a bicycle", "a motorcycle", "a dog", "a cat")


def recap(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    events = yield from happenings_between(reply.journal, *reply.query.when)
    (entries, ends), usual = (yield from _entries(reply, events)), _usual(reply, events)
    changes = (yield from _comings_and_goings(reply)) if len(events) <= FEW_EVENTS else []
    if changes:
        others = [
            each for each in entries if all(abs(each[0] - time) > SAME_EVENT_SECONDS for time, _ in changes)
        ]
        entries, usual = sorted([*changes, *others], key=lambda entry: entry[0]), None
    if usual and 1 < len(entries) <= MAX_LISTED and (yield from check(reply.looker, usual, PERSON.thing)) > 0:
        entries = (yield from _unusual(reply, entries, usual)) or [(reply.keyframes[0].start, usual)]

    def sequel(keyframe: Keyframe) -> Steps[None]:
        if any(keyframe is each for _, each in changes[1:]):
            return
        if len(entries) <= FEW_LINES and (act := (yield from _act(reply, keyframe))):
            reply.remark(f" {act}")
        if len(entries) == 1 or (changes and keyframe is changes[0][1]):
            yield from _movers(reply, keyframe)
        yield from _ending(reply, keyframe, ends.get(keyframe, math.inf))

    yield from reply.captions(entries, "events", sequel=sequel) if entries else tell(reply, entries)
    if usual and usual is not entries[0][1] and not reply.draft.is_full:
        seen = yield from caption(reply.looker, usual)  # the captions of people leave out where they were
        reply.remark(f"\nOtherwise I saw {seen[0].lower()}{seen[1:]}")
    reply.write(reply.blind_spots().replace(" ", "\n", 1))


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


def _comings_and_goings(reply: Reply) -> Steps[list[Entry]]:
    """While someone stays in view, the others hardly change it. The first entry is the view before them."""
    (first, last), keyframes = (reply.keyframes[0].start, reply.keyframes[-1].end), reply.keyframes
    visits = [each.within(first, last) for each in (yield from reply.finder.visits(PERSON, limit=2))]
    if len(visits) != 1 or len(stays := (yield from reply.finder.apart(visits, PERSON))) == 1:
        return []
    entries = []
    for stay in stays:
        changes = [(stay.start, "comes into view")] * (stay.start > first + BLINK_SECONDS)
        changes += [(stay.end, "goes out of view")] * (stay.end < last - BLINK_SECONDS)
        for time, change in changes:
            who = (yield from portrait(reply.looker, stay.best)).removesuffix(".")
            entries.append((time, replace(stay.best, caption=f"{who} {change}.")))
    entries.sort(key=lambda entry: entry[0])
    before = [each for each in keyframes if entries and each.start < entries[0][0]]
    return [(max(first, reply.query.when.since), before[len(before) // 2]), *entries] if before else []


def tell(reply: Reply, entries: list[Entry]) -> Steps[None]:
    if entries:
        yield from reply.captions(entries, "events")
    else:
        reply.cite(reply.keyframes[-1:])
        seen = yield from caption(reply.looker, reply.keyframes[-1])
        reply.write(f"Nothing happened. All along I saw {seen[0].lower()}{seen[1:]}")


def _act(reply: Reply, keyframe: Keyframe) -> Steps[str | None]:
    """A caption of someone's clothes leaves this out. Without the referee it would often be invented."""
    if reply.looker.referee and re.match(r"An? \w+ wearing ", keyframe.caption or ""):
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
        who = re.sub(r"\b(wo)?man\b", "person", (yield from caption(reply.looker, keyframe)))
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
