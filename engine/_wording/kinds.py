"""A sentence's kind. Each rule claims only what it is sure of; the rest is "open", for the KV memory."""

import itertools
import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clause import first_thing, is_past, read_clause
from longwatch.engine._wording.clock import When
from longwatch.engine._wording.order_rules import interval, order, which
from longwatch.engine._wording.query import Kind, Query
from longwatch.engine._wording.recaps import doings, is_recap
from longwatch.engine._wording.sentence import Sentence, words_of
from longwatch.engine._wording.subjects import PERSON, Subject
from longwatch.engine._wording.visit_rules import about_visits, count, duration, way, when_seen

MAX_PLAIN_WORDS = 12  # a longer question is about the present only if it says so

_ASKS = "|".join(w.QUESTION_WORDS | w.AUXILIARIES)
# Words before a comma that ask nothing, and name nothing that the question could refer to.
_LEAD_IN = re.compile(
    r"^(?:(?:count|includ|exclud)ing|all in all|in (?:a nutshell|short|\w+ words)|briefly|overall|quick\w*"
    rf"|go|skip|jump|look|pause|check|out of curiosity)\b[^,]*, (?=(?:{_ASKS}|if|whether)\b)"
)
# A recording is told in the present tense: "Does he put it back?".
_NARRATING = re.compile(
    r"^((?:(?:what|which|who|where|how many) (?:(?!did )[\w-]+ ){0,2})?)(?:does|do)"
    rf"(?! (?:you|i|we)\b)(?= .*\b(?:{'|'.join(w.COMING | w.LEAVING | w.STAYING | w.DOING)}|first|last)\b)"
    r"(?! .*\b(?:have|look|say|show|see|seem|read|wear|wearing|occur|happen|precede|place|appear to)\b)"
)
_BOUND = re.compile(r"(.+?) (?:up )?(before|after|since|until|till|once) (?!or )(.+)")
_HANDED = w.word_set("leave deliver take pick put drop use eat drink stand sit")  # "what did he ...?"
_MANNER = re.compile(rf"how (?!is the \w+( doing)?\W*$|.* look\W*$)({'|'.join(w.AUXILIARIES)}|to|come)\b")
_LEFT_BEHIND = re.compile(
    r"(?:\w+ ){0,2}(?:(?:any|some)thing (?:been |get )?(?:left|put)|(?:leave|left|put) (?:any|some)thing)"
    r"(?: behind)? ((?:on|in|at|by|under|outside) (?:the|my|our) .*)"
)
_ORDERS = w.word_set("describe read identify name list count look tell")


def classify(sentence: Sentence, text: str, when: When | None) -> Query:
    """`text` is the sentence without the words that meant `when`."""
    text = _LEAD_IN.sub("", text)
    text = text if sentence.options or "now" in words_of(text) else _NARRATING.sub(r"\1did", text)
    query = Query("open", when=when or When(), text=text, is_reworded=when is not None)
    words = query.words
    if when and set(words) <= {"tell", "me", "about"}:  # a time alone
        return replace(query, kind="at" if when.is_point else "recap", text="what was happening")
    if not words or (sentence.options and sentence.has_context and "now" not in words):
        return query
    told = _told_in_words(query, sentence, when)
    if told or w.BEYOND_A_PICTURE.intersection(words) or _MANNER.match(text):
        return told or query
    query = replace(query, is_yes_no=words[0] in w.AUXILIARIES | {"if", "whether"} and "or" not in words)
    if query.when.is_point:  # "at the end" of a film is more than its last frame
        is_vague = sentence.options and not re.search(r"\d", sentence.text)
        return query if is_vague else _of_one_frame(replace(query, kind="at"))
    for rule in (duration, count, when_seen, order, which):
        if (claimed := rule(query, sentence)) is not None:
            is_of_an_act = any(each.act for each in claimed.subjects)  # too rough to choose an option by
            return query if sentence.options and is_of_an_act else claimed
    if "when" in words[2:] and words[0] != "when" and is_past(words) and not sentence.options:
        return _meanwhile(query)
    if {"before", "after", "when", "until"}.intersection(words):
        return query
    return _past(query, sentence) if when or is_past(words) else _present(query, sentence)


