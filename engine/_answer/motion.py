"""Answers about the movement of anything at all, or of the camera, and about the quietest time."""

import itertools
import re
from dataclasses import replace

from longwatch.engine._answer.lengths import measured
from longwatch.engine._answer.lighting import too_dark
from longwatch.engine._answer.phrases import listed
from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import BLINK_SECONDS, GAP_SECONDS, Visit, stirrings, view_shifts
from longwatch.engine._wording import PERSON, Measure, When, say_length

MOMENT_SECONDS = 1.5  # to either side of one time
MAX_SHIFTS = 5
_A_PLACE = re.compile(r"\b(?:on|by|near|at|under|behind) (?:the|my|our) (?!camera|video|feed)")


def motion(reply: Reply) -> Steps[None]:
    query, newest = reply.query, reply.say.watched[1]
    if query.when.is_point or (query.topic == "now" and query.when == When()):
        yield from _at_one_time(reply, min(query.when.until, newest))
    elif found := (yield from _stirrings(reply)):
        is_placed = _A_PLACE.search(query.text)
        lead = "I can only tell that of the whole picture. " if is_placed else _verdict(reply, True)
        reply.write(lead + _movements(reply, found) + reply.caveats())
    else:
        reply.write(f"{_verdict(reply, False)}Nothing moved{reply.say.period(query.when)}.{reply.caveats()}")


def _at_one_time(reply: Reply, time: float) -> Steps[None]:
    is_asked_of_now, said = not reply.query.when.is_point, reply.clock.say(time)
    is_stale = is_asked_of_now and reply.clock.now - time > GAP_SECONDS
    reply.narrow(When(time - MOMENT_SECONDS, time + MOMENT_SECONDS))
    if is_stale:
        reply.write(f"I can't say: my newest picture is from {said}.")
    elif reply.is_too_dark_in(reply.keyframes):
        reply.write(too_dark("now" if is_asked_of_now else f"at {said}"))
    else:
        found = yield from _stirrings(reply)
        when = "is moving now" if is_asked_of_now else f"was moving at {said}"
        reply.write(f"{_verdict(reply, bool(found))}{'Something' if found else 'Nothing'} {when}.")


def _verdict(reply: Reply, has_moved: bool) -> str:
    return ("Yes. " if has_moved != (reply.query.topic == "still") else "No. ") * reply.query.is_yes_no


def _movements(reply: Reply, found: list[Visit]) -> str:
    *earlier, last = found
    if last.end >= reply.say.watched[1] - MOMENT_SECONDS:
        told = f"Something has been moving since {reply.clock.say(last.start)}."
    else:
        told = (
            f"The last movement was {reply.say.stays([last])}, {say_length(reply.clock.now - last.end)} ago."
        )
    others = [reply.clock.say(each.start, brief=True) for each in earlier]
    return f"{told} Before that, something moved at {listed(others)}." if others else told


def _stirrings(reply: Reply) -> Steps[list[Visit]]:
    """A keyframe that begins within the period differs from one before it."""
    keyframes, first = reply.journal.keyframes, reply.keyframes[0]
    at = keyframes.index(first)
    earlier = keyframes[max(0, at - 1) : at] if first.start >= reply.query.when.since else []
    found = yield from stirrings([*earlier, *reply.keyframes])
    reply.cite([each.best for each in reversed(found)] or reply.keyframes[-1:])
    return found


def lull(reply: Reply) -> Steps[None]:
    """The longest time with nobody there. Where nobody comes or goes, with no movement."""
    (first, last), visits = reply.say.watched, (yield from reply.visits(subject := reply.query.subjects[0]))
    if visits and not reply.say.is_all_along(visits):
        reply.query = replace(reply.query, kind="duration", asks_if_empty=True, measure=Measure("longest"))
        yield from measured(reply)
        none = "nobody" if subject == PERSON else f"no {subject.bare}"
        reply.remark(f" That was the longest time with {none} in view." * reply.said.startswith("About"))
        return
    edges = itertools.chain.from_iterable(each[:2] for each in (yield from _stirrings(reply)))
    times = [max(first, reply.query.when.since), *edges, min(last, reply.query.when.until)]
    start, end = max(zip(times[::2], times[1::2], strict=True), key=lambda pause: pause[1] - pause[0])
    if end - start > BLINK_SECONDS:
        reply.write(
            f"Nothing moved from {reply.clock.say(start)} to {reply.clock.say(end)}.{reply.caveats()}"
        )
    else:
        reply.write(f"It was never quiet: something moved all the time.{reply.caveats()}")


def bump(reply: Reply) -> Steps[None]:
    shifts = yield from view_shifts(reply.keyframes)
    reply.cite(shifts or list(dict.fromkeys([reply.keyframes[0], reply.keyframes[-1]])))
    if not shifts:
        told = f"The view didn't shift{reply.say.period(reply.query.when)}."
    elif len(shifts) > MAX_SHIFTS:
        told = f"The view shifted again and again, from {reply.clock.say(shifts[0].start)} on."
    else:
        told = f"The view shifted at {listed([reply.clock.say(each.start) for each in shifts])}."
    reply.write(_verdict(reply, bool(shifts)) + told + reply.caveats())
