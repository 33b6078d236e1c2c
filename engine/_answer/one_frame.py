"""Answers that one frame holds: the newest, the one of a given time, or the one that shows a thing best."""

import re
from dataclasses import replace

from longwatch.engine._answer.appearance import is_of_lasting_looks
from longwatch.engine._answer.finder import Finder
from longwatch.engine._answer.frame_counts import number_in, share_of_everyone
from longwatch.engine._answer.lighting import too_dark
from longwatch.engine._answer.looks import look
from longwatch.engine._answer.reply import Reply
from longwatch.engine._answer.view import tell_view
from longwatch.engine._answer.worn import odds_of_wearing, wearer_in
from longwatch.engine._base import Evidence, Steps
from longwatch.engine._journal import (
    DESCRIBED_PERSON,
    DOUBTED_ODDS,
    FIRST_YES,
    PLAINLY_ABSENT,
    SURE_ODDS,
    Keyframe,
    Search,
    Visit,
    caption,
    check,
    head_of,
    is_half_hidden,
    kind_of,
    number_of,
    on_one_side,
    portrait,
)
from longwatch.engine._wording import ANIMAL, PERSON, Subject, When, is_someone

STALE_SECONDS = 15.0  # an answer about the present says so if its frame is older
NEARBY_SECONDS = 10.0  # by which an asker may misremember a time
LATELY_SECONDS, ASIDE_SECONDS = 120.0, 2.0
_OF_SEVERAL = re.compile(r"(?:are there |were there )?(?:any )?(?:people|(?!is|was|has|does)\w+s)\b")
MAX_COMPARED = 3  # visits, if the first that is found is in doubt


def now(reply: Reply) -> Steps[None]:
    newest, query = reply.journal.keyframes[-1], reply.query
    if _is_too_dark(reply, newest, "now"):
        return
    seen = yield from _picked_out(reply, newest)
    is_absent = yield from _lacks_subject(reply, seen)
    if not is_absent and seen is newest and (clearer := (yield from _clearer_view(reply, newest))):
        yield from look(reply, clearer)
        return
    is_sought = (
        is_absent and not query.is_presence and query.is_about_a_known_thing and not query.is_about_the_asker
    )
    if is_sought and (visits := (yield from reply.finder.visits(_as_last_seen(query.subjects[0])))):
        reply.draft.scope, reply.query = "past", replace(query, kind="detail")
        yield from look(reply, (yield from _picked_out(reply, visits[0].best)), lead="Not in view now. ")
        return
    yield from _read(reply, seen, newest.end, is_absent, "now")
    if reply.clock.now - newest.end > STALE_SECONDS:
        reply.remark(f" The last picture is from {reply.clock.say(newest.end)}.")


def _is_too_dark(reply: Reply, keyframe: Keyframe, when: str) -> bool:
    """Then that is the answer."""
    if not reply.is_too_dark_in([keyframe]):
        return False
    reply.cite([keyframe])
    reply.write(too_dark(when))
    return True


def _clearer_view(reply: Reply, newest: Keyframe) -> Steps[Keyframe | None]:
    """Of the clothes of someone who is now half behind another. They were the same a moment ago."""
    query = reply.query
    if not (query.subjects and reply.is_plainly_asked and is_of_lasting_looks(query)):
        return None
    thing = query.subjects[0].thing
    if not (DESCRIBED_PERSON.match(thing) and (yield from is_half_hidden(reply.looker, newest, thing))):
        return None
    visits = yield from Search(reply.looker, thing, newest.end - LATELY_SECONDS, newest.end).visits(limit=1)
    return visits[0].best if visits else None


def _as_last_seen(subject: Subject) -> Subject:
    """Unless an earlier visit has been spoken of, and may be someone else's."""
    return subject if subject.is_one_visitor else replace(subject, ordinal=-1, near=None)