def _told_in_words(query: Query, sentence: Sentence, when: When | None) -> Query | None:
    """The kinds that can't choose among options. A recap with options is left to the KV memory."""
    recap = replace(query, kind="recap") if is_recap(query.text) and not query.when.is_point else None
    if sentence.options:
        return query if recap else None
    return interval(query) or _bounded(query, sentence, when) or doings(query) or recap or way(query)


def _bounded(query: Query, sentence: Sentence, when: When | None) -> Query | None:
    """Such as "How many cars passed after the bus left?": the bus gives the period."""
    if not (match := _BOUND.fullmatch(query.text.rstrip("?. "))) or query.when.is_point:
        return None
    asked, link, event = match.groups()
    inner, clause = classify(sentence, asked, when), read_clause(words_of(event))
    anchor = clause.subject if clause.is_presence else clause.act
    is_any = inner.kind == "ever" and "ever" in inner.words  # otherwise it asks for an order
    is_long = inner.kind == "recap" and link not in ("after", "before")  # otherwise, for the neighbour
    if inner.kind in ("duration", "count", "doings") or is_any or is_long:
        if anchor and not (clause.is_negated or (anchor.is_pronoun and inner.kind == "duration")):
            anchor = replace(anchor, is_leaving=clause.is_leaving)
            return replace(inner, anchor=anchor, is_later=link in ("after", "since", "once"))
        return inner if inner.kind == "duration" else None  # his own next act ends it anyway
    return None


def _meanwhile(query: Query) -> Query:
    """Such as "Who was there when the van came?": the van gives the time, and that frame the answer."""
    asked, _, event = query.text.partition(" when ")
    clause = read_clause(words_of(event))
    anchor = clause.subject if clause.is_presence else clause.act
    if not anchor or clause.is_negated or not {"was", "were"}.intersection(words_of(asked)):
        return query
    then = _of_one_frame(replace(query, text=asked, is_reworded=True))
    return replace(
        then,
        kind="neighbour",
        subjects=(*then.subjects, anchor),
        is_meanwhile=True,
        is_leaving=clause.is_leaving,
    )


def _past(query: Query, sentence: Sentence) -> Query:
    if left := _LEFT_BEHIND.match(query.text):
        return Query("now", text=f"what is {left[1]}", is_reworded=True)
    words = query.words
    clause = read_clause(words)
    if words[0] == "who" and (doer := _doer(words)):
        return query if sentence.options else replace(query, kind="describe", subjects=(doer,))
    is_open_ended = words[0] in w.QUESTION_WORDS | _ORDERS
    is_which = words[0] in ("what", "which") and not w.AUXILIARIES.intersection(words[1:2])
    if is_which and clause.is_presence and clause.is_coming and clause.subject and not sentence.options:
        return about_visits(query, "describe", clause)  # "What animals came by?"
    if not is_open_ended and clause.is_presence and clause.subject and not query.asks_only_who:
        kind: Kind = (
            "count"
            if re.search(r"\b(c[oa]me back|been back|again|twice|return(ed)?)\b(?!.* yet)", query.text)
            else "ever"
        )
        return about_visits(replace(query, is_yes_no=True), kind, clause)
    is_choice = sentence.options or ("or" in words and words[1] not in w.ANYONE)
    if clause.act and not (is_open_ended or clause.is_of_one_sight or is_choice):
        return about_visits(replace(query, is_yes_no=True), "ever", clause)
    subject = first_thing(words)
    is_known = words[1:2] and words[1] in w.DEFINITE | w.PRONOUNS.keys() | {"i"}
    is_handed = "did" in words[1:3] and _HANDED.intersection(words) and not sentence.options
    if not (subject and (is_open_ended or is_known) and (is_handed or _is_in_a_picture(words, subject.noun))):
        return query
    is_lost = words[0] == "where" and subject.ordinal is None and not subject.is_pronoun
    return replace(query, kind="detail", subjects=(replace(subject, ordinal=-1) if is_lost else subject,))


