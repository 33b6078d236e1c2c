"""Whether one person wore something, from close-ups of them alone, or a neighbour's hat would count."""

import re
import statistics
from dataclasses import replace

from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import DESCRIBED_PERSON, Keyframe, check, close_up_of, kind_of, spots
from longwatch.engine._wording import PERSON, Query, Subject, is_someone

PLAINLY = 3.0  # log-odds; a yes this clear needs no second frame
_OF_ANY_TIME = re.compile(r"\b(ever|before|earlier|point|always|whole|put|take|took)\b")


def wearer_in(query: Query) -> Subject | None:
    """If the question is whether someone who is taken for granted wore a thing."""
    subject = query.subjects[0] if len(query.subjects) == 1 else None
    if not (subject and subject.owner and subject.worn and is_someone(subject.noun)) or subject.act:
        return None
    is_plain = not (query.asks_if_empty or query.is_always or query.anchor or _OF_ANY_TIME.search(query.text))
    is_told_apart = subject.owner.is_one_visitor or DESCRIBED_PERSON.match(subject.owner.thing)
    return (
        subject.owner if is_plain and is_told_apart and (query.kind == "ever" or query.is_presence) else None
    )


def wore(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    subject, wearer = reply.query.subjects[0], wearer_in(reply.query)
    assert wearer is not None
    if not (visits := (yield from reply.visits(wearer, limit=1))):
        reply.not_seen(wearer, "No. ")
        return
    stay = visits[0]
    odds = {stay.best: (yield from odds_of_wearing(reply, stay.best))}
    for share in (1 / 3, 2 / 3) if odds[stay.best] < PLAINLY else ():
        keyframe = reply.journal.nearest(stay.start + share * stay.seconds)
        if len((yield from spots(reply.journal.index, keyframe, kind_of(PERSON.noun))) or ()) == 1:
            odds[keyframe] = yield from odds_of_wearing(reply, keyframe)
    is_so = statistics.median(odds.values()) > 0 or max(odds.values()) >= PLAINLY
    shown_by = max(odds, key=odds.__getitem__) if is_so else stay.best
    reply.cite([shown_by])
    name = _meant(subject).definite
    told = f"Yes, I saw {name} {subject.worn}" if is_so else f"No, I didn't see {name} {subject.worn}"
    reply.write(f"{told}. That was at {reply.clock.say(shown_by.start)}.")


def odds_of_wearing(reply: Reply, keyframe: Keyframe) -> Steps[float]:
    subject = reply.query.subjects[0]
    close_up = yield from close_up_of(reply.looker, keyframe, _meant(subject).thing, is_needed=True)
    return (yield from check(reply.looker, close_up or keyframe, f"{PERSON.noun} {subject.worn}"))


def _meant(claim: Subject) -> Subject:
    """Its owner, who is a man once he is called "he"."""
    wearer = claim.owner or claim
    return replace(wearer, noun=claim.noun) if wearer.thing == PERSON.thing else wearer
