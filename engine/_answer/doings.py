"""What one person or animal did during their stay, and what became of a thing."""

from longwatch.engine._answer.recap import recap
from longwatch.engine._answer.reply import MAX_LISTED, Reply
from longwatch.engine._answer.stretches import LOOKS, opening, spread, tell_its_moves
from longwatch.engine._answer.visits import describe
from longwatch.engine._base import Steps, capitalised
from longwatch.engine._journal import Keyframe, Visit, activity, further_act, most_different, number_of
from longwatch.engine._wording import PERSON, Subject, is_alive, is_someone


def doings(reply: Reply) -> Steps[None]:
    """A line for each visit or, of a lone one, for each of its most different moments."""
    reply.refuse_forms()
    subject = reply.query.subjects[0]
    if subject.noun in ("a pet", "an animal"):  # a caption says which
        is_all_along = reply.say.is_all_along((yield from reply.finder.visits(subject)))
        yield from recap(reply) if is_all_along else describe(reply)
        return
    if not (visits := (yield from reply.finder.visits(subject))):
        if reply.query.is_about_the_asker:  # of whom only a hand may have been in view
            yield from recap(reply)
        else:
            reply.not_seen(subject)
        return
    if not is_alive(subject.noun) and "happened" in reply.query.words:
        yield from _of_a_thing(reply, visits, subject)
        return
    is_of_several = subject.thing == PERSON.thing and not subject.is_one_visitor
    if visits[1:]:
        moments = [visit.best for visit in visits[-MAX_LISTED:]]
        if lines := (yield from _activities(reply, moments, subject)):
            _list(reply, lines)
        elif is_someone(subject.noun):
            yield from reply.captions([(each.start, each) for each in moments], "moments")
        else:  # the bird is always the bird
            yield from _of_one_stay(reply, max(visits, key=lambda each: each.seconds), subject)
    elif is_of_several and (yield from number_of(reply.looker, visits[0].best, "people")) > 1:
        yield from recap(reply)
    else:
        yield from _of_one_stay(reply, visits[0], subject)


def _of_a_thing(reply: Reply, visits: list[Visit], subject: Subject) -> Steps[None]:
    """It does nothing but come, move and go."""
    last = visits[-1]
    reply.cite([last.best])
    reply.write(reply.say.in_view(subject, visits))
    yield from tell_its_moves(reply, last.best, subject)
    if visits[1:] or not reply.say.is_ongoing(last):
        reply.remark(f" {reply.say.departures(subject, [last])}")


def _of_one_stay(reply: Reply, visit: Visit, subject: Subject) -> Steps[None]:
    stay = [each for each in reply.keyframes if visit.start < each.start < visit.end]
    seen = spread(visit.best, stay, LOOKS)
    lines = yield from _activities(reply, most_different(stay, [visit.best]), subject)
    if lines[1:]:
        _list(reply, lines)
    else:  # it stands for the whole stay, and not for the frame that it was made of
        told = lines[0][1] if lines else (yield from opening(reply, seen))
        reply.write(f"{capitalised(reply.say.stays([visit.within(*reply.query.when)]))}: {told}")
    name = Subject(subject.noun).bare
    if act := (yield from further_act(reply.looker, seen, name, reply.said)):
        reply.remark(f" The {name} is also {act}.")
    yield from tell_its_moves(reply, visit.best, Subject(subject.noun, subject.extra))


def _activities(reply: Reply, moments: list[Keyframe], subject: Subject) -> Steps[list[tuple[float, str]]]:
    """With their times, less those that the referee disputes."""
    reply.cite(moments)
    lines: list[tuple[float, str]] = []
    for keyframe in moments:
        line = yield from activity(reply.looker, keyframe, subject.noun)
        if line and (not lines or line != lines[-1][1]):
            lines.append((keyframe.start, line))
    return lines


def _list(reply: Reply, lines: list[tuple[float, str]]) -> None:
    reply.write("\n".join(f"- {reply.clock.say(time)}: {line}" for time, line in lines))