def at(reply: Reply) -> Steps[None]:
    time = reply.query.when.since
    if (keyframe := reply.journal.at(time)) is None:
        reply.write(reply.say.nothing_from(reply.journal.gaps(time, time), reply.query.when))
        return
    if _is_too_dark(reply, keyframe, f"at {reply.clock.say(time)}"):
        return
    keyframe, query = (yield from _past_a_blink(reply, keyframe, time)), reply.query
    seen = yield from _picked_out(reply, keyframe)
    is_absent = yield from _lacks_subject(reply, seen)
    if is_absent and not query.is_presence and query.is_about_a_known_thing and not query.is_about_the_asker:
        nearby = Search(reply.looker, query.subjects[0].thing, time - NEARBY_SECONDS, time + NEARBY_SECONDS)
        if visits := (yield from nearby.around(time)):
            yield from look(reply, visits[0].best, lead=f"Not in view at {reply.clock.say(time)}. ")
            return
    seen_at = min(max(time, keyframe.start), keyframe.end)
    yield from _read(
        reply,
        seen,
        seen_at,
        is_absent,
        f"at {reply.clock.say(time if abs(time - seen_at) <= 1 else seen_at)}",
    )


def _past_a_blink(reply: Reply, keyframe: Keyframe, time: float) -> Steps[Keyframe]:
    """The frame before, if the subject is in doubt in this one and seen on both sides of it."""
    noun = head_of(reply.query.subjects[0].thing) if reply.query.subjects and not reply.has_form else ""
    sought = PERSON.thing if is_someone(noun) else noun
    if not (kind_of(sought) and PLAINLY_ABSENT < (yield from check(reply.looker, keyframe, sought)) <= 0):
        return keyframe
    before, after = (reply.journal.nearest(time + each) for each in (-ASIDE_SECONDS, ASIDE_SECONDS))
    for each in (before, after):
        if (yield from check(reply.looker, each, sought)) < FIRST_YES:
            return keyframe
    return before


def detail(reply: Reply) -> Steps[None]:
    subject = reply.query.subjects[0]
    if not (visits := (yield from reply.visits(subject, limit=1))):
        reply.not_seen(subject, "No. " * (reply.query.is_yes_no and bool(subject.extra)))
        return
    if visits[0].odds < SURE_ODDS:
        visits = [
            max((yield from reply.visits(subject, limit=MAX_COMPARED)) or visits, key=lambda each: each.odds)
        ]
    seen = yield from _picked_out(reply, visits[0].best)
    if reply.query.asks_only_who and subject.noun == PERSON.noun and not reply.has_form:
        who = yield from portrait(reply.looker, seen)
        reply.cite([seen])
        reply.write(f"{_sex_verdict(reply, who)}At {reply.clock.say(visits[0].start)}: {who}")
    else:
        yield from look(reply, seen)


def best_match(reply: Reply) -> Steps[None]:
    """For an open question that its caller has sent to the past: its own words pick the frame."""
    yield from look(reply, (yield from Search(reply.looker, reply.query.text, *reply.query.when).likeliest()))


