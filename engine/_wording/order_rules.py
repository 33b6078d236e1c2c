"""Questions about several things. A rule gives None for a question that is not of its sort."""

import math
import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clause import Clause, first_thing, is_past, read_clause
from longwatch.engine._wording.clock import NUMBERS
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.sentence import Sentence, words_of
from longwatch.engine._wording.subjects import EARLIER_THING, PERSON, Subject, read_subject
from longwatch.engine._wording.visit_rules import about_visits

_MARK = re.compile(
    r"\b(?P<early>first|earlier|earliest|sooner|before|precede[sd]?)\b"
    r"|\b(last|later|latest|after|next(?! to)|recent(ly)?|follow(ed|s)?|then)\b"
)
_LINK = re.compile(
    r"\b(before or after|after or before|before|after|(earlier|later|sooner) than|followed|preceded)\b"
)
_IN_ORDER = re.compile(r"\b(in )?(what|which|the) order\b|\bin order\b( of \w+)?|^(list|put)\b|\bthey\b")
_INTERVAL = re.compile(
    r"(?:(?:for )?how (?:long|big|much time|many \w+)|what (?:is|was) the (?:gap|time|wait))"
    r"(?: (?:was|were|is|it|there|did|pass\w*|went|go|by|elapsed?|the gap|\w+ empty|nobody))*"
    r" (?:(?:between|from) (.+?) (?:and|to|until) (.+)|after (.+?) (?:did|does|before|until) (.+))"
)
_RANK = re.compile(
    rf"(?:was|is) (.+?) (?:the )?({'|'.join(w.ORDINALS)})"
    r"(?: (?!to\b|in\b|t?here)(\w+))?(?: to| who| that)?( .+)?"
)
_BARE_COLOUR = re.compile(rf"the ({'|'.join(w.COLOURS)})(?= or |$)")  # "Which hen, the white or the red?"
_WHICHEVER = w.word_set("these them the one two thing following object item to")
_ASKING = (["who"], ["which"], ["what"])


def order(query: Query, sentence: Sentence) -> Query | None:
    text = query.text
    if not sentence.options and (ranked := _rank(query)):
        return ranked
    if re.search(r"\b(what|which|the|in) order\b", text):
        clause = read_clause(words_of(_IN_ORDER.sub("", text)))
        clause = clause if clause.subject else replace(clause, subject=PERSON, is_presence=True)
        return query if sentence.options else about_visits(query, "describe", clause)
    if (
        not (mark := _MARK.search(text))
        or "now" in query.words
        or (query.asks_only_who and query.words[0] in w.BE)
    ):
        return None
    query = replace(query, is_later=not mark["early"], is_leaving=bool({"leave", "left"} & set(query.words)))
    if link := _LINK.search(text):
        query = replace(query, is_later=link[0] in ("after", "later than", "followed"))
        if not words_of(text[: link.start()]) and text[link.end() :].strip(" ?") in ("that", "him", "her"):
            return replace(query, kind="neighbour", subjects=(EARLIER_THING,))
        return _linked(query, words_of(text[: link.start()]), words_of(text[link.end() :]), sentence)
    words = words_of(_MARK.sub("", text))
    if mark[0] in ("earlier", "recently") and not {"or", "which", "most"}.intersection(words):
        return None  # it only says that the past is meant
    if "or" in words:
        words = [words[1] if word == "one" and words[0] == "which" else word for word in words]
        named = re.sub(r"^.*?(?:,|\bcame|\bhere)(?: ,)? (?=.* or )", "", " ".join(words))
        if words[0] == "which" and words[1] not in w.AUXILIARIES | w.VERBS:
            named = _BARE_COLOUR.sub(rf"\g<0> {words[1]}", named)
        # "Which did he do first, sit or eat?", "Did he sit or eat first?"
        doer = re.match(r"\w+ (did .+) do\b|(did (?:i|s?he|they))\b", text)
        lead = words_of(doer[1] or doer[2]) if doer else []
        named = named.removeprefix(doer[2]) if doer and doer[2] else named.removeprefix("did ")
        return _comparing(
            query, [read_clause(lead + each) for each in map(words_of, re.split(r" , or | or | , ", named))]
        )
    return _first_or_last(query, words, mark[0], sentence) if words[:1] in _ASKING else None


def interval(query: Query) -> Query | None:
    if not (match := _INTERVAL.fullmatch(query.text.rstrip("?. "))):
        return None
    first, second = filter(None, match.groups())
    second += " one" * (second.split()[-1] in w.ORDINALS)
    if first.split()[-1] in w.ORDINALS:  # "between the first and second person"
        first = " ".join([first, *second.removeprefix("the ").split()[1:]])
    clauses = [read_clause(words_of(each)) for each in (first, re.sub(r"\bnext\b", "", second))]
    if "nobody" in query.words:  # "How long was the room empty between ...?"
        clauses[0] = replace(clauses[0], is_leaving=True)
    compared = _comparing(query, clauses)
    return replace(compared, kind="interval") if compared.kind == "compare" else query


