"""Who answers each kind of question from the journal."""

from collections.abc import Callable

from longwatch.engine._answer.absence import absence
from longwatch.engine._answer.changes import change
from longwatch.engine._answer.doings import doings
from longwatch.engine._answer.everyone import everyone
from longwatch.engine._answer.lengths import longer, measured
from longwatch.engine._answer.motion import bump, lull, motion
from longwatch.engine._answer.one_frame import at, best_match, detail, now, yes_or_no
from longwatch.engine._answer.order import (
    compare,
    interval,
    narrow_to_anchor,
    narrow_to_owner,
    neighbour,
    rank,
    which,
)
from longwatch.engine._answer.pets import turn_to_the_pet
from longwatch.engine._answer.recap import recap
from longwatch.engine._answer.reply import Reply
from longwatch.engine._answer.talk import CAN_BE_WRONG, talk
from longwatch.engine._answer.tallies import tally
from longwatch.engine._answer.unseen import is_off, unseen
from longwatch.engine._answer.visit_counts import count, more, most
from longwatch.engine._answer.visits import describe, duration, ever, recognise, unsure, when
from longwatch.engine._answer.way import way
from longwatch.engine._answer.worn import wearer_in, wore
from longwatch.engine._base import Steps
from longwatch.engine._journal import COVERED, OUTAGE

ANSWERS: dict[str, Callable[[Reply], Steps[None]]] = {
    "now": now, "at": at, "detail": detail, "open": best_match, "match": yes_or_no,
    "ever": ever, "when": when, "duration": duration, "count": count, "describe": describe, "unsure": unsure,
    "compare": compare, "neighbour": neighbour, "which": which, "recap": recap, "doings": doings, "way": way,
    "most": most, "interval": interval, "rank": rank, "longer": longer, "more": more,
    "recognise": recognise, "change": change, "motion": motion, "bump": bump, "lull": lull, "talk": talk,
    "everyone": everyone, "tally": tally,
}  # fmt: skip
# By topic.
ENDINGS = {
    "doubt": CAN_BE_WRONG,
    "safe": "That is what I saw. I can't judge whether all is well.",
}


def answer_by_kind(reply: Reply) -> Steps[None]:
    yield from turn_to_the_pet(reply)
    if not wearer_in(reply.query):
        yield from narrow_to_owner(reply)
    if reply.query.anchor is None or (yield from narrow_to_anchor(reply, reply.query.anchor)):
        yield from _answerer(reply)(reply)
    if [each.thing for each in reply.query.subjects] == [COVERED] and _cites_darkness(reply):
        reply.remark(" The picture was black, so it may only have been dark.")
    if reply.query.kind != "talk" and (ending := ENDINGS.get(reply.query.topic)):
        reply.remark(f"\n{ending}")
    if reply.query.unknown_time and reply.query.kind != "now":
        reply.remark(f'\nI don\'t know when "{reply.query.unknown_time}" is, so I looked at all that I have.')


def _cites_darkness(reply: Reply) -> bool:
    return any(reply.journal.nearest(each.time).light.is_black for each in reply.draft.evidence)


def _answerer(reply: Reply) -> Callable[[Reply], Steps[None]]:
    query = reply.query
    if query.kind in ("now", "at") and [each.thing for each in query.subjects] == [OUTAGE]:
        return is_off
    if query.kind not in ("now", "at", "talk") and reply.is_too_dark_in(reply.keyframes):
        return unseen
    if query.measure and query.kind in ("ever", "when", "duration", "count", "describe"):
        return measured
    if query.kind == "ever" and wearer_in(query):
        return wore
    return absence if query.is_about_absence else ANSWERS[query.kind]
