"""How many came, how often, and how many there were at once."""

from dataclasses import replace
from typing import NamedTuple

from longwatch.engine._answer.reply import MAX_LISTED, Reply
from longwatch.engine._answer.visits import say_none_counts, those_that_count
from longwatch.engine._base import Steps, plural
from longwatch.engine._journal import Keyframe, Visit, kind_of, number_like, number_of, spots
from longwatch.engine._wording import AMOUNTS, PERSON, Subject, is_someone, option_number

LATE = 0.75  # of a visit; by then another may have joined
RUSH_SECONDS, LEAST_RUSHES = (60, 600, 3600), 3  # the longest that fits so often into the period is taken
CROWD_PROBES = 8  # frames; each takes a detection


class _Tally(NamedTuple):
    visits: list[Visit]
    counted: list[Visit]
    numbers: list[int]  # how many made up each that is counted; empty if times are counted, and not things

    @property
    def total(self) -> int:
        return sum(self.numbers or [len(self.counted)])


def count(reply: Reply) -> Steps[None]:
    query = reply.query
    tally = yield from _tally(reply, query.subjects[0])
    (visits, counted, numbers), total = tally, tally.total
    # A yes is to "anyone else?" or "again?".
    verdict = query.verdict(total) or ("Yes. " if total > 1 else "No. ") * query.is_yes_no
    if reply.has_form:
        reply.choose(lambda option: abs(option_number(option) - total))
    elif numbers:
        reply.write(verdict + reply.say.individuals(counted, numbers, query.is_leaving) + reply.caveats())
    elif counted:
        told = reply.say.count(counted, query.is_leaving, reply.finder.is_cut_short)
        reply.write(verdict + told + reply.caveats())
    else:
        say_none_counts(reply, visits, verdict or "None. ")


def more(reply: Reply) -> Steps[None]:
    """Of two kinds, in one frame or over the period."""
    reply.refuse_forms()
    query, totals = reply.query, []
    keyframe = reply.journal.nearest(min(query.when.until, reply.clock.now))
    for subject in query.subjects:
        if query.is_of_one_frame:
            totals.append((yield from _together(reply, keyframe, subject)) or 0)
            reply.cite([keyframe])
        else:
            totals.append((yield from _tally(reply, subject)).total)
    ranked = sorted(zip(totals, query.subjects, strict=True), key=lambda each: -each[0])
    verdict = ("Yes. " if totals[0] > totals[1] else "No. ") * query.is_yes_no
    told = " and ".join(f"{total} {each.bare if total == 1 else plural(each.noun)}" for total, each in ranked)
    reply.write(f"{verdict}I counted {told}.{reply.caveats() * (not query.is_of_one_frame)}")


def most(reply: Reply) -> Steps[None]:
    """Each number is sought in turn, since counting every frame would take a detection each."""
    reply.refuse_forms()
    subject = reply.query.subjects[0]
    if not (visits := (yield from reply.visits(subject, limit=1))):
        reply.not_seen(subject, reply.query.verdict(0) or "None. ")
        return
    number, best = 1, visits[0].best
    for amount, word in enumerate(dict.fromkeys(AMOUNTS.values()), 2):
        several = Subject(f"{word} {plural(subject.noun)}")
        if not (visits := (yield from reply.finder.visits(several, limit=1))):
            break
        number, best = amount, visits[0].best
    else:
        best = yield from _most_crowded(reply, visits[0], subject)
        number = max(number, (yield from number_of(reply.looker, best, plural(subject.noun))))
    reply.cite([best])
    together = f"{'At least ' * bool(visits)}{number}, at {reply.clock.say(best.start)}."
    told = "Just one at a time." if number == 1 else together
    if number == 1 and (reply.query.topic == "rush" or "busiest" in reply.query.words):
        told = _rush(reply, (yield from reply.visits(subject))) or told
    reply.write(reply.query.verdict(number) + told + reply.caveats())


def _rush(reply: Reply, visits: list[Visit]) -> str:
    """Of those who came one at a time, the most within a round length of time."""
    period = reply.keyframes[-1].end - reply.keyframes[0].start
    seconds = max(each for each in RUSH_SECONDS if each == RUSH_SECONDS[0] or each <= period / LEAST_RUSHES)
    rush = max(
        ([each for each in visits if 0 <= each.start - first.start < seconds] for first in visits), key=len
    )
    reply.cite([each.best for each in rush])
    first, last = reply.clock.say(rush[0].start), reply.clock.say(rush[-1].end)
    return f"From {first} to {last}, when {len(rush)} came, one at a time." if rush[1:] else ""


def _most_crowded(reply: Reply, visit: Visit, subject: Subject) -> Steps[Keyframe]:
    keyframes, sizes = reply.keyframes, {}
    for each in (visit.best, *keyframes[:: max(1, len(keyframes) // CROWD_PROBES)]):
        sizes[each] = len((yield from spots(reply.journal.index, each, kind_of(subject.noun))) or ())
    return max(sizes, key=sizes.__getitem__)


def _tally(reply: Reply, subject: Subject) -> Steps[_Tally]:
    visits = yield from reply.visits(subject := replace(subject, ordinal=None, near=None))
    if not (reply.query.is_count and subject.noun.startswith(("a ", "an "))):  # "smoke" has no number
        return _Tally(visits, those_that_count(reply, visits), [])
    counted = those_that_count(reply, (yield from reply.finder.apart(visits, subject)))
    numbers = [1] * len(counted)
    for at, visit in enumerate(counted):
        if (
            visit in visits and len(counted) <= MAX_LISTED and not reply.finder.has_parked(subject)
        ):  # and so not told apart
            numbers[at] = (yield from _together(reply, visit.best, subject)) or 1
    if len(counted) == 1 and counted == visits and is_someone(subject.noun) and subject.thing != PERSON.thing:
        last = reply.journal.nearest(min(visits[0].start + LATE * visits[0].seconds, reply.query.when.until))
        numbers[0] = max(numbers[0], (yield from _together(reply, last, subject)) or 1)
    return _Tally(visits, counted, numbers)


def _together(reply: Reply, keyframe: Keyframe, subject: Subject) -> Steps[int | None]:
    if subject.thing == subject.noun:
        return (yield from number_of(reply.looker, keyframe, plural(subject.noun)))
    return (yield from number_like(reply.looker, keyframe, subject.thing))
