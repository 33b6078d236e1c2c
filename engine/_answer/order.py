"""Answers about several things or events: which of them came, and in what order."""

import math
import re
from dataclasses import replace

from longwatch.engine._answer.finder import Finder
from longwatch.engine._answer.one_frame import at
from longwatch.engine._answer.recap import tell
from longwatch.engine._answer.reply import Entry, NotServedError, Reply
from longwatch.engine._base import Steps, capitalised
from longwatch.engine._journal import (
    DESCRIBED_PERSON,
    OUTAGE,
    Search,
    Visit,
    caption,
    check,
    happenings_between,
    is_ahead,
    portrait,
)
from longwatch.engine._wording import PERSON, Query, Subject, When, say_length

_BEFORE_OR_AFTER = re.compile(r"\b(?:before or after|after or before)\b")
_WHO_BETWEEN = re.compile(r"who\b.* between ")
_WENT_FIRST = re.compile(r"\b(?:went|go) first\b")
SAME_MOMENT_SECONDS = 3.0  # a description may show a little later than its owner


def compare(reply: Reply) -> Steps[None]:
    query, found = reply.query, []
    if not query.subjects:
        entries = yield from _events(reply)
        yield from tell(reply, entries[-1:] if query.is_later else entries[:1])
        reply.write(reply.caveats())
        return
    for subject in query.subjects:
        place = -(query.is_later and not query.is_yes_no) if subject.ordinal is None else subject.ordinal
        visits = yield from reply.visits(replace(subject, ordinal=place))
        if not visits:
            reply.not_seen(subject)
            return
        has_stayed = subject.is_leaving and reply.say.is_ongoing(visits[0])
        time = math.inf if has_stayed else _moment(subject, visits[0])
        found.append((reply.finder.claims.as_sought(subject), time, visits[0]))
    if (
        query.subjects[0] == query.subjects[-1]
        and query.subjects[0].claim
        and not all(each.claim for each, *_ in found)
    ):
        raise NotServedError  # two doings of one doer, which couldn't be told apart
    if not reply.has_form and (yield from _by_who_leads(reply, found)):
        return
    ranked = sorted(found, key=lambda each: each[1], reverse=query.is_later)
    reply.cite([visit.best for *_, visit in ranked])
    is_so = ranked[0] is found[0] and ranked[0][1] != ranked[1][1] and math.isfinite(found[0][1])
    if reply.options and query.is_yes_no:
        reply.choose(lambda option: not option.lower().startswith("yes" if is_so else "no"))
    elif reply.options:
        reply.choose(lambda option: ranked[0][0].bare.lower() not in option.lower())
    else:
        order = reply.say.order([each[:2] for each in ranked], query.is_later)
        lead = ("Yes. " if is_so else "No. ") * query.is_yes_no
        if _BEFORE_OR_AFTER.search(query.text) and found[0][1] != found[1][1]:
            lead = "Before. " if found[0][1] < found[1][1] else "After. "
        reply.write(lead + order + reply.caveats())


def _by_who_leads(reply: Reply, found: list[tuple[Subject, float, Visit]]) -> Steps[bool]:
    """Of two that came into view together. False, with nothing said, if one doesn't follow the other."""
    (first, time, visit), (second, other_time, other_visit) = found[0], found[-1]
    have_stayed = math.isinf(time) and not _WENT_FIRST.search(reply.query.text)  # so neither has left first
    is_of_doings = any(each.act or each.claim for each in (first, second))
    if len(found) != 2 or time != other_time or is_of_doings or have_stayed:
        return False
    is_leading = yield from is_ahead(reply.looker, (visit, first.thing), (other_visit, second.thing))
    if is_leading is None:
        return False
    query, is_so = reply.query, is_leading != reply.query.is_later
    named, other = (first, second) if is_so else (second, first)
    reply.cite([visit.best, other_visit.best])
    reply.write(
        f"{('Yes. ' if is_so else 'No. ') * query.is_yes_no}{capitalised(named.definite)} was "
        f"{'behind' if query.is_later else 'ahead of'} {other.definite}."
    )
    return True


