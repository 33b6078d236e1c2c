"""Whether a thing was true of all who came."""

from dataclasses import replace

from longwatch.engine._answer.one_frame import detail
from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps, plural
from longwatch.engine._journal import Visit, number_like, number_of
from longwatch.engine._wording import Subject


def everyone(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    asked, sort = reply.query.subjects
    is_sought = asked.thing != sort.thing  # "stand at the table" leaves nothing to search for
    if not (visits := (yield from reply.visits(sort))):
        reply.not_seen(sort)
    elif visits[1:] and not is_sought:
        reply.write(f"I can't tell that of each. {reply.say.in_view(sort, visits)}")
    elif visits[1:]:
        yield from _of_each_visit(reply, visits, asked)
    elif is_sought and (fitting := (yield from number_like(reply.looker, visits[0].best, asked.thing))):
        number = max(fitting, (yield from number_of(reply.looker, visits[0].best, plural(sort.noun))))
        verdict, time = "Yes" if fitting == number else "No", reply.clock.say(visits[0].best.start)
        reply.write(f"{verdict}, {fitting} of the {number} in view at {time}.")
    else:
        reply.query = replace(reply.query, kind="detail", subjects=(sort,))
        yield from detail(reply)


def _of_each_visit(reply: Reply, visits: list[Visit], asked: Subject) -> Steps[None]:
    fitting = yield from reply.finder.visits(asked)
    others = [own for own in visits if not any(each.overlaps(own) for each in fitting)]
    reply.cite([each.best for each in others or visits])
    verdict = "I can't be sure" if asked.act else "No"  # an act may fall between two frames
    if not others:
        told = f"Yes, in all {len(visits)} visits."
    elif others == visits:
        told = f"No. I saw it in none of the {len(visits)} visits."
    else:
        seen = f"{len(visits) - len(others)} of {len(visits)} visits"
        told = f"{verdict}. I saw it in {seen}, but not {reply.say.stays(others)}."
    reply.write(told + reply.caveats())
