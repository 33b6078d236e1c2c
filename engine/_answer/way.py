"""Answers about the side that a thing came from or went to."""

from longwatch.engine._answer.reply import NotServedError, Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import heading, path

GOING = {
    "left": "to the left", "right": "to the right",
    "nearer": "towards the camera", "farther": "away from the camera",
}  # fmt: skip
COMING = {
    "left": "from the right", "right": "from the left",
    "nearer": "from the far side", "farther": "from the near side",
}  # fmt: skip


def way(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    query, subject = reply.query, reply.query.subjects[0]
    if not (visits := (yield from reply.finder.visits(subject))):
        reply.not_seen(subject)
        return
    stops = yield from path(reply.looker, visits[-1], subject.thing)
    seen = reply.say.in_view(subject, visits[-1:])
    if len(stops) < 2 and query.words[0] == "where":  # a place may do for an answer
        raise NotServedError
    reply.cite([visits[-1].best])
    if len(stops) < 2:
        reply.write(f"Nowhere far. {seen}")
        return
    first, last = heading(*stops[:2]), heading(*stops[-2:])
    if query.is_coming:
        told = COMING[first]
    elif query.is_leaving or first == last:
        told = GOING[last]
    else:
        told = f"{GOING[first]}, and then {GOING[last]}"
    reply.write(f"{told.capitalize()}, as the camera sees it. {seen}")
