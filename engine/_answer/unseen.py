"""Answers about a time in which nothing could be seen."""

from longwatch.engine._answer.lighting import too_dark
from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps


def unseen(reply: Reply) -> Steps[None]:
    since, until = reply.query.when
    first, last = max(since, reply.keyframes[0].start), min(until, reply.keyframes[-1].end)
    reply.cite(reply.keyframes[:1])
    reply.write(too_dark(f"from {reply.clock.say(first)} to {reply.clock.say(last)}"))
    yield None


def is_off(reply: Reply) -> Steps[None]:
    """Whether the camera is, or was at one time."""
    is_now = reply.query.kind == "now"
    time = reply.clock.now if is_now else reply.query.when.since
    gaps = [gap for gap in reply.journal.gaps(time - is_now, time) if gap.cause == "off"]
    if time < reply.clock.first or time > reply.clock.now:
        reply.write(reply.say.nothing_from([], reply.query.when))
    else:
        reply.write(
            f"Yes.{reply.say.blind_spots(gaps)}" if gaps else f"No, it {'is' if is_now else 'was'} on."
        )
    yield None
