"""All that one frame shows, for a question with nothing particular in mind."""

import itertools
from collections.abc import Sequence

from longwatch.engine._answer.looks import look
from longwatch.engine._answer.phrases import listed
from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import DETECTED_AS, Keyframe, caption, check, invents_someone, kind_of, spots
from longwatch.engine._wording import PERSON, words_of

MOVERS = tuple(
    f"a {name}"
    for name in ("person", "car", "truck", "bus", "bicycle", "motorcycle", "dog", "cat", "bird", "horse")
)


def tell_view(reply: Reply, keyframe: Keyframe) -> Steps[None]:
    """The model puts people into empty scenes, and invents most in a second sentence."""
    looker = reply.looker
    if reply.query.asks_for_a_caption or (
        (yield from check(looker, keyframe, PERSON.thing)) <= 0
        and (
            yield from invents_someone(
                looker, keyframe, (yield from looker.phrase(keyframe, reply.prompt, ""))
            )
        )
    ):
        reply.write((yield from caption(looker, keyframe)))
    else:
        yield from look(reply, keyframe, is_dated=False, max_sentences=1)
    if reply.is_plainly_asked and not reply.draft.is_cut_short:
        yield from tell_the_unnamed(reply, [keyframe], "see")


def tell_the_unnamed(reply: Reply, keyframes: Sequence[Keyframe], verb: str) -> Steps[None]:
    """The model tells of one thing, and may leave out the car beside it."""
    words = [DETECTED_AS.get(word, word) for word in words_of(reply.said.lower())]
    named = {kind.number for word in (*words, PERSON.bare) if (kind := kind_of(word))}
    others = []
    for keyframe, thing in itertools.product(() if reply.draft.is_full else keyframes, MOVERS):
        kind = kind_of(thing)
        if (
            kind is None
            or kind.number in named
            or not (yield from spots(reply.journal.index, keyframe, kind))
        ):
            continue
        if (yield from check(reply.looker, keyframe, thing)) > 0:
            is_a_van = thing == "a truck" and (yield from check(reply.looker, keyframe, "a van")) > 0
            others.append("a van" if is_a_van else thing)  # the detector has one name for both
            named.add(kind.number)
    if others:
        reply.remark(f" I also {verb} {listed(others)}.")
