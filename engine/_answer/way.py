"""Answers about the side that a thing came from or went to."""

from longwatch.engine._answer.reply import NotServedError, Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import course_of, heading

# By the direction in which its path leads, from one of its ends.
GOING = {
    "left": "to the left",
    "right": "to the right",
    "nearer": "towards the camera",
    "farther": "away from the camera",
}
LEAVING = {
    "right": GOING["left"],
    "left": GOING["right"],
    "farther": GOING["nearer"],
    "nearer": GOING["farther"],
}
COMING = {
    "right": "from the left",
    "left": "from the right",
    "nearer": "from the far side",
    "farther": "from beside the camera",
}


def way(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    query, say = reply.query, reply.say
    subject = query.subjects[0]
    if not (visits := (yield from reply.finder.visits(subject))):
        reply.not_seen(subject)
        return
    reply.cite([(visit := visits[-1]).best])
    keyframes = reply.journal.between(visit.start, visit.end)
    if (own := (yield from course_of(reply.looker, keyframes, visit.best, subject.thing))) is None:
        if query.words[0] == "where":  # a place may do for an answer
            raise NotServedError
        reply.write(f"I can't tell which way. {say.in_view(subject, [visit])}")
        return
    points = [each.spot.centre for each in own]
    first, last = heading(points), heading(points[::-1])
    if first is None or last is None:
        reply.write(f"Nowhere far. {say.in_view(subject, [visit])}")
        return
    if query.is_coming:
        told = COMING[first]
    elif query.is_leaving or GOING[first] == LEAVING[last]:
        told = LEAVING[last]
    else:
        told = f"{GOING[first]}, and then {LEAVING[last]}"
    reply.write(f"{told.capitalize()}, as the camera sees it. {say.in_view(subject, [visit])}")
