"""How many one frame shows."""

from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps, plural
from longwatch.engine._journal import (
    FIRST_YES,
    Keyframe,
    check,
    kind_of,
    number_like,
    number_of,
    spots,
    whereabouts_in,
)
from longwatch.engine._wording import Subject

FEW = 3  # of what the detector doesn't know; the model counts more of them better in its own words


def number_in(reply: Reply, keyframe: Keyframe) -> Steps[str | None]:
    """Such as "2 people sitting". None if no number is asked for, or it is left to a look."""
    query = reply.query
    if reply.has_form or not (query.is_count and query.subjects):
        return None
    subject, kind = query.subjects[0], kind_of(query.subjects[0].noun)
    is_detected = bool((yield from spots(reply.journal.index, keyframe, kind)))
    told, number = subject.thing.removeprefix(subject.noun), None
    if subject.unplaced.thing != subject.noun or (is_detected and whereabouts_in(subject.thing)):
        number = yield from number_like(reply.looker, keyframe, subject.thing)
        if number == 0 and (yield from check(reply.looker, keyframe, subject.thing)) >= FIRST_YES:
            number = None  # they are too small for the detector
    elif is_detected or (reply.is_plainly_asked and subject.noun.startswith(("a ", "an "))):
        number = yield from number_of(reply.looker, keyframe, plural(subject.noun))
        number = number if is_detected or 0 < number <= FEW else None
        told = " in view"  # it can't tell where the aisle ends, so it counts all
    if number is None:
        return None
    name = subject.noun.partition(" ")[2] if number == 1 else plural(subject.noun)
    return f"{query.verdict(number)}{number} {name}{told}"


def _as_many(reply: Reply, keyframe: Keyframe, subject: Subject) -> Steps[str]:
    """For "Were they all there?": as when they were spoken of, or else at the stream's other end."""
    keyframes, clock = reply.journal.keyframes, reply.clock
    other = reply.journal.nearest(clock.now if subject.near is None else subject.near)
    other = keyframes[0 if keyframe is keyframes[-1] else -1] if other is keyframe else other
    number = yield from number_of(reply.looker, keyframe, plural(subject.noun))
    before = yield from number_of(reply.looker, other, plural(subject.noun))
    times = [clock.say(max(each.start, min(each.end, reply.query.when.until))) for each in (keyframe, other)]
    verdict = "Yes" if number >= before else "No"
    return f"{verdict}. I counted {number} at {times[0]}, and {before} at {times[1]}."


def share_of_everyone(reply: Reply, keyframe: Keyframe) -> Steps[str | None]:
    """For "Is everybody sitting?". None unless the detector sees a few, who can be checked one by one."""
    if not (reply.query.is_of_everyone and reply.is_plainly_asked):
        return None
    subject = reply.query.subjects[0]
    if subject.thing == subject.noun:
        return (yield from _as_many(reply, keyframe, subject))
    if (fitting := (yield from number_like(reply.looker, keyframe, subject.thing))) is None:
        return None
    number = yield from number_of(reply.looker, keyframe, plural(subject.noun))
    return f"{'Yes' if fitting >= number else 'No'}, {fitting} of the {max(number, fitting)} in view."
