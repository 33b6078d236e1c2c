"""Multiple choice. The journal takes only what it can pick a letter for; the KV memory has the rest."""

import math
import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clock import NUMBERS
from longwatch.engine._wording.present import is_about_the_present
from longwatch.engine._wording.query import Kind, Query
from longwatch.engine._wording.sentence import Sentence, words_of
from longwatch.engine._wording.subjects import Subject, read_subject
from longwatch.engine._wording.tagger import Parse

SURE = 0.97  # the tagger's certainty
_APPEARED = re.compile(
    r"(which|what)( of (these|the following))?( \w+)?( (was|were|did you|have you|has been))?"
    r" (appear\w*|seen?|shown|visible|came)\b(?!.*\b(not|never|most|else|other|before|after)\b)"
)


def with_options(query: Query, parse: Parse, sentence: Sentence) -> Query:
    words, unserved = query.words, Query("open", when=query.when, text=query.text)
    if w.BEYOND_A_PICTURE.intersection(words):
        return unserved
    if is_about_the_present(sentence.text):
        return query if query.kind == "now" else replace(unserved, kind="now")
    if sentence.context:
        return unserved
    if (of_the_options := _of_the_options(query, sentence)) is not None:
        return of_the_options
    is_plain = parse.certainty >= SURE and not {"a!", "b!"}.intersection(parse.tags)
    is_plain &= bool(w.PAST.intersection(words) or w.IRREGULAR_PAST.keys() & words)
    if query.kind == "at":  # "at the end" of a film is more than its last frame
        return query if re.search(r"\d", sentence.text) else unserved
    if query.kind == "detail":
        is_plain &= bool((w.SHOWING | w.MARKINGS | {"where", "color", "colour"}).intersection(words))
        is_plain &= not {"before", "after"}.intersection(words)
    is_served = query.kind in ("when", "count", "compare", "detail") and query.anchor is None
    return query if is_plain and is_served and query.subjects else unserved


def option_number(option: str) -> float:
    """Infinite for an option that states none."""
    names = NUMBERS | {"once": 1, "twice": 2, "never": 0, "none": 0, "a": None, "an": None}
    numbers = (float(word) if word.isdecimal() else names.get(word) for word in words_of(option.lower()))
    return next((number for number in numbers if number is not None), math.inf)


def _of_the_options(query: Query, sentence: Sentence) -> Query | None:
    """Such as "Which of these came?", or "... came first?", when each option names a thing."""
    subjects = tuple(filter(None, map(_option_subject, sentence.options.values())))
    asked = _APPEARED.match(query.text)
    if not asked or len(subjects) < len(sentence.options):
        return None
    rest = set(words_of(query.text[asked.end() :]))
    if rest & w.DEFINITE and not rest & w.NO_THING:  # "... on the table", but not "... in the video"
        return None
    is_placed = rest & {"first", "last"}
    kind: Kind = "compare" if is_placed else "which"
    return Query(kind, subjects, query.when, query.text, is_later="last" in rest)


def _option_subject(option: str) -> Subject | None:
    """None for an option that is more than the name of a thing."""
    words = words_of(option.lower())
    subject, rest = read_subject(words)
    if rest or not (subject and subject.noun):
        return None
    # Without an article it may be a name, or something written.
    return subject if words[0] in w.DEFINITE | w.INDEFINITE else Subject(option.rstrip("."))
