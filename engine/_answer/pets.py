"""Where nobody has been seen, "he" and "she" are an animal."""

from dataclasses import replace

from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import OTHER_SEX, Search
from longwatch.engine._wording import ANIMAL, PERSON, Subject, When


def turn_to_the_pet(reply: Reply) -> Steps[None]:
    query = reply.query
    if reply.has_form or not any(map(_is_unexplained, (*query.subjects, query.anchor))):
        return
    if (yield from _was_seen(reply, PERSON)) or not (yield from _was_seen(reply, ANIMAL)):
        return
    subjects = tuple(map(_as_an_animal, query.subjects))
    reply.ask_instead(replace(query, subjects=subjects, anchor=query.anchor and _as_an_animal(query.anchor)))


def _was_seen(reply: Reply, subject: Subject) -> Steps[bool]:
    return bool((yield from Search(reply.looker, subject.thing, *When()).visits(limit=1)))


def _is_unexplained(subject: Subject | None) -> bool:
    return subject is not None and subject.noun in OTHER_SEX and (subject.owner or subject).is_pronoun


def _as_an_animal(subject: Subject) -> Subject:
    return replace(subject, noun=ANIMAL.noun, owner=None) if _is_unexplained(subject) else subject
