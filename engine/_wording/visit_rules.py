"""Questions about one thing's visits. A rule gives None for a question that is not of its sort."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clause import Clause, first_thing, is_past, read_clause
from longwatch.engine._wording.clock import When
from longwatch.engine._wording.query import Kind, Query
from longwatch.engine._wording.sentence import Sentence, words_of
from longwatch.engine._wording.subjects import EARLIER_THING, PERSON, read_subject

_DURATION = re.compile(
    r"\b(for )?(how long(?! ago)|how much time|how many (seconds|minutes|hours)(?! ago)"
    r"|(what )?(length|amount) of time|(what (is|was) )?(the )?(duration( of)?|total time))\b"
)
_TIMES = re.compile(
    r"\b((on )?how many (separate |different |distinct )?(times|occasions|trips|visits|appearances)"
    r"( from| by)?|how (often|frequently)|(the )?(number|count) of times"
    r"|(count|tally)( up)? the( number of)? times)\b"
)
_THINGS = re.compile(
    r"\b(how many(?! \w+ ago)|(the |total )*(number|count) of|^(count|tally)( up)?|^total)\b"
)
_IDLE = re.compile(
    r"\b((have|did) (we|i|you)|(we|you) have) (had|have|get|seen?|spot|spotted|notice|noticed|count)\b"
    r"|\bthat\b|(?<=\w) visits\b"
)
_MOST = re.compile(r"\b(?:the most|(?:max(?:imum)?|largest|highest|greatest) number of) (\w+)\b.* together\b")
_WHEN = re.compile(
    r"^(since )?when\b( (is|was) the (?=first|last))?|\bhow (long|many \w+) ago\b|\bwhen\W*$"
    r"|\b(at |from |since )?(what|which) (times?|points?|moments?|seconds?|timestamps?)\b(?! (is|of)\b)"
    r"|^(find )?the (time ?stamps?|moment|times?)( (for|of|when|that))?\b|^(the )?(?=(first|last) time)"
)
_WAY = re.compile(
    r"^(in |from |to |on )?(which|what) (way|direction|side(?! of the (?!picture|frame|screen|room)))\b"
    r"|^where(?= .* from\W*$)"
    r"|\b((from|to|on) )?(the )?(left( to right)? or (from |to )?(the )?right( to left)?"
    r"|right( to left)? or (from |to )?(the )?left( to right)?)\b"
)
_TRAVELLING = (
    w.COMING | w.LEAVING | w.word_set("going head headed heading move moved moving travelling riding")
)


def about_visits(query: Query, kind: Kind, clause: Clause) -> Query:
    if not clause.is_presence and not (clause.act and kind in ("ever", "when", "duration", "count")):
        # The KV memory can't tell the time at all, so the thing's visits are the nearest true answer.
        is_timed = kind in ("when", "duration")
        return (
            replace(query, kind="unsure", subjects=(clause.subject,))
            if is_timed and clause.subject
            else query
        )
    if clause.is_negated and (
        clause.is_coming or clause.is_leaving or kind in ("describe", "doings", "detail")
    ):
        # To "Did nobody come?" neither a yes nor a no would be clear.
        return about_visits(query, "when", replace(clause, is_negated=False)) if kind == "ever" else query
    return replace(
        query,
        kind=kind,
        subjects=(clause.act or clause.subject or EARLIER_THING,),
        is_leaving=clause.is_leaving,
        is_coming=clause.is_coming,
        asks_if_empty=clause.is_negated,
    )


def duration(query: Query, _: Sentence) -> Query | None:
    if not _DURATION.search(query.text):
        return None
    text = re.sub(r"\bfor\W*$", "", _DURATION.sub("", query.text))
    words = words_of(re.sub(r"'s (visit|stay)( last)?\b|(?<!the) last(?=\W*$)", " stay", text))
    clause = read_clause(words)
    if words[:3] == ["did", "it", "take"] and "to" in words:  # "How long did it take her to cross?"
        return about_visits(
            query, "duration", read_clause(["did", *(each for each in words[3:] if each != "to")])
        )
    if {"before", "after", "take"}.intersection(words) or (
        words and words[0] in ("is", "are") and not clause.is_presence
    ):
        return query
    if clause.is_leaving:  # "How long did he leave for?"
        clause = replace(clause, is_leaving=False, is_negated=not clause.is_negated)
    is_going_on = {"has", "have"}.intersection(words) and "been" in words and not query.is_reworded
    is_last = is_going_on and not {"far", "total"}.intersection(words)
    return about_visits(query, "duration", clause.of_visit(-1) if is_last else clause)


def count(query: Query, sentence: Sentence) -> Query | None:
    text = query.text
    if (most := _MOST.search(text)) and (subject := read_subject(most[1].split())[0]):
        return replace(query, kind="most", subjects=(subject,))
    if re.search(r"\b(more than once|once or twice)\b", text):
        return about_visits(query, "count", read_clause(query.words))
    if match := _TIMES.search(text):
        clause = read_clause(words_of(re.sub(r"\b(make|made)\b", "come", _TIMES.sub("", text))))
        if clause.subject is None and "visits" in match[0]:
            clause = replace(clause, subject=replace(PERSON, is_pronoun=True))
        return about_visits(query, "count", clause)
    is_of_it_all = query.when != When() or (sentence.names_the_video and not sentence.options)
    if not _THINGS.search(text) or not (is_past(query.words) or is_of_it_all or "visits" in text):
        return None  # "How many chairs are there?" is one look
    clause = read_clause(words := words_of(_IDLE.sub(" ", _THINGS.sub("", text))))
    is_over_time = clause.is_coming or clause.is_leaving or is_of_it_all
    is_over_time |= bool(clause.subject and clause.subject.bare in w.PEOPLE) or bool(
        {"ever", "far", "total"}.intersection(words)
    )
    if {"was", "were"}.intersection(
        words
    ) and not is_over_time:  # and so is "How many were there?", but for people
        return about_visits(query, "detail", clause)
    return about_visits(query, "count", clause)


def when_seen(query: Query, _: Sentence) -> Query | None:
    if not _WHEN.search(query.text):
        return None
    words = words_of(_WHEN.sub("", query.text, count=1))
    if {"before", "after"}.intersection(words) or ("," in words and w.QUESTION_WORDS.intersection(words)):
        return query  # "When he fell, what ...?"
    place = w.ORDINALS.get(words[0]) if words[1:2] == ["time"] else None
    clause = read_clause(words if place is None else [word for word in words[2:] if word != "that"])
    if place is not None:
        clause = replace(clause, subject=clause.subject or EARLIER_THING).of_visit(place)
    is_last_seen = clause.subject and clause.subject.ordinal == -1 and "that is" not in clause.subject.extra
    is_last_seen = is_last_seen and not (clause.is_coming or clause.act or clause.is_negated)
    return about_visits(query, "when", replace(clause, is_leaving=clause.is_leaving or bool(is_last_seen)))


def way(query: Query) -> Query | None:
    words = words_of(_WAY.sub("", query.text))
    if not (_WAY.search(query.text) and _TRAVELLING.intersection(words) and (subject := first_thing(words))):
        return None
    is_coming = bool(re.search(r"(?<!away )\b(from|enter|arrive|come)\b", query.text))
    is_leaving = not is_coming and bool((w.LEAVING | {"off", "out"}).intersection(words))
    return replace(query, kind="way", subjects=(subject,), is_coming=is_coming, is_leaving=is_leaving)
