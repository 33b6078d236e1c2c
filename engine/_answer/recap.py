"""What happened: a line for each event and, if they are few, what moved in them."""

import itertools
import math
import re

from longwatch.engine._answer.phrases import listed
from longwatch.engine._answer.reply import MAX_LISTED, Entry, Reply
from longwatch.engine._answer.shared_stays import recap_shared, shared_visit
from longwatch.engine._answer.stretches import (
    LOOKS,
    OF_CLOTHES,
    acts,
    is_much_the_same,
    opening,
    spread,
    tell_movers,
)
from longwatch.engine._answer.view import tell_the_unnamed
from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    BLINK_SECONDS,
    Happening,
    Keyframe,
    Looker,
    caption,
    check,
    darkness_test,
    further_act,
    happenings_between,
    kind_of,
    most_different,
    spots,
)
from longwatch.engine._wording import PERSON

FEW_EVENTS = 2  # then each is told in its parts
FEW_LINES = 4  # then each also says what is being done


def recap(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    events = yield from happenings_between(reply.journal, *reply.query.when)
    events = [each for each in events if reply.is_meant(each.start, each.end)]
    entries, ends = yield from _entries(reply, events)
    if len(events) <= FEW_EVENTS and (shared := (yield from shared_visit(reply))):
        yield from recap_shared(reply, shared, entries)
    else:
        yield from _of_events(reply, entries, ends, _usual(reply, events))
    _tell_of_the_dark(reply)
    reply.write(reply.caveats().replace(" ", "\n", 1))


def _tell_of_the_dark(reply: Reply) -> None:
    """A dim picture is brightened, so no caption does."""
    starts = (run[0] for run in reply.journal.spells(darkness_test(reply.journal)))
    later = set(reply.keyframes[1:])
    if told := [each for each in starts if each in later and not each.light.is_black]:
        reply.remark(f"\nIt got dark at {listed([reply.clock.say(each.start) for each in told])}.")


def _of_events(
    reply: Reply, entries: list[Entry], ends: dict[Keyframe, float], usual: Keyframe | None
) -> Steps[None]:
    if usual and 1 < len(entries) <= MAX_LISTED and (yield from check(reply.looker, usual, PERSON.thing)) > 0:
        entries = (yield from _unusual(reply, entries, usual)) or [(reply.keyframes[0].start, usual)]

    seen = _seen_in_each(reply, entries, ends)

    def words(_: Looker, keyframe: Keyframe) -> Steps[str]:
        """Nothing for a part of an event that is told like the part before."""
        told, before = (yield from opening(reply, seen[keyframe])), reply.said.rpartition("\n")[2]
        is_a_part = any(after is keyframe and each not in ends for each, after in itertools.pairwise(seen))
        return "" if is_a_part and is_much_the_same(told, before) else told

    def sequel(keyframe: Keyframe) -> Steps[None]:
        if len(entries) <= FEW_LINES:
            looked_at = seen[keyframe] if len(entries) <= FEW_EVENTS else [keyframe]
            reply.remark((yield from acts(reply, looked_at, reply.said.rpartition("\n")[2])))
        yield from tell_the_unnamed(reply, seen[keyframe], "saw")
        if len(entries) == 1:
            yield from tell_movers(reply, seen[keyframe])
        yield from _ending(reply, keyframe, ends.get(keyframe, math.inf))

    if entries:
        yield from reply.captions(entries, "events", words, sequel)
    else:
        yield from tell(reply, entries)
    if usual and usual is not entries[0][1] and not reply.draft.is_full:
        view = yield from caption(reply.looker, usual)  # the captions of people leave out where they were
        reply.remark(f"\nOtherwise I saw {_as_a_name(view)}")


def _seen_in_each(
    reply: Reply, entries: list[Entry], ends: dict[Keyframe, float]
) -> dict[Keyframe, list[Keyframe]]:
    seen, following = {}, [*(start for start, _ in entries[1:]), math.inf]
    for (start, shown_by), until in zip(entries, following, strict=False):
        own = [each for each in reply.keyframes if start < each.start < min(until, ends.get(shown_by, until))]
        seen[shown_by] = spread(
            shown_by, own, LOOKS if len(entries) <= FEW_EVENTS else 1 + (len(entries) <= FEW_LINES)
        )
    return seen


def _entries(reply: Reply, events: list[Happening]) -> Steps[tuple[list[Entry], dict[Keyframe, float]]]:
    """With each event's end, by its last entry's keyframe."""
    entries, ends = [], {}
    for start, end, shown_by in events:
        own = [each for each in reply.keyframes if start <= each.start <= end]
        first, *later = most_different(own, [shown_by]) if len(events) <= FEW_EVENTS else [shown_by]
        entries += [(max(start, reply.query.when.since), first), *((each.start, each) for each in later)]
        ends[entries[-1][1]] = end
    if len(events) < FEW_EVENTS:  # someone at the picture's edge changes it too little to be an event
        for visit in (yield from reply.visits(PERSON, limit=MAX_LISTED)):
            if not any(visit.start <= keyframe.start <= visit.end for _, keyframe in entries):
                entries.append((max(visit.start, reply.query.when.since), visit.best))
                ends[visit.best] = visit.end
    return sorted(dict(entries).items()), ends


def tell(reply: Reply, entries: list[Entry]) -> Steps[None]:
    if entries:
        yield from reply.captions(entries, "events")
    else:
        reply.cite(reply.keyframes[-1:])
        seen = yield from caption(reply.looker, reply.keyframes[-1])
        reply.write(f"Nothing happened. All along I saw {_as_a_name(seen)}")


def _as_a_name(told: str) -> str:
    """Such as "a table placed there", for the caption "A table is placed there"."""
    return re.sub(
        r"^((?:(?!that|which)\w+ )+?)(?:is|are) (?=\w+(?:ed|ing)\b)", r"\1", told[0].lower() + told[1:]
    )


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
        who = yield from caption(reply.looker, keyframe)
        people = yield from spots(reply.journal.index, keyframe, kind_of(PERSON.noun))
        if people:  # then a newcomer shows in their number, and clothes are told anew each time
            who = OF_CLOTHES.sub("", who)
        who = re.sub(r"\b(wo)?man\b", "person", who)
        act = yield from further_act(reply.looker, [keyframe], PERSON.bare, who)
        accounts.append(((who, len(people or ())), act and act.partition(" ")[0]))
    (own, own_act), *others = accounts
    told = zip(entries, others, strict=True)
    return [entry for entry, (who, act) in told if who != own or act not in (None, own_act)]
