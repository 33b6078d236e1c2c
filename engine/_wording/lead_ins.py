"""What a message names on the way to its question: "I've lost my wallet, have you seen it?"."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.roles import role_of
from longwatch.engine._wording.sentence import MAX_CHARACTERS, Sentence, words_of
from longwatch.engine._wording.spelling import respelt
from longwatch.engine._wording.subjects import Subject, read_subject
from longwatch.engine._wording.tagger import parse

_NAMING = re.compile(
    rf"\W*(?:(?:{w.INTERJECTION}|look\b|my(?=,)|so\b)\W*)*(?:(?:i|im|we|there)\b[^,.?]*? )?"
    r"(?:the number of (\w+)[^,.?!]*|((?:an?|my|our|the) [^,.?!]+))(?:[,.;!]| -) "
)
_SOMEONE = "|".join(sorted((w.PEOPLE | w.ROLES | set(w.PLAIN_NOUNS)) - {"friend"}))
_DESCRIBING = re.compile(
    rf"\b(?:(?:(?:an?|the|that|this|my|our) (?:(?!an? )[\w-]+ ){{0,3}}?)?(?:{_SOMEONE})"
    r"|some(?:one|body))\b[^.!?:]*"
)
_WORN = re.compile(r" (?:has|had|is wearing|was wearing|wore)(?: got)? (.+?)(?: on)?\W*$")
_TOPIC = re.compile(rf"(.+)[:,] (?:{'|'.join(w.QUESTION_WORDS | w.AUXILIARIES)})\b")


def introduced(message: str, sentence: Sentence) -> list[Subject]:
    text = message[:MAX_CHARACTERS].lower()
    topic = _TOPIC.match(sentence.original.lower())
    before = text.partition(sentence.original.lower())[0] + (topic[1] if topic else "")
    if described := _described(respelt(before)):
        return [described]
    naming = _NAMING.match(text)
    subject, _ = read_subject(words_of(naming[1] or naming[2]) if naming else [])
    subject = subject and replace(subject, is_only_an_it=not w.is_alive(subject.noun))
    return (
        [subject]
        if subject and subject.noun and subject.noun.split()[-1] not in w.TIMES | w.PREPOSITIONS | {"one"}
        else []
    )


def _described(statement: str) -> Subject | None:
    """Someone whose looks are told. The tagger reads only questions, so it is made one."""
    if not (told := _DESCRIBING.search(statement)):
        return None
    role = role_of(parse("did you see " + _WORN.sub(r" wearing \1", told[0])), "a")
    subject = replace(role.subject, act="")
    is_told_apart = subject.extra or subject.ordinal is not None or len(subject.noun.split()) > 2
    return subject if role.is_named and w.is_someone(subject.noun) and is_told_apart else None
