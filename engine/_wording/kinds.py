"""A sentence's kind. Each rule claims only what it is sure of; the rest is "open", for the KV memory."""

import itertools
import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clause import first_thing, is_past, read_clause
from longwatch.engine._wording.clock import When
from longwatch.engine._wording.order_rules import order, which
from longwatch.engine._wording.query import Kind, Query
from longwatch.engine._wording.sentence import Sentence, words_of
from longwatch.engine._wording.subjects import PERSON
from longwatch.engine._wording.visit_rules import about_visits, count, duration, when_seen

MAX_PLAIN_WORDS = 12  # a longer question is about the present only if it says so

_RECAP = re.compile(
    r"""\b(summar\w+ | recap\w* | overview | run-?down | round-?up | low-?down | highlights? | timeline
    | digest | gist | tl;?\ ?dr | sum\ up | short\ version | catch\ (me|us)\ up | fill\ (me|us)\ in
    | (update|brief)\ me | an\ update | bring\ (me|us)\ up\ to\ (date|speed)
    | what\ (all\ )?(has\ |had\ )?(happened|happens|occurred|went\ (on|down)|took\ place)
    | what\ is\ new | what\ (was|ha[sd]\ been)\ (going\ on|happening)
    | (run|walk|take)\ (me|us)\ through | comings\ and\ goings
    | what\ (did|have)\ (i|we)\ miss(ed)? | (did|have)\ (i|we)\ miss(ed)?\ (anything|much)
    | what\ (did|have|could)\ you\ (see|seen|notice|noticed) | what\ you\ (saw|have\ seen)
    | ((any|some|every)thing|stuff|much)(\ \w+)?\ (happen(ed)?|go\ on|going\ on|to\ (report|worry))
    | anything\ (new|interesting|unusual|notable|odd|weird|strange|suspicious|important)
    | anything\ (that\ )?(i|we)\ (should|need\ to)\ (know|see|worry)
    | (all|everything|was\ it|it\ been)\ (been\ )?quiet | (all|everything)\ (ok(ay)?|fine|alright)
    | any\ (activity|movement|motion|news|updates?)
    | events | ^(an?\ |the\ )?(\w+\ )?(log|report) | describe\ (the|this)\ (video|clip|footage|recording)
    | how\ (did|was|has)\ (the|my)\ (day|night|morning|shift)(\ go|\ been)?)\b""",
    re.VERBOSE,
)
# Beside those words a recap may name a place or a time of day, and no other thing.
_SETTING = re.compile(
    r"^(i|we)\b[^,]*,|\b(in|at|on|around|from|outside|during) (the|my|our|this) \w+( \w+)?"
    r"|\bof the (\w+ )?(cam|camera|feed)\b|\bthat (has )?happened"
    r"|\b(the|this|my) (whole )?(video|clip|footage|recording|day|night|morning|afternoon|evening)\b"
)
_NARROWING = w.BEYOND_A_PICTURE | w.word_set("he him she her they before after when next who which now")
_MANNER = re.compile(rf"how ({'|'.join(w.AUXILIARIES)}|to|come)\b")
_ORDERS = w.word_set("describe read identify name list count look tell")


def classify(sentence: Sentence, text: str, when: When | None) -> Query:
    """`text` is the sentence without the words that meant `when`."""
    query = Query("open", when=when or When(), text=text, is_reworded=when is not None)
    words = query.words
    if when and set(words) <= {"tell", "me", "about"}:  # a time alone
        return replace(query, kind="at" if when.is_point else "recap", text="what was happening")
    if not words or (sentence.options and sentence.has_context and "now" not in words):
        return query
    if _is_recap(text) and not query.when.is_point:
        return query if sentence.options else replace(query, kind="recap")
    if w.BEYOND_A_PICTURE.intersection(words) or _MANNER.match(text):
        return query
    query = replace(query, is_yes_no=words[0] in w.AUXILIARIES | {"if", "whether"} and "or" not in words)
    if query.when.is_point:  # "at the end" of a film is more than its last frame
        is_vague = sentence.options and not re.search(r"\d", sentence.text)
        return query if is_vague else _of_one_frame(replace(query, kind="at"))
    for rule in (duration, count, when_seen, order, which):
        if (claimed := rule(query, sentence)) is not None:
            return claimed
    if {"before", "after", "when", "until"}.intersection(words):
        return query
    return _past(query, sentence) if when or is_past(words) else _present(query, sentence)


