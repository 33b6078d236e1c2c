"""All that one frame shows, for a question with nothing particular in mind."""

from longwatch.engine._answer.looks import look
from longwatch.engine._answer.phrases import listed
from longwatch.engine._answer.reply import Reply
from longwatch.engine._answer.way import MOVERS
from longwatch.engine._base import Steps
from longwatch.engine._journal import Keyframe, caption, check, invents_people, kind_of, spots
from longwatch.engine._wording import PERSON, words_of


def tell_view(reply: Reply, keyframe: Keyframe) -> Steps[None]:
    """The model puts people into empty scenes, and in a second sentence puts things into their hands."""
    looker = reply.looker
    if reply.query.asks_for_a_caption:
        reply.write((yield from caption(looker, keyframe)))
    elif (yield from check(looker, keyframe, PERSON.thing)) > 0:
        yield from look(reply, keyframe, is_dated=False, max_sentences=1)
    elif (
        yield from invents_people(looker, keyframe, (yield from looker.phrase(keyframe, reply.prompt, "")))
    ):
        reply.write((yield from caption(looker, keyframe)))
    else:
        yield from look(reply, keyframe, is_dated=False)
    if reply.is_plainly_asked and not reply.draft.is_cut_short:
        yield from tell_the_unnamed(reply, keyframe)


def tell_the_unnamed(reply: Reply, keyframe: Keyframe) -> Steps[None]:
    """The model tells of one thing, and may leave out the car beside it."""
    words = ["truck" if word == "van" else word for word in words_of(reply.said.lower())]
    named = {kind.number for word in words if (kind := kind_of(word))}
    others = []
    for thing in MOVERS:
        kind = kind_of(thing)
        if thing == PERSON.thing or kind is None or kind.number in named:
            continue
        is_detected = yield from spots(reply.journal.index, keyframe, kind)
        if is_detected and (yield from check(reply.looker, keyframe, thing)) > 0:
            is_a_van = thing == "a truck" and (yield from check(reply.looker, keyframe, "a van")) > 0
            others.append("a van" if is_a_van else thing)  # the detector has one name for both
    if others:
        reply.remark(f" I also see {listed(others)}.")
