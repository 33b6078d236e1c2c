"""Follow-ups that mean nothing alone, such as "and at 0:30?", as the question that they repeat."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import plural
from longwatch.engine._wording.chat import Chat
from longwatch.engine._wording.clock import LENGTH, When, seconds_in
from longwatch.engine._wording.query import Kind, Query
from longwatch.engine._wording.referents import explained
from longwatch.engine._wording.roles import role_of
from longwatch.engine._wording.sentence import OPENER, words_of
from longwatch.engine._wording.subjects import PERSON, Subject, Turn, read_subject
from longwatch.engine._wording.tagger import Parse

_WHO = Query("describe", (PERSON,), text="who", is_about_people=True, asks_only_who=True)
_EARLIER = re.compile(
    r"(any\w+ (, )?|(was|were) (he|she|it|they|there) )?"
    r"(earlier( on)?|before( that)?|ever)( (, )?(any\w+|i mean))?"
)
_THAT = "( that( one)?| him| her| it)?"
_TURNS: dict[Turn, str] = {
    "next": rf"(the )?(next( one| person| time| visit\w*)?( after{_THAT})?|(one|time) after{_THAT})",
    "previous": rf"(the )?(previous( one| time)?|(one|time) before{_THAT})",
    "other": r"the other( one| time)?",
}
_OF_ONE_VISIT = ("at", "when", "duration", "detail", "describe", "way", "doings")
_BY_HOW_MUCH = re.compile(
    r"by how (much|long|many \w+s)|how (much|long|many \w+s) (later|earlier|after|before|apart|in between)"
    r"|how far apart( were they)?"
)
_WHO_THEN = re.compile(r"who( was( there)?( then)?)?")
_WHO_MOVED_IT = re.compile(r"who (\w+ )?(it|that|them)( there)?|who did|by whom?")
_WORN = re.compile(r"\b(wearing|holding|carrying) \w.*")


def going_on_from(chat: Chat, typed: str) -> Query | None:
    """Questions that mean nothing without the one before."""
    text, previous = OPENER.sub("", " ".join(words_of(typed))), chat.previous
    since, until = previous.when
    if query := _in_turn(chat, text) or _of_the_same_two(previous, text) or _who_did(chat, text):
        return query
    if re.fullmatch(r"(are )?you (sure|certain)|really|(look|try)? ?again", text):
        return doubted(previous)
    if previous.kind == "now" and previous.is_presence and _EARLIER.fullmatch(text):
        return replace(previous, kind="ever", is_presence=False, is_reworded=True)
    if (text == "who" and previous.kind == "recap") or (_WHO_THEN.fullmatch(text) and previous.kind == "at"):
        return replace(_WHO, kind="at" if previous.kind == "at" else "describe", when=previous.when)
    if re.fullmatch(r"who( was (it|that))?", text) and previous.kind in ("ever", "when", "count"):
        is_of_people = previous.subjects[0].noun == PERSON.noun and not previous.asks_if_empty
        return replace(_WHO, subjects=previous.subjects, when=previous.when) if is_of_people else None
    if (
        re.fullmatch("(by )?how many( now)?|(just|only) (the )?one|how many exactly", text)
        and len(previous.subjects) == 1
    ):
        kind: Kind = previous.kind if previous.kind in ("now", "at") else "count"
        kind, when = ("now", When()) if text.endswith("now") else (kind, previous.when)
        text = f"how many {plural(previous.subjects[0].noun)} are there"
        return Query(kind, previous.subjects, when, text, is_reworded=True, is_count=True)
    if (
        step := re.fullmatch(rf"({LENGTH}) (?:(later|after)|earlier|before)( that)?", text)
    ) and since == until:
        time = since + seconds_in(step[1]) * (1 if step[2] else -1)
        return replace(previous, when=When(time, time), is_reworded=True)
    if previous.kind in ("recap", "ever") and (
        side := re.fullmatch(r"(?:any\w+ |what happened )?(before|after) (?:that|then)", text)
    ):
        when = When(until=since) if side[1] == "before" else When(since=until)
        return replace(previous, when=when) if when.since < when.until else None
    return None


def doubted(query: Query) -> Query | None:
    """It is answered again, with a warning. Options can't be asked again."""
    return None if query.kind in ("open", "which") else replace(query, topic=query.topic or "doubt")


def _in_turn(chat: Chat, text: str) -> Query | None:
    """The question before, of the next visit or the other."""
    previous = chat.previous
    turn = next((turn for turn, pattern in _TURNS.items() if re.fullmatch(pattern, text)), None)
    if turn is None or len(previous.subjects) != 1:
        return None
    if turn == "other" and (side := previous.subjects[0].side):
        opposite = replace(previous.subjects[0], side="right" if side == "left" else "left")
        return replace(previous, subjects=(opposite,), is_reworded=True)
    earlier = next((each for each in chat.spoken_of if each.thing == previous.subjects[0].thing), None)
    if (
        previous.kind not in _OF_ONE_VISIT
        or earlier is None
        or (earlier.near is None and earlier.ordinal is None)
    ):
        return None
    sort = PERSON if re.search(r"\b(person|visitor)\b", text) else previous.subjects[0]
    subject = replace(sort, turn=turn, sex="").in_turn_after(earlier)
    if previous.kind == "at":
        return (
            None
            if previous.is_presence
            else replace(previous, kind="detail", subjects=(subject,), when=When())
        )
    return replace(previous, subjects=(subject,), is_reworded=True)


