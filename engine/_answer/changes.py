"""How the scene differs between the two ends of a period: what has appeared, and what has gone."""

from longwatch.engine._answer.lighting import too_dark
from longwatch.engine._answer.recap import recap
from longwatch.engine._answer.reply import Entry, Reply
from longwatch.engine._base import Steps, capitalised
from longwatch.engine._journal import (
    Difference,
    Keyframe,
    Search,
    Visit,
    check,
    differences,
    happenings_between,
    is_same_light,
    is_same_view,
    last_unchanged,
    portrait,
)
from longwatch.engine._wording import PERSON

SIDES = ("on the left", "in the middle", "on the right")
NONE_SEEN = {"": "no difference", "new": "nothing new", "gone": "nothing missing"}  # by topic


def change(reply: Reply) -> Steps[None]:
    query, ends = reply.query, (yield from _ends(reply))
    (_, before), (_, after) = ends
    if dark := [time for time, each in ends if each.light.is_black]:
        reply.write(too_dark(f"at {reply.clock.say(dark[0])}"))
        return
    is_one_view = is_same_view(before, after) and not (yield from reply.journal.is_of_a_screen(after.vector))
    people = ["", ""] if query.topic or not is_one_view else (yield from _people(reply, ends))
    is_of_two_times = query.topic or query.when.until < reply.clock.now
    if not is_of_two_times and (all(people) or not is_one_view):  # then what happened tells more
        yield from recap(reply)
    elif is_one_view:
        yield from _in_one_view(reply, ends, people)
    else:
        reply.write("The view isn't the same, so I can't compare it.\n" * bool(query.topic))
        yield from reply.captions(ends, "")


def _ends(reply: Reply) -> Steps[list[Entry]]:
    """Before and after whoever came, who may hide a thing that is missed, or be holding it."""
    keyframes, (since, until) = reply.keyframes, reply.query.when
    if reply.query.topic:
        opening = yield from _visit_in(reply, keyframes[0])
        closing = yield from _visit_in(reply, keyframes[-1])
        clear = [each for each in keyframes if all(own.distance(each.start) > 0 for own in opening + closing)]
        is_anyone_between = clear[1:] and (
            yield from Search(reply.looker, PERSON.thing, clear[0].start, clear[-1].end).visits(limit=1)
        )
        keyframes = clear if is_anyone_between else keyframes
    return [(max(keyframes[0].start, since), keyframes[0]), (min(keyframes[-1].end, until), keyframes[-1])]


def _visit_in(reply: Reply, keyframe: Keyframe) -> Steps[list[Visit]]:
    is_anyone = (yield from check(reply.looker, keyframe, PERSON.thing)) > 0
    return (yield from reply.finder.search(PERSON).around(keyframe.start)) if is_anyone else []


def _people(reply: Reply, ends: list[Entry]) -> Steps[list[str]]:
    told = []
    for _, keyframe in ends:
        is_anyone = (yield from check(reply.looker, keyframe, PERSON.thing)) > 0
        told.append((yield from portrait(reply.looker, keyframe)) if is_anyone else "")
    return told


def _in_one_view(reply: Reply, ends: list[Entry], people: list[str]) -> Steps[None]:
    ((first, before), (last, after)), say = ends, reply.clock.say
    found = yield from differences(reply.looker, before, after)
    named = yield from _named(reply, found, reply.journal.between(before.start, after.start))
    if any(people):  # whose shadows are most of what can't be named
        lines = [
            f"At {say(time)}: {who or 'Nobody in view.'}"
            for time, who in zip((first, last), people, strict=True)
        ] + named
    else:
        unnamed = (_side(each) for each in found if not (each.gone or each.new))
        lines = named + [f"Something {side} looks different, but I can't tell what." for side in unnamed]
    reply.cite(list(dict.fromkeys([before, after])))
    if lines:
        reply.write("Yes. " * bool(reply.query.is_yes_no and named) + "\n".join(dict.fromkeys(lines)))
        return
    reply.write(f"Comparing {say(first)} with {say(last)}, I see {NONE_SEEN[reply.query.topic]}.")
    if not (reply.query.topic or is_same_light(before, after)):
        reply.remark(" The light has changed, though.")
    nearby = yield from happenings_between(reply.journal, first, last)
    if events := [each for each in nearby if first < each.start and each.end < last]:
        number = "was one event" if len(events) == 1 else f"were {len(events)} events"
        reply.remark(f' In between there {number}: ask "What happened?".')


def _named(reply: Reply, found: list[Difference], keyframes: list[Keyframe]) -> Steps[list[str]]:
    topic, moved = reply.query.topic, {each.gone for each in found} & {each.new for each in found} - {""}
    lines = [f"{capitalised(name)} has moved." for name in sorted(moved) if not topic]
    for each in found:
        for own, name, told in (("gone", each.gone, "has gone"), ("new", each.new, "has appeared")):
            if name and name not in moved and topic in ("", own):
                last = yield from last_unchanged(keyframes, each)
                since = f" since {reply.clock.say(last.end)}" if last else ""
                lines.append(f"{capitalised(name)} {_side(each)} {told}{since}.")
    return lines


def _side(difference: Difference) -> str:
    return SIDES[int(difference.across * len(SIDES))]
