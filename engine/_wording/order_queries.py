"""Questions that set one subject's coming or going against another's."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.names import named
from longwatch.engine._wording.query import OPEN, Query
from longwatch.engine._wording.roles import Role, role_of
from longwatch.engine._wording.subjects import MOVING, PERSON, STILL, Subject
from longwatch.engine._wording.tagger import Parse

_VACANT = w.word_set("empty free vacant unused gap nobody")
_HAPPENING = w.word_set("happen happens occur occurs precede precedes place done")


def of_an_order(query: Query, kind: str, main: Role, parse: Parse) -> Query:
    other = role_of(parse, "b")
    query = replace(query, is_later="after" in parse.flags, is_yes_no=kind in ("order", "rank"))
    is_of_events = _HAPPENING.intersection(parse.after("a", "a+")[:2]) and not main.subject.act
    if is_of_events or not (main.is_shown and other.is_shown):  # "Does the chase occur before ...?"
        return query
    if kind == "next":
        is_of_people = "who" in parse.flags
        is_leaving = other.event == "leave"
        query = replace(query, kind="neighbour", is_about_people=is_of_people, is_leaving=is_leaving)
        is_yes_no = parse.tokens[0] in w.PAST and "or" not in parse.tokens  # "Did anyone come after her?"
        return replace(query, subjects=(other.subject,), is_yes_no=is_yes_no)
    if kind == "rank":
        noun = main.subject.noun.split()[-1:]
        sort = (
            Subject(f"a {noun[0]}")
            if w.VEHICLES.intersection(noun) and main.subject.bare != noun[0]
            else PERSON
        )
        among = replace(other.subject if other.is_named else sort, ordinal=main.subject.ordinal)
        subjects = (replace(main.subject, ordinal=None), among)
        is_ranked = among.ordinal is not None and among.noun
        return (
            replace(query, kind="rank", subjects=subjects, is_leaving=main.event == "leave")
            if is_ranked
            else query
        )
    query = replace(query, kind="interval" if kind == "gap" else "compare", is_leaving=main.event == "leave")
    is_against_walking = main.subject.act == STILL and parse.span("b!")
    if not (other.is_named or other.subject.act or other.subject.extra or is_against_walking):
        is_of_earlier_things = kind == "which" and parse.tokens[0] not in w.AUXILIARIES
        return replace(query, kind="compare" if is_of_earlier_things else "open")
    if kind == "which" and len(several := _listed(parse)) > 2:
        return replace(query, subjects=tuple(replace(each, is_leaving=query.is_leaving) for each in several))
    first = _of_its_sort(main.subject, parse)
    second = _of_its_sort(other.subject, parse) if other.is_named else _as_done_by(first, other)
    if kind == "which" and not second.act and re.search(r"a! .*\ba ", " ".join(parse.tags)):
        second = replace(second, act=first.act)  # "Who sat down first, he or she?"
    if first.noun == second.noun and {first.act, second.act} == {STILL, ""}:  # the other is then its walking
        first, second = (each if each.act else replace(each.unplaced, act=MOVING) for each in (first, second))
    # In a choice, one that has no verb of its own shares the other's: "Who left first, he or she?"
    has_a_verb = second.act or second.place or w.COMING.intersection(parse.after("b", "b+"))
    has_left = other.event == "leave" or (query.is_leaving and kind == "which" and not has_a_verb)
    is_vacancy = kind == "gap" and "between" in parse.tokens and bool(_VACANT.intersection(parse.tokens))
    return replace(
        query,
        subjects=(
            replace(first, is_leaving=query.is_leaving or is_vacancy),
            replace(second, is_leaving=has_left),
        ),
    )


def bounded(query: Query, parse: Parse) -> Query:
    """Such as "How many cars passed after the bus left?": the bus gives the period."""
    other, side = role_of(parse, "b"), parse.flag("before", "after")
    if query.kind == "open" or not side or not (other.is_named or parse.span("b!")):
        return query
    if query.kind == "duration" and other.subject.is_pronoun and other.event == "leave":
        return query  # his own leaving ends it anyway
    if not other.is_shown:
        return OPEN
    if query.kind == "ever" and query.subjects == (PERSON,) and w.COMING.intersection(parse.after("a")):
        # "Did anyone come after him?" is best answered with who.
        neighbour = of_an_order(query, "next", other, replace(parse, flags=parse.flags | {"who"}))
        return replace(neighbour, is_yes_no=True)
    subject = other.subject if other.is_named or not query.subjects else _as_done_by(query.subjects[0], other)
    return replace(
        query, anchor=replace(subject, is_leaving=other.event == "leave"), is_later=side == "after"
    )


def _listed(parse: Parse) -> list[Subject]:
    """Such as "the car, the van or the bus". The tagger marks only two."""
    listed = re.sub(r"^.*?\b(?:first|last)\b(?: ,)? ", "", " ".join(parse.tokens))
    items = [each.split() for each in re.split(r" (?:, or|,|or) ", listed)]
    subjects = [
        named(each) for each in items if each and each[0] in w.DEFINITE | w.INDEFINITE and not each[3:]
    ]
    return [each for each in subjects if each] if len(subjects) == len(items) else []


def _as_done_by(doer: Subject, role: Role) -> Subject:
    return replace(doer.having(role.subject.extra), act=role.subject.act)


def _of_its_sort(subject: Subject, parse: Parse) -> Subject:
    """In "Which of the hens came first, the white one or the red one?", each is a hen."""
    asked = re.search(r"\bwhich (?:of (?:the|these|those|my) (?:two )?)?(\w+)", " ".join(parse.tokens))
    sort = named([asked[1]]) if asked and asked[1] not in w.VERBS | w.AUXILIARIES | w.PREPOSITIONS else None
    if not (sort and sort.noun) or subject.noun.split()[-1:] not in ([], ["one"]) or not subject.thing:
        return subject
    noun = subject.noun.removesuffix("one") + sort.bare if subject.noun else sort.noun
    return replace(subject, noun=noun, is_pronoun=False)
