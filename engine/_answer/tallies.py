"""How busy it was over time: a share of it, or the visits in each hour."""

import bisect
import collections
import itertools
import math
from collections.abc import Sequence

from longwatch.engine._answer.phrases import MAX_TIMES, listed
from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps, plural
from longwatch.engine._journal import GAP_SECONDS, Visit, number_of
from longwatch.engine._wording import Subject

ROUND_SECONDS = (10, 30, 60, 600, 1800, 3600, 6 * 3600, 86_400)
MAX_UNASKED = 6  # stretches, if the question names no length


def share_of(reply: Reply, spans: Sequence[Visit]) -> str:
    """If that is asked for. Each keyframe counts until the next, so that all shares add up."""
    if not reply.query.asks_for_a_share:
        return ""
    (since, until), seen, meant = reply.query.when, 0.0, 0.0
    for each, after in zip(reply.keyframes, [*reply.keyframes[1:], None], strict=True):
        end = after.start if after and after.start - each.end <= GAP_SECONDS else each.end
        start = max(each.start, since)
        seen += (seconds := (min(end, until) - start) * (not each.light.is_black))
        meant += seconds * any(span.distance(start) <= 0 for span in spans)
    return f"{meant / seen:.0%} of the time. " if seen > 0 else ""


def tally(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    subject, (first, last), (since, until) = reply.query.subjects[0], reply.say.watched, reply.query.when
    since, until = max(since, first), min(until, last)
    if not (visits := (yield from reply.visits(subject))):
        reply.not_seen(subject)
    elif len(visits) == 1 and visits[0].start <= since and visits[0].end >= until:
        yield from _numbers_in_view(reply, subject, [since, (since + until) / 2, until])
    else:
        fitting = (each for each in ROUND_SECONDS if until - since <= each * MAX_UNASKED)
        edges = _edges(reply, since, until, reply.query.step or next(fitting, ROUND_SECONDS[-1]))
        places = collections.Counter(bisect.bisect(edges, max(each.start, since)) for each in visits)
        times = itertools.pairwise(reply.clock.say(each, brief=True) for each in (*edges, until))
        lines = [f"- {start} to {end}: {places[at]}" for at, (start, end) in enumerate(times, 1)]
        lead = f"Visits, after {places[0]} earlier:" if edges[0] > since else "Visits:"
        reply.write("\n".join([lead, *lines, reply.caveats().strip()]).strip())


def _edges(reply: Reply, since: float, until: float, seconds: float) -> list[float]:
    """The starts of the latest stretches. On a live stream they fall on round times of day."""
    zero = 0 if reply.clock.started_at is None else reply.clock.midnight
    first, stop = math.floor((since - zero) / seconds), math.ceil((until - zero) / seconds)
    places = range(first, max(stop, first + 1))[-MAX_TIMES:]
    return [max(since, zero + at * seconds) for at in places]


def _numbers_in_view(reply: Reply, subject: Subject, times: list[float]) -> Steps[None]:
    """Where there was always one, there are no visits to count."""
    keyframes, told = [reply.journal.nearest(time) for time in times], []
    for time, keyframe in zip(times, keyframes, strict=True):
        number = yield from number_of(reply.looker, keyframe, plural(subject.noun))
        told.append(f"{number} at {reply.clock.say(time)}")
    reply.cite(list(dict.fromkeys(keyframes)))
    reply.write(f"I counted {listed(told)}.")