def interval(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    told, times = [], list[float]()
    for subject in reply.query.subjects:
        # Of several visits, the second thing's is the next after the first's.
        if not (own := _moments(reply, subject, (yield from reply.visits(subject)))):
            return
        times.append(next((time for time in own if not times or time > times[0]), own[-1]))
        told.append(reply.say.event(subject, times[-1]))
    if _WHO_BETWEEN.match(reply.query.text):
        yield from _those_between(reply, min(times), max(times))
        return
    reply.write(f"About {say_length(abs(times[1] - times[0]))}: {', and '.join(told)}.{reply.caveats()}")


def _those_between(reply: Reply, since: float, until: float) -> Steps[None]:
    visits = yield from reply.finder.visits(PERSON)
    between = [
        each for each in visits if since + SAME_MOMENT_SECONDS < each.start < until - SAME_MOMENT_SECONDS
    ]
    if between:
        yield from reply.visitors(between, PERSON)
    else:
        reply.write(f"I saw nobody else come{reply.say.period(When(since, until))}.")


def rank(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    subject, other = (replace(each, is_leaving=reply.query.is_leaving) for each in reply.query.subjects)
    placed, visits = (yield from reply.visits(other)), (yield from reply.visits(subject))
    if not (visits and placed):
        reply.not_seen(other if visits else subject, "No. ")
        return
    time = _moment(other, placed[0])
    nearest = min((_moment(subject, each) for each in visits), key=lambda own: abs(own - time))
    if abs(nearest - time) <= SAME_MOMENT_SECONDS:
        reply.write(f"Yes, {reply.say.event(subject, nearest)}.")
    else:
        reply.write(f"No, {reply.say.event(subject, nearest)}, and {reply.say.event(other, time)}.")


def narrow_to_anchor(reply: Reply, anchor: Subject) -> Steps[bool]:
    """To the time before or after the thing came or left. False if it didn't, which is then the answer."""
    reply.refuse_forms()
    query = reply.query
    visits = yield from Finder(reply.looker, Query("when", when=query.when)).stays(anchor)
    if not (times := _moments(reply, anchor, visits)):
        return False
    if query.is_meanwhile:
        return _narrow_to_its_stay(reply, anchor, visits)
    time, (since, until) = times[0], query.when
    after, before = math.nextafter(time, math.inf), math.nextafter(time, -math.inf)
    reply.narrow(When(after, until) if query.is_later else When(since, before))
    if not reply.keyframes:
        side = "after" if query.is_later else "before"
        reply.write(f"I have no picture from {side} that: {reply.say.event(anchor, time)}.")
    return bool(reply.keyframes)


def _narrow_to_its_stay(reply: Reply, anchor: Subject, visits: list[Visit]) -> bool:
    if anchor.thing == OUTAGE:
        reply.write(reply.say.nothing_from(reply.journal.gaps(*reply.query.when), reply.query.when))
        return False
    parts, (since, until) = [When(each.start, each.end) for each in visits], reply.query.when
    if anchor.is_leaving:  # then it is of its absences
        returns = [*(math.nextafter(each.start, -math.inf) for each in visits[1:]), math.inf]
        parts = [
            When(math.nextafter(each.end, math.inf), back) for each, back in zip(visits, returns, strict=True)
        ]
    reply.narrow_to_parts([When(max(since, each.since), min(until, each.until)) for each in parts])
    if not reply.keyframes:
        reply.write(reply.say.nothing_from([], reply.query.when))
    return bool(reply.keyframes)


def narrow_to_owner(reply: Reply) -> Steps[None]:
    """To his stay, if "he" is one visitor. Or "Was he in a hat?" would find anyone's."""
    query = reply.query
    owner = query.subjects[0].owner if len(query.subjects) == 1 else None
    is_of_one_stay = query.kind in ("ever", "when", "duration", "detail") and query.when == When()
    if not (owner and is_of_one_stay and owner.is_one_visitor) or {"before", "earlier", "ever"} & set(
        query.words
    ):
        return
    if owner.near is not None and DESCRIBED_PERSON.match(owner.thing):  # whose own stay a crowd breaks up
        stays = yield from reply.finder.visits(replace(PERSON, near=owner.near))
    else:
        stays = yield from reply.finder.stays(owner)
    if stays:
        reply.narrow(When(stays[0].start, stays[-1].end))


def _moments(reply: Reply, subject: Subject, visits: list[Visit]) -> list[float]:
    """When it came, or left. If it never did, the answer says so."""
    over = [each for each in visits if not (subject.is_leaving and reply.say.is_ongoing(each))]
    if not visits:
        reply.not_seen(subject)
    elif not over:
        reply.write(reply.say.departures(subject, visits))
    return [_moment(subject, each) for each in over]


def _moment(subject: Subject, visit: Visit) -> float:
    return visit.end if subject.is_leaving else visit.start


def neighbour(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    query = reply.query
    if not (visits := (yield from reply.visits(query.subjects[-1]))):
        reply.not_seen(query.subjects[-1])
        return
    is_the_latest = query.subjects[-1].is_pronoun and not query.is_later  # "before her", of nobody spoken of
    visits = visits[-1:] if is_the_latest else visits
    start, end = visits[0].start, visits[0].end
    if query.is_leaving and reply.say.is_ongoing(visits[0]):
        reply.write(reply.say.departures(query.subjects[-1], visits))
        return
    if query.is_meanwhile:
        later = (each.start for each in reply.journal.keyframes if each.start > end)
        time = next(later, end) if query.is_leaving else start
        if reply.journal.nearest(time).light.is_black:  # the last sight before the lights went out
            time = max((each.end for each in reply.journal.keyframes if each.end < time), default=time)
        reply.query = replace(query, kind="at", subjects=query.subjects[:-1], when=When(time, time))
        yield from at(reply)
        return
    since, until = query.when
    beyond = (
        (math.nextafter(end, math.inf), until)
        if query.is_later
        else (since, math.nextafter(start, -math.inf))
    )
    if query.is_about_people:
        found = yield from Search(reply.looker, PERSON.thing, *beyond).visits(
            only="first" if query.is_later else "last"
        )
        entries = [(max(each.start, beyond[0] if query.is_later else 0), each.best) for each in found]
    else:
        entries = [entry for entry in (yield from _events(reply)) if beyond[0] <= entry[1].start <= beyond[1]]
    if query.is_yes_no:
        reply.write("Yes. " if entries else "No. ")
    if entries:
        words = portrait if query.is_about_people else caption
        yield from reply.captions(entries[:1] if query.is_later else entries[-1:], "", words)
    else:
        nothing = "nobody" if query.is_about_people else "nothing"
        reply.write(f"I saw {nothing} else {'after' if query.is_later else 'before'} that.")


def which(reply: Reply) -> Steps[None]:
    """One of the options did appear. The index ranks them, and the check passes over what isn't there."""
    matches, looker = [], reply.looker
    for letter, subject in zip(reply.options, reply.query.subjects, strict=True):
        keyframe = yield from reply.finder.search(subject).likeliest()
        score = (yield from looker.scores([keyframe], subject.thing))[0]
        matches.append((score, letter, subject.thing, keyframe))
    matches.sort(key=lambda each: -each[0])
    _, letter, _, keyframe = matches[0]
    for _, option, thing, shown_by in matches:
        if (yield from check(looker, shown_by, thing)) > 0:
            letter, keyframe = option, shown_by
            break
    reply.cite([keyframe])
    reply.draft.write(letter)


def _events(reply: Reply) -> Steps[list[Entry]]:
    reply.refuse_forms()
    return [
        (each.start, each.shown_by)
        for each in (yield from happenings_between(reply.journal, *reply.query.when))
    ]
