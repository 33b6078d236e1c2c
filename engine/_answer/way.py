"""Answers about the side that a thing came from or went to."""

import itertools
import re

from longwatch.engine._answer.reply import NotServedError, Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import Direction, Stop, Visit, heading, path
from longwatch.engine._wording import direction_in

GOING = {
    "left": "to the left", "right": "to the right",
    "nearer": "towards the camera", "farther": "away from the camera",
}  # fmt: skip
COMING = {
    "left": "from the right", "right": "from the left",
    "nearer": "from the far side", "farther": "from the near side",
}  # fmt: skip
DEPTHS = frozenset(("nearer", "farther"))
EDGE = 0.2  # of the picture's width


def way(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    query, subject = reply.query, reply.query.subjects[0]
    if not (visits := (yield from reply.finder.visits(subject))):
        reply.not_seen(subject, "No. " * query.is_yes_no)
        return
    stops = yield from path(reply.looker, visits[-1], subject.thing)
    legs = [heading(*pair) for pair in itertools.pairwise(stops)] or _at_an_edge(reply, visits[-1], stops)
    if not legs and query.words[0] == "where":  # a place may do for an answer
        raise NotServedError
    reply.cite([visits[-1].best])
    if not legs:
        told = "nowhere far"
    elif query.is_coming:
        told = COMING[legs[0]]
    else:
        ends = legs[-1:] if query.is_leaving else [legs[0], legs[-1]]
        told = ", and then ".join(GOING[leg] for leg in dict.fromkeys(ends))
    asked = direction_in(query.text)
    # Seen from head height, one who comes closer hardly moves up or down the picture.
    is_unknown = asked in DEPTHS and legs and DEPTHS.isdisjoint(legs)
    verdict = ("Yes. " if asked in legs else "I can't tell. " if is_unknown else "No. ") * query.is_yes_no
    side = ", as the camera sees it" * bool(re.search("left|right|side", told))
    reply.write(f"{verdict}{told.capitalize()}{side}. {reply.say.in_view(subject, visits[-1:])}")


def _at_an_edge(reply: Reply, visit: Visit, stops: list[Stop]) -> list[Direction]:
    """One who was only seen at the picture's edge, and came or went, did so there."""
    is_coming = reply.query.is_coming
    has_passed = visit.start > reply.clock.first if is_coming else not reply.say.is_ongoing(visit)
    if not (stops and has_passed) or EDGE <= (across := stops[0].point[0]) <= 1 - EDGE:
        return []
    return ["left" if (across < EDGE) != is_coming else "right"]
