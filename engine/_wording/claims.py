"""What a question says of each subject, in the asker's own words, as one picture would show it.

The rules for acts drop or garble what they don't know. The referee needs no more than the right tense.
"""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clauses import Clause, clause_of, clauses_of_an_order
from longwatch.engine._wording.queries import LEAST_CERTAINTY
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.sentence import words_of
from longwatch.engine._wording.subjects import PERSON, Claim, read_subject
from longwatch.engine._wording.tagger import parse

MAX_WORDS = 16
_AS_SEEN = ((r"^(?:i|we)$", "the person"), (r"^any(?=one|body)", "some"), (r"^(?:my|our)\b", "the"))
_AS_AN_OBJECT = {"he": "him", "she": "her", "they": "them"}
_VIEW = r"(?:view|sight|shot|camera|(?:the )?(?:screen|picture|frame|shot))"
_NO_NEWS = re.compile(
    r"\b(?:(?:for )?the \w+ time"
    r"|in (?:total|all)|all told|altogether|overall|so far|ever|again|exactly|roughly|suddenly|first"
    rf"|last(?:ed)?|at all|at (?:any|some) (?:point|time|stage)|seen|been|for$|(?:in|on) {_VIEW})\b"
)
_ADVERBS = re.compile(r"^(?:(?:just|already|even|also|still|then|(?!\w*[fp]ly)\w+ly) )+")  # before the verb
_OWN = "both|his|her|its|their"
# How it begins or goes on doesn't show in a picture.
_PHASE = re.compile(
    r"(?:(?:(?:start|continue|stay|remain)(?:e?d)?|beg[ia]n|spen[dt]|bec[oa]me|end(?:ed)? up)\b"
    r"|(?:keep|kept)(?= \w+ing\b)|take(?= to\b)|(?=to\b)"
    rf"|(?:g[eo]t|go|went)(?= (?!(?:on|off|up|down|in|into|out|to|onto|over|back|{_OWN})\b)\w))"
    r"(?: ?(?P<verb_follows>to)\b)?"
)
_HAS = re.compile(rf"(?:have|had|keep|kept|g[eo]t(?= (?:{_OWN})))\b")
_WATCHED = re.compile(
    rf"\b(?:{w.PARKING}|{w.PLACE}|(?:at|to) the (?:front |back )?(?:door|gate))\b|.*\binto {_VIEW}$"
)
# Whoever is at a thing hides it from the referee.
_AT_A_PLACE = re.compile(r"some(?:one|body) (?:(?:standing|stopping|waiting) )?at the \w+")
_ONLY_THERE = (
    w.COMING | w.LEAVING | w.STAYING | w.SEEING | w.BE | w.PREPOSITIONS | w.DEFINITE | w.INDEFINITE
    | w.FILLERS | w.NO_THING | w.word_set("showing sticking us")
) - w.word_set("run running fly land camera without")  # fmt: skip
_NO_VERB = w.PREPOSITIONS - {"back"} | w.DEFINITE | w.INDEFINITE
# The referee follows no story, denial or choice, and doesn't see the chat.
_NO_CLAIM = re.compile(
    r"\b(?:who|whose|which|not|never|almost|nobody|or|without \w+ing"
    r"|(?:do|did|done|doing) (?:that|it|this|so))\b"
)


def with_claims(query: Query) -> Query:
    if query.kind in ("when", "duration", "unsure", "ever") and len(query.subjects) == 1:
        subject = query.subjects[0]
        is_ending = query.is_leaving or query.asks_if_empty  # whose words don't say what is seen until then
        # The check sees looks best, and whether a door is open.
        is_of_looks = (
            not subject.act and (query.kind == "ever" or "that is" in subject.extra) and subject.extra
        )
        clause = None if is_ending or is_of_looks else clause_of(query.text)
        claim = clause and _claim_of(clause)
        is_a_visit = query.kind == "ever" and claim and _AT_A_PLACE.fullmatch(claim.shown)
        return replace(query, subjects=(replace(subject, claim=None if is_a_visit else claim),))
    clauses = clauses_of_an_order(query.text) if _is_an_order_of_two(query) else None
    return _as_an_order(query, clauses) if clauses else query


def _is_an_order_of_two(query: Query) -> bool:
    if query.kind != "open":
        return query.kind == "compare" and len(query.subjects) <= 2
    read = parse(query.text)
    return read.kind in ("order", "which") and read.certainty >= LEAST_CERTAINTY


def _as_an_order(query: Query, clauses: tuple[Clause, Clause]) -> Query:
    claims, subjects = [_claim_of(each) for each in clauses], query.subjects
    if len(subjects) < 2:
        if not all(claims):
            return query
        doers = (read_subject(words_of(each.subject))[0] for each in clauses)
        subjects = tuple(each if each and each.noun else PERSON for each in doers)
    else:  # a lone word after a name may be a part of it: "the taxi sign"
        is_said = (each.act or " " in clause.said for each, clause in zip(subjects, clauses, strict=True))
        claims = [own if said else None for own, said in zip(claims, is_said, strict=True)]
    pairs = zip(subjects, claims, strict=True)
    subjects = tuple(each if each.is_leaving else replace(each, claim=own) for each, own in pairs)
    return replace(query, kind="compare", subjects=subjects)


def _claim_of(clause: Clause) -> Claim | None:
    """None if no more is claimed than that its subject is there, or if no picture could show it."""
    subject, said = w.rewritten(clause.subject, _AS_SEEN), " ".join(_NO_NEWS.sub("", clause.said).split())
    said = re.sub(r"\bmy\b", "their" if subject == "the person" else "the", said)
    is_perfect = clause.auxiliary in ("has", "have", "had") and "been" not in clause.said.split()
    is_a_verb = is_perfect or clause.auxiliary in ("did", "do", "does")
    said = _ADVERBS.sub("", said) if is_a_verb else said
    if is_a_verb and (phase := _PHASE.match(said)):
        said, is_a_verb = said[phase.end() :].strip(), bool(phase["verb_follows"])
    words, seen = said.split(), _AS_AN_OBJECT.get(subject, subject)
    is_told = not _ONLY_THERE.issuperset(_WATCHED.sub("", said).split())
    first, _, rest = said.partition(" ")
    is_misread = _NO_CLAIM.search(f"{subject} {said}") or (is_a_verb and first in _NO_VERB)
    if not is_told or is_misread or len(words) > MAX_WORDS or w.BEYOND_A_PICTURE.intersection(words):
        return None
    if is_a_verb and _HAS.match(said):
        return Claim(f"does {subject} have {rest}", f"{seen} with {rest}")
    said = f"{w.with_ing(first)} {rest}".strip() if is_a_verb else said
    is_several = clause.auxiliary in ("were", "are") or re.search(r"\b(?:they|people|(?:wo)?men)$", subject)
    be = "are" if is_several else "is"
    return Claim(f"{be} {subject} {said}", f"{seen} {said}")