def _doer(words: list[str]) -> Subject | None:
    """Whom "who came?" or "who opened the safe?" asks for. None if he is named: "who was the tall man?"."""
    is_stated = (w.AUXILIARIES - {"has"}).intersection(words[1:2])
    if "with" in words or "did" in words or (is_stated and read_clause(words).subject):
        return None
    clause = read_clause(["did", "anyone", *words[1:]] if words[1:2] != ["was"] else ["anyone", *words[1:]])
    doer = clause.act or clause.subject or PERSON
    place = next((w.ORDINALS[word] for word in words if word in w.ORDINALS), None)
    if doer.noun != PERSON.noun or doer.extra.startswith("that"):  # "a safe that is open" shows nobody
        doer = PERSON
    return replace(doer, ordinal=place)


def _is_in_a_picture(words: list[str], noun: str) -> bool:
    """As what he wore is, and what he cut or said is not."""
    if "who" in words[1:]:  # "the man who took the parcel"
        return _is_in_a_picture(words[: words.index("who", 1)], noun)
    if {"say", "said"}.intersection(words):
        return bool(w.WRITTEN_ON.intersection(noun.split()))
    if w.SHOWING.intersection(words) or {"did", "have"} <= set(words):
        return True
    if words[0] == "where":
        return bool((w.BE | {"put", "leave", "park", "go"}).intersection(words))
    if words[0] in ("was", "were") and any(word.endswith("ing") for word in words[2:5]):
        return True  # "Was the man smiling?"
    acts = [
        word
        for before, word in itertools.pairwise(words)
        if w.is_participle(word) and before not in w.DEFINITE
    ]
    is_stated = words[0] in _ORDERS or {"was", "were"}.intersection(words)
    return bool(is_stated) and set(acts) <= w.VERBS and not any(map(w.is_abstract, words))


def _present(query: Query, sentence: Sentence) -> Query:
    words = query.words
    claimed = _of_one_frame(replace(query, kind="now"))
    if "now" in words or "still" in words:
        return claimed
    if claimed.is_presence and (words[0] == "find" or "show me" in sentence.original.lower()):
        return replace(query, kind="when", subjects=claimed.subjects)
    if sentence.options or len(words) > MAX_PLAIN_WORDS or any(map(w.is_abstract, words)):
        return query
    if sentence.names_the_video or {"video", "clip"}.intersection(words):  # "Is there a dog in the video?"
        return replace(claimed, kind="ever") if claimed.is_presence else query
    if claimed.subjects and claimed.subjects[0].ordinal is not None:  # "Describe the last customer"
        return replace(claimed, kind="ever" if claimed.is_presence else "detail")
    is_fragment = words[0] not in w.QUESTION_WORDS | w.AUXILIARIES | _ORDERS | {"if", "whether"}
    if is_fragment:  # "Anyone home?", "Van outside?". Words that we don't know may be another language's.
        is_placed = (w.PREPOSITIONS | w.FILLERS | w.STATES).intersection(words[1:])
        if claimed.is_presence and words[0] == "any" and not is_placed:  # "Any deliveries?"
            return replace(claimed, kind="ever", is_presence=False)
        return claimed if (claimed.is_presence and is_placed) or words[0].startswith("any") else query
    is_seen = (w.BE | w.SEEING | w.SHOWING | {"have", "has", "show"}).intersection(words)
    is_short = len(words) <= (5 if words[:2] == ["what", "does"] else 3)
    return claimed if is_seen or words[0] in _ORDERS or query.is_count or is_short else query


def _of_one_frame(query: Query) -> Query:
    words = query.words
    clause = read_clause(words[2:] if query.is_count else words)
    if words[0] == "who" and (clause.subject is None or not clause.subject.noun):
        return replace(query, subjects=(PERSON,))
    is_choice = "or" in words and not (clause.subject and " or " in clause.subject.thing)
    is_open_ended = words[0] in w.QUESTION_WORDS | _ORDERS or is_choice
    if clause.subject and clause.is_presence and not (is_open_ended or clause.is_leaving):
        query = replace(query, is_presence=True, is_yes_no=True, asks_if_empty=clause.is_negated)
        return replace(query, subjects=(clause.subject,))
    is_the_subject = query.is_count or (clause.subject and (query.is_yes_no or words[1:2] == ["does"]))
    subject = clause.subject if is_the_subject else first_thing(words)
    return replace(query, subjects=(subject,) if subject else ())
