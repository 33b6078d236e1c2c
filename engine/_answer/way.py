"""Answers about the side that a thing is on, came from or went to."""

import itertools
import re

from longwatch.engine._answer.reply import NotServedError, Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import (
    Direction,
    Keyframe,
    Stop,
    Visit,
    across,
    approach,
    heading,
    path,
)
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
EDGE, MIDDLE = 0.2, 0.1  # of the picture's width; the second to either side of its centre


def way(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    query, subject = reply.query, reply.query.subjects[0]
    if not (visits := (yield from reply.finder.visits(subject))):
        reply.not_seen(subject, "No. " * query.is_yes_no)
        return
    stops = yield from path(reply.looker, visits[-1], subject.thing)
    legs = [heading(*pair) for pair in itertools.pairwise(stops)] or _at_an_edge(reply, visits[-1], stops)
    asked = direction_in(query.text)
    is_of_depth = asked in DEPTHS or not legs
    if is_of_depth and (depth := (yield from approach(reply.looker, visits[-1], subject.thing))):
        legs = [depth]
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
    is_unknown = asked in DEPTHS and legs and DEPTHS.isdisjoint(legs)
    verdict = ("Yes. " if asked in legs else "I can't tell. " if is_unknown else "No. ") * query.is_yes_no
    whose = ", as the camera sees it" * bool(re.search("left|right|side", told))
    reply.write(f"{verdict}{told.capitalize()}{whose}. {reply.say.in_view(subject, visits[-1:])}")


def side(reply: Reply, keyframe: Keyframe, thing: str) -> Steps[str]:
    """The model guesses at left and right."""
    offset = (yield from across(reply.looker, keyframe, thing)) - 0.5
    name = "left" if offset < 0 else "right"
    verdict = ("Yes. " if name in reply.query.words else "No. ") * reply.query.is_yes_no
    if abs(offset) < MIDDLE:
        return f"{verdict}Just {name} of the middle of the picture."
    return f"{verdict}On the {name} of the picture."


def _at_an_edge(reply: Reply, visit: Visit, stops: list[Stop]) -> list[Direction]:
    """One who was only seen at the picture's edge, and came or went, did so there."""
    is_coming = reply.query.is_coming
    has_passed = visit.start > reply.clock.first if is_coming else not reply.say.is_ongoing(visit)
    if not (stops and has_passed) or EDGE <= (x := stops[0].point[0]) <= 1 - EDGE:
        return []
    return ["left" if (x < EDGE) != is_coming else "right"]