def _is_recap(text: str) -> bool:
    rest = words_of(_SETTING.sub("", re.sub(r"(\bthe )?\0", "", _RECAP.sub("\0", text))))
    names_a_thing = any(
        word in w.DEFINITE and after not in ("main", "key") for word, after in itertools.pairwise(rest)
    )
    return (
        bool(_RECAP.search(text))
        and len(rest) <= 6
        and not names_a_thing
        and not _NARROWING.intersection(rest)
    )


def _past(query: Query, sentence: Sentence) -> Query:
    words = query.words
    clause = read_clause(words)
    is_anyone = clause.is_presence or set(words[1:3]) <= w.BE | w.PREPOSITIONS | w.COMING | {"has"}
    is_anyone |= (
        words[1:3] != [] and set(words[2:3]) <= w.DEFINITE | w.PREPOSITIONS and words[1] not in w.AUXILIARIES
    )
    if (
        words[0] == "who"
        and (clause.subject is None or not clause.is_presence)
        and is_anyone
        and "with" not in words
    ):
        place = next((w.ORDINALS[word] for word in words if word in w.ORDINALS), None)
        return (
            query
            if sentence.options
            else replace(query, kind="describe", subjects=(replace(PERSON, ordinal=place),))
        )
    is_open_ended = words[0] in w.QUESTION_WORDS | _ORDERS
    is_which = words[0] in ("what", "which") and not w.AUXILIARIES.intersection(words[1:2])
    if is_which and clause.is_presence and clause.is_coming and clause.subject and not sentence.options:
        return about_visits(query, "describe", clause)  # "What animals came by?"
    if not is_open_ended and clause.is_presence and clause.subject and not query.asks_only_who:
        if clause.is_negated:  # neither a yes nor a no would be clear
            return replace(query, kind="when", subjects=(clause.subject,))
        kind: Kind = (
            "count"
            if re.search(r"\b(c[oa]me back|been back|again|twice|return(ed)?)\b", query.text)
            else "ever"
        )
        return about_visits(replace(query, is_yes_no=True), kind, clause)
    if clause.act and not (is_open_ended or sentence.options or "or" in words):
        return replace(query, kind="ever", subjects=(clause.act,), is_yes_no=True)
    subject = first_thing(words)
    is_known = words[1:2] and words[1] in w.DEFINITE | w.PRONOUNS.keys() | {"i"}
    if subject is None or not (is_open_ended or is_known) or not _is_in_a_picture(words, subject.noun):
        return query
    is_lost = words[0] == "where" and subject.ordinal is None and not subject.is_pronoun
    return replace(query, kind="detail", subjects=(replace(subject, ordinal=-1) if is_lost else subject,))


def _is_in_a_picture(words: list[str], noun: str) -> bool:
    """As what he wore is, and what he cut or said is not."""
    if "who" in words[1:]:  # "the man who took the parcel"
        return _is_in_a_picture(words[: words.index("who", 1)], noun)
    if {"say", "said"}.intersection(words):
        return bool(w.WRITTEN_ON.intersection(noun.split()))
    if w.SHOWING.intersection(words) or ("did" in words and "have" in words):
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
        is_english = words[0].startswith("any") or (w.PREPOSITIONS | w.FILLERS | w.STATES).intersection(
            words[1:]
        )
        return claimed if (claimed.is_presence and is_english) or words[0] == "anything" else query
    is_seen = (w.BE | w.SEEING | w.SHOWING | {"have", "show"}).intersection(words)
    is_short = len(words) <= (5 if words[:2] == ["what", "does"] else 3)
    return claimed if is_seen or words[0] in _ORDERS or query.is_count or is_short else query


def _of_one_frame(query: Query) -> Query:
    words = query.words
    clause = read_clause(words[2:] if query.is_count else words)
    if words[0] == "who" and (clause.subject is None or not clause.subject.noun):
        return replace(query, subjects=(PERSON,))
    is_open_ended = words[0] in w.QUESTION_WORDS | _ORDERS or "or" in words
    if clause.subject and clause.is_presence and not (is_open_ended or clause.is_leaving):
        return replace(query, subjects=(clause.subject,), is_presence=True, is_yes_no=not clause.is_negated)
    is_the_subject = query.is_count or (clause.subject and (query.is_yes_no or words[1:2] == ["does"]))
    subject = clause.subject if is_the_subject else first_thing(words)
    return replace(query, subjects=(subject,) if subject else ())