def _of_the_same_two(previous: Query, text: str) -> Query | None:
    if previous.kind != "compare" or len(previous.subjects) != 2:
        return None
    if left := re.fullmatch(r"(?:who|which(?: one)?) left (first|last)", text):
        subjects = tuple(replace(each, is_leaving=True) for each in previous.subjects)
        return replace(previous, subjects=subjects, is_later=left[1] == "last", is_yes_no=False)
    return replace(previous, kind="interval", is_yes_no=False) if _BY_HOW_MUCH.fullmatch(text) else None


def _who_did(chat: Chat, text: str) -> Query | None:
    """Whoever was there when the door was opened, or the parcel came, or before the room was empty."""
    if (
        chat.previous.asks_if_empty
        and chat.period
        and re.fullmatch(r"who was( t?here)? before( that)?", text)
    ):
        return replace(_WHO, subjects=(replace(PERSON, ordinal=-1),), when=When(until=chat.period.since))
    is_of_a_thing = chat.previous.kind == "change" and chat.period and chat.period.is_point
    is_asked = re.fullmatch(r"who did( it| that)?|by whom?", text) and chat.previous.kind in ("ever", "when")
    if not (chat.period and (is_asked or (is_of_a_thing and _WHO_MOVED_IT.fullmatch(text)))):
        return None
    time = chat.period.until if chat.previous.is_leaving else chat.period.since
    return replace(_WHO, subjects=(replace(PERSON, near=time),))


def as_a_repeat(text: str, read: Parse) -> Parse:
    """A name alone can only repeat the question. The tagger may take it for a verb, or for nothing."""
    if read.kind == "same" and read.span("a"):
        return read
    name = OPENER.sub("", " ".join(read.tokens)).split()
    is_offered = re.match(r"(and )?(what|how) about ", text) or set(name[:1]) <= w.DEFINITE | {"a", "an"}
    subject, rest = read_subject(name)
    if not (is_offered and subject and subject.noun) or rest or read.span("t") or subject.ordinal is not None:
        return read
    return Parse("same", frozenset(), tuple(name), ("a",) * len(name))


def repeated(previous: Query, read: Parse, when: When | None, spoken_of: list[Subject]) -> Query | None:
    """The question before, for another time or thing."""
    role = role_of(read, "a")
    if when is not None or "now" in read.tokens:
        is_who = previous.asks_only_who or (previous.kind == "describe" and previous.is_about_people)
        previous = replace(previous, asks_only_who=is_who, unknown_time="")
    if not role.is_named and when is None and "now" in read.tokens:
        is_presence = previous.is_presence or previous.kind == "ever"
        text = w.rewritten(previous.text, ((r"\bwas\b", "is"), (r"\bwere\b", "are")))
        return replace(
            previous, kind="now", when=When(), text=text, is_reworded=True, is_presence=is_presence
        )
    if (
        role.subject.ordinal is not None
        and not role.subject.noun
        and not role.subject.turn
        and len(previous.subjects) == 1
    ):
        placed = replace(previous.subjects[0], ordinal=role.subject.ordinal, near=None)
        return replace(previous, subjects=(placed,))
    if role.subject.ordinal is not None and previous.kind == "compare":  # "And last?"
        return replace(previous, is_later=role.subject.ordinal == -1, is_yes_no=False)
    if role.is_named and len(previous.subjects) != 1:
        return None
    subject = role.subject if role.is_named else None
    subject = subject and explained(subject, [*previous.subjects, *spoken_of])
    query = _of_another(previous, subject) if subject else replace(previous, is_reworded=True)
    if when is None:
        return query if subject else None
    is_presence = query.is_presence or query.kind == "ever"
    if when.is_point:
        return replace(query, kind="at", when=when, is_presence=is_presence)
    kind = query.kind if query.kind not in ("now", "at") else "ever" if is_presence else "recap"
    return replace(query, kind=kind, when=when)


def _of_another(previous: Query, subject: Subject) -> Query:
    old, text = previous.subjects[0], previous.text
    if (worn := _WORN.search(text)) and subject.noun.split()[-1] not in w.ACTORS:
        # "Was she wearing glasses?", "What about a hat?"
        owner = replace(old, extra=_WORN.sub(lambda _: f"{worn[1]} {subject.thing}", old.extra))
        return replace(
            previous, subjects=(owner,), text=f"{text[: worn.end(1)]} {subject.thing}", is_reworded=True
        )
    mentions = (
        (re.escape(old.called_it), subject.definite),
        (re.escape(old.noun.split()[-1]), subject.bare),
        (r"(he|she|it|they)\b", subject.definite),
        (r"(his|her|its|their)\b", f"{subject.definite}'s"),
    )
    mention, name = next((each for each in mentions if re.search(rf"\b{each[0]}", text)), mentions[0])
    text = re.sub(rf"\b{mention}", lambda _: name, text)
    return replace(previous, subjects=(subject,), text=text, is_reworded=True)
