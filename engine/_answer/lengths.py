"""Answers that weigh the lengths of stays, or of absences, against a bound or against each other."""

import statistics
from dataclasses import replace

from longwatch.engine._answer.absence import absences
from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps, capitalised
from longwatch.engine._journal import Visit
from longwatch.engine._wording import Bounds, say_length


def measured(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    query, subject = reply.query, reply.query.subjects[0]
    assert query.measure is not None
    if not (spans := (yield from _spans(reply))):
        if query.asks_if_empty:
            reply.write(f"{'No. ' * (query.kind == 'ever')}I saw {reply.say.some(subject)} the whole time.")
        else:
            reply.not_seen(subject, "No. " * (query.kind == "ever"))
    elif query.measure.bounds:
        yield from _within(reply, spans, query.measure.bounds)
    elif query.measure.pick == "average":
        average = say_length(statistics.mean(each.seconds for each in spans))
        reply.write(f"About {average} on average. {reply.say.each_length(spans)}{reply.caveats()}")
    else:
        yield from _tell(reply, [_extreme(reply, spans, query.measure.pick == "shortest")], "")


def longer(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    query, totals, shown_by = reply.query, [], []
    for subject in query.subjects:
        if not (visits := (yield from reply.visits(subject))):
            reply.not_seen(subject)
            return
        totals.append((round(sum(each.within(*query.when).seconds for each in visits)), subject, visits))
        shown_by += [each.best for each in visits]
    reply.cite(shown_by)
    is_shorter = query.measure is not None and query.measure.pick == "shortest"
    ranked = sorted(totals, key=lambda each: each[0], reverse=not is_shorter)
    is_so = ranked[0] is totals[0] and totals[0][0] != totals[1][0]
    told = [
        f"{reply.say.name(subject)} for about {say_length(total)}"
        + f" over {len(visits)} visits" * (len(visits) > 1)
        for total, subject, visits in ranked
    ]
    verdict = ("Yes. " if is_so else "No. ") * query.is_yes_no
    reply.write(f"{verdict}I saw {', and '.join(told)}.{reply.caveats()}")


def _spans(reply: Reply) -> Steps[list[Visit]]:
    query, subject = reply.query, reply.query.subjects[0]
    if query.asks_if_empty:
        visits = yield from reply.visits(replace(subject, ordinal=None, near=None))
        gaps = absences(reply, visits)
        if "between" in query.words:
            gaps = [each for each in gaps if visits and visits[0].start < each.start < visits[-1].end]
        return subject.among(gaps)
    visits = yield from reply.visits(subject)
    if not visits and subject.act and query.is_about_people:  # "Who hogged the table the longest?"
        visits = yield from reply.visits(subject := replace(subject, act=""))
    stays = visits if subject.is_one_visitor else (yield from reply.finder.apart(visits, subject))
    return [each.within(*query.when) for each in stays]


def _within(reply: Reply, spans: list[Visit], bounds: Bounds) -> Steps[None]:
    query, is_capped = reply.query, bounds.is_capped
    fitting = [each for each in _whole(reply, spans, is_capped) if bounds.admit(round(each.seconds))]
    if fitting:
        number = "Just one. " if len(fitting) == 1 else f"I counted {len(fitting)}. "
        yield from _tell(reply, fitting, {"ever": "Yes. ", "count": number}.get(query.kind, ""))
        return
    nearest = _extreme(reply, spans, is_capped)
    told = reply.say.lengths([nearest])
    if spans[1:]:
        told = capitalised(f"the {'shortest' if is_capped else 'longest'} was {told[0].lower()}{told[1:]}")
    reply.cite([nearest.best])
    reply.write(f"{'No' if query.kind == 'ever' else 'None'}. {told}{reply.caveats()}")


def _extreme(reply: Reply, spans: list[Visit], is_shortest: bool) -> Visit:
    return (min if is_shortest else max)(_whole(reply, spans, is_shortest), key=lambda each: each.seconds)


def _whole(reply: Reply, spans: list[Visit], is_of_short_ones: bool) -> list[Visit]:
    """One that goes on may yet become long."""
    return [each for each in spans if not (is_of_short_ones and reply.say.is_ongoing(each))] or spans


def _tell(reply: Reply, spans: list[Visit], lead: str) -> Steps[None]:
    query = reply.query
    reply.cite([each.best for each in spans])
    if query.kind == "describe":
        yield from reply.visitors(spans, query.subjects[0])
        reply.remark(f" For about {say_length(spans[0].seconds)}." * (len(spans) == 1))
    else:
        told = reply.say.each_length(spans) if spans[1:] else reply.say.lengths(spans)
        reply.write(lead + told + reply.caveats())