def _rank(query: Query) -> Query | None:
    if not (match := _RANK.fullmatch(query.text.rstrip("?. "))):
        return None
    named, place, noun, act = match.groups()
    (subject, rest), clause = read_subject(words_of(named)), read_clause(["anyone", *words_of(act or "")])
    among = PERSON if noun in (None, "one") else read_subject(["the", noun])[0]
    if rest or noun in w.VERBS or not (subject and among and clause.is_presence):
        return None
    if among == PERSON and not (subject.is_pronoun or w.PEOPLE.intersection(subject.noun.split())):
        return None  # "Was the bus first?" doesn't say among what
    subjects = (subject, replace(among, ordinal=w.ORDINALS[place]))
    return replace(query, kind="rank", subjects=subjects, is_leaving=clause.is_leaving)


def _first_or_last(query: Query, words: list[str], mark: str, sentence: Sentence) -> Query | None:
    clause = read_clause([word for word in words if word not in _WHICHEVER])
    is_sort = words[0] == "which" or (
        len(words) > 2 and words[2] in w.COMING
    )  # "which animal came", not "what colour is the"
    if not clause.is_presence or (clause.subject and words[0] != "who" and not is_sort):
        return None
    if sentence.options and query.is_about_people:  # the index knows nobody by name
        return query
    if sentence.options:
        return _comparing(query, [Clause(_option_subject(each), True) for each in sentence.options.values()])
    if mark in ("next", "then"):
        return replace(query, kind="neighbour", subjects=(EARLIER_THING,))
    if (subject := clause.subject or (PERSON if query.is_about_people else None)) is None:
        return replace(query, kind="compare")  # "Which came first?", of the things just spoken of
    return replace(query, kind="describe", subjects=(replace(subject, ordinal=-query.is_later),))


def _linked(query: Query, before: list[str], after: list[str], sentence: Sentence) -> Query:
    first, second = (
        read_clause([word for word in before if word not in ("happened", "up") or before[0] == "did"]),
        read_clause(after),
    )
    name = second.subject.bare.split() if second.subject else []
    may_end_in_a_verb = len(name) > 1 and any(
        word.endswith("s") for word in after[2:3]
    )  # "the truck begins" would be read as a plural
    if may_end_in_a_verb or not before or before[0] in ("where", "how"):
        return query
    if before[:1] not in _ASKING:
        doer = re.match(r"did (i|s?he|they|the \w+)\b", query.text)
        if doer and after[:1] and after[0].endswith("ing"):  # "Did he drink before eating?"
            second = read_clause([*words_of(doer[1]), *after])
        # "Was he before the taxi?"
        is_bare = (
            before[0] in ("was", "were")
            and first.subject
            and before[-1] in first.subject.thing.split() + list(w.PRONOUNS)
        )
        is_about_coming = first.is_coming or first.is_leaving or w.HERE.intersection(before) or is_bare
        return _comparing(query, [first, second]) if is_about_coming or before[0] == "did" else query
    is_anything = first.subject is None or first.subject.noun == PERSON.noun or first.is_coming
    is_shown = (
        first.is_presence
        or w.PREPOSITIONS.intersection(before[2:3])
        or (w.SHOWING | {"show"}).intersection(before)
    )
    if sentence.options or not ((second.is_presence or second.act) and is_anything and is_shown):
        return query
    subjects = (second.act or second.subject or EARLIER_THING,)
    return replace(
        query, kind="neighbour", subjects=subjects, is_leaving=query.is_leaving or second.is_leaving
    )


def _comparing(query: Query, clauses: list[Clause]) -> Query:
    subjects = tuple(filter(None, (each.subject if each.is_presence else each.act for each in clauses)))
    is_read = len(subjects) == len(clauses) and not any(each.is_negated for each in clauses)
    if not is_read:
        return query
    # One that has no verb of its own shares the other's: "Did she leave before the man?"
    goings = (each.is_leaving or (query.is_leaving and not (each.is_coming or each.act)) for each in clauses)
    subjects = tuple(replace(each, is_leaving=goes) for each, goes in zip(subjects, goings, strict=True))
    return replace(query, kind="compare", subjects=subjects)


def which(query: Query, sentence: Sentence) -> Query | None:
    words = query.words
    is_seen = re.search(r"\b(appear\w*|seen?|shown|visible|came)\b", query.text) and is_past(words)
    if not (sentence.options and words[0] in ("which", "what") and is_seen):
        return None
    subjects = tuple(filter(None, map(_option_subject, sentence.options.values())))
    is_plain = not w.word_set("not never most else other first last").intersection(words) and not first_thing(
        words[3:]
    )
    return (
        replace(query, kind="which", subjects=subjects)
        if is_plain and len(subjects) == len(sentence.options)
        else query
    )


def _option_subject(option: str) -> Subject | None:
    """None for an option that is more than the name of a thing."""
    words = words_of(option.lower())
    subject, rest = read_subject(words)
    if rest or not (subject and subject.noun):
        return None
    # Without an article it may be a name, or something written.
    return subject if words[0] in w.DEFINITE | w.INDEFINITE else Subject(option.rstrip("."))


def option_number(option: str) -> float:
    """Infinite for an option that states none."""
    names = NUMBERS | {"once": 1, "twice": 2, "never": 0, "none": 0, "a": None, "an": None}
    numbers = (float(word) if word.isdecimal() else names.get(word) for word in words_of(option.lower()))
    return next((number for number in numbers if number is not None), math.inf)