def yes_or_no(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    yield from best_match(reply)


def _picked_out(reply: Reply, keyframe: Keyframe) -> Steps[Keyframe]:
    """For "the man on the left", a close-up of him. A woman may be further left still."""
    subject = next(iter(reply.query.subjects), PERSON)
    if not subject.side or reply.query.asks_for_a_side:
        return keyframe
    close_ups = yield from on_one_side(reply.looker, keyframe, subject.noun, subject.side == "left")
    for each in close_ups:
        if (yield from check(reply.looker, each, subject.noun)) > 0:
            return each
    return close_ups[0]


def _lacks_subject(reply: Reply, keyframe: Keyframe) -> Steps[bool]:
    """Asked about a thing that isn't there, the model would make one up."""
    query = reply.query
    if not query.subjects or reply.has_form:
        return False
    subject = query.subjects[0]
    if not (query.is_presence or query.is_about_a_known_thing or query.is_count or query.asks_only_who):
        return False
    if re.search(rf"\b{re.escape(subject.bare)} or \w", query.text) and not query.is_presence:
        return False  # it is only one of the answers: "Is that carpet or wood?"
    if query.is_about_the_asker and (yield from check(reply.looker, keyframe, "a hand")) > 0:
        return False
    if wearer_in(query) and (yield from check(reply.looker, keyframe, subject.noun)) > DOUBTED_ODDS:
        return (yield from odds_of_wearing(reply, keyframe)) < FIRST_YES
    if query.is_presence:
        return (yield from check(reply.looker, keyframe, subject.thing)) < FIRST_YES
    least = 0 if subject.noun == PERSON.noun else DOUBTED_ODDS
    if (yield from check(reply.looker, keyframe, subject.noun)) > least:
        return False
    if subject.is_a_role:
        return (yield from check(reply.looker, keyframe, PERSON.thing)) <= 0
    return not (subject.is_pronoun and (yield from check(reply.looker, keyframe, ANIMAL.thing)) > 0)


def _read(reply: Reply, keyframe: Keyframe, time: float, is_absent: bool, when: str) -> Steps[None]:
    query = reply.query
    reply.draft.evidence = (Evidence(keyframe.id, time, 1.0),)
    if not is_absent and (stay := (yield from _other_stay(reply, time))):
        told = reply.say.in_view(query.subjects[0], [stay])
        reply.write(f"No. {told} Whoever I {'see' if when == 'now' else 'saw'} {when} came separately.")
    elif query.asks_if_empty and query.subjects and not reply.has_form:
        seen = reply.say.presence(query.subjects[0], not is_absent, when, False).removeprefix("Yes, ")
        reply.write(f"{'Yes' if is_absent else 'No'}, {seen}")
    elif is_absent and (yield from _is_of_something_else(reply, keyframe)):
        seen = yield from caption(reply.looker, keyframe)
        reply.write(f"I see nobody, only {seen[0].lower()}{seen[1:]}")
    elif is_absent or (query.is_presence and not reply.has_form):
        subject = query.subjects[0] if is_absent else (yield from _with_its_number(reply, keyframe))
        reply.write(query.verdict(0) + reply.say.presence(subject, not is_absent, when, query.is_yes_no))
    elif (
        query.asks_only_who
        and [each.thing for each in query.subjects] == [PERSON.thing]
        and not reply.has_form
    ):
        who = yield from portrait(reply.looker, keyframe)
        reply.write(
            _sex_verdict(reply, who) + (who if query.kind == "now" else f"{when.capitalize()}: {who}")
        )
    elif number := (yield from number_in(reply, keyframe)):
        reply.write(f"{number} {when}.")
    elif share := (yield from share_of_everyone(reply, keyframe)):
        reply.write(share)
    elif query.asks_for_the_view and not reply.has_form:
        yield from tell_view(reply, keyframe)
    else:
        yield from look(reply, keyframe, is_dated=False)


def _other_stay(reply: Reply, time: float) -> Steps[Visit | None]:
    """For "Is he still there?", if he has left and another has come."""
    query = reply.query
    if not query.is_presence or query.asks_if_empty or reply.has_form:
        return None
    subject = query.subjects[0]
    if not subject.is_one_visitor or subject.act or subject.near is None:
        return None
    finder = Finder(reply.looker, replace(query, when=When()))
    stays = yield from finder.visits(replace(PERSON, near=subject.near))
    if stays and _covers(stays[0], time):  # someone was there all the while, but it may be another
        stays = (yield from finder.stays(subject)) if subject.thing == PERSON.thing else []
    elif not {"still", "yet", "already"} & set(query.words):  # he may have come twice
        return None
    return next((each for each in stays if not _covers(each, time)), None)


def _covers(stay: Visit, time: float) -> bool:
    return stay.start - ASIDE_SECONDS <= time <= stay.end + ASIDE_SECONDS


def _with_its_number(reply: Reply, keyframe: Keyframe) -> Steps[Subject]:
    """A bare "People in the aisle?" also asks how many."""
    query = reply.query
    if query.subjects[0].thing != PERSON.thing or not _OF_SEVERAL.match(query.text):
        return query.subjects[0]
    number = yield from number_of(reply.looker, keyframe, "people")
    return Subject(f"{number} people") if number > 1 else PERSON


def _is_of_something_else(reply: Reply, keyframe: Keyframe) -> Steps[bool]:
    """Where there is nobody: a thing that is held up from out of view, or a pet that is called "who"."""
    query = reply.query
    if query.asks_only_who and query.subjects == (PERSON,):
        return (yield from check(reply.looker, keyframe, ANIMAL.thing)) >= SURE_ODDS
    return query.is_about_the_asker and not query.is_presence


def _sex_verdict(reply: Reply, who: str) -> str:
    seen = set(re.findall(r"\b[Aa] (man|woman)\b", who))
    if not (supposed := reply.query.supposed_sex) or len(seen) > 1:
        return ""
    return "I can't tell. " if not seen else "Yes. " if supposed in seen else "No. "
