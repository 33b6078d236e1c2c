"""From what the tagger has read to a query. What no search can serve is "open", for the KV memory."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clock import When
from longwatch.engine._wording.directions import direction_in, is_of_a_side
from longwatch.engine._wording.frame_queries import is_yes_no, meanwhile, of_one_frame
from longwatch.engine._wording.names import named
from longwatch.engine._wording.order_queries import bounded, of_an_order
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.roles import Role, is_everyone, of_anyone, role_of
from longwatch.engine._wording.sentence import words_of
from longwatch.engine._wording.subjects import ANIMAL, PERSON, TWO_PEOPLE, Subject, read_subject
from longwatch.engine._wording.tagger import Parse
from longwatch.engine._wording.visit_queries import OF_VISITS, of_visits

LEAST_CERTAINTY, LEAST_CERTAINTY_OF_A_RECAP = 0.7, 0.5
ENTERING_SECONDS = 2.0
# The same question, of one frame and of a period.
OVER_TIME = {"view": "recap", "is": "ever", "who": "list", "number": "count", "look": "detail"}
_OF_ONE_FRAME = {**{past: frame for frame, past in OVER_TIME.items()}, "doings": "look"}
_OF_TIME = w.word_set("long time gap seconds minutes hours soon how")
_BESIDES_THE_ASKER = re.compile(r"\b(any|some)(one|body)\b.* (behind|beside|next to) me\b")
_A_SECOND_ONE = re.compile(r"(is|was) there (ever )?a second person (with|there|in|at)\b(?! an? )")
_A_ROAD = re.compile(
    r"^(?!.*\b(?:people|pedestrians?|sidewalk|pavement|(?:no|any)(?:one|body))\b).*\b(?:road|junction|intersection)\b"
)
_ITS_FATE = re.compile(r"(?:so )?what(?: has)? happened (?:to|with) ((?:the|my|our)(?: [\w-]+){1,2})\W*")
_FIXED = w.SURROUNDINGS | w.SWITCHED | w.word_set("door gate window delivery power")
_TRAFFIC = Subject("a vehicle", "or a person")
_AN_ANIMALS_HOME = re.compile(
    r"\b(?:\w*cage|kennel|hutch|coop|nest|aquarium|enclosure|(?:dog|cat)(?:'s)? bed)\b"
)
_OF_THE_LARGEST = re.compile(
    r"^wh\w+ \w+ the (?:bigg|larg|small)est (?!number|group|crowd|count|amount|gathering|queue)"
)
_A_SIDE = re.compile(r"(?:is|was) the (left|right)(?:[- ]hand)? \w+")
_WHO_CAME = re.compile(r"(?<=\w) (?:who|that) (?:came|entered|arrived|walked in|(?:show|turn)ed up)\b")
_OF_A_SIZE = re.compile(r"which (?:\w+ )?(?:is|are) (?:the )?longe(?:r|st)(?: ,|$)")


def query_of(parse: Parse, text: str, when: When | None) -> Query:
    """`text` is the sentence without the words that meant `when`."""
    query = Query("open", when=when or When(), text=text, is_reworded=when is not None)
    if (fate := _ITS_FATE.fullmatch(text)) and (thing := _movable(fate[1])):
        return replace(query, kind="doings", subjects=(thing,))
    if parse.kind == "open" and (doer := _timed_doer(text)):
        return replace(query, kind="unsure", subjects=(doer,))
    main = _apart_from_the_asker(role_of(parse, "a"), text)
    kind = _in_its_time(parse, main, when)
    kind = {"is": "look", "ever": "detail"}.get(kind, kind) if is_of_a_side(text) else kind
    if kind == "most" and _OF_THE_LARGEST.search(text):
        kind = "look" if when is None or when.is_point else "detail"
    if main.event == "away" and not main.is_named:
        is_parking = re.search(rf"\b{w.PARKING}\b", text)
        main = main._replace(subject=Subject("a car")) if is_parking else of_anyone(main)
        main = main._replace(subject=_TRAFFIC) if _A_ROAD.search(text) and not is_parking else main
        main = main._replace(subject=ANIMAL) if _AN_ANIMALS_HOME.search(text) else main
        if side := _A_SIDE.match(text):
            main = main._replace(subject=main.subject.having(f"on the {side[1]}"))
    is_asked_outright = kind in ("ever", "is", "look") or (kind == "way" and is_yes_no(parse))
    if is_asked_outright and main.is_named and not parse.span("a+") and direction_in(text):
        return replace(
            query, kind="way", subjects=(replace(main.subject, act=""),), is_yes_no=" or " not in text
        )
    if kind in ("open", "same") or _is_beyond_a_search(kind, parse):
        return query
    if kind in OVER_TIME:
        return meanwhile(_once_in_view(of_one_frame(query, kind, main, parse)), parse)
    return _of_a_period(query, kind, main, parse)


def _movable(name: str) -> Subject | None:
    """What happens to a light, a door or the weather isn't that it comes or goes."""
    thing = named(name.split())
    return thing if thing and thing.noun and not _FIXED.intersection(thing.noun.split()) else None


def _once_in_view(query: Query) -> Query:
    """Of "the man who came in at 1:15", who was then half out of it."""
    if not (query.when.is_point and _WHO_CAME.search(query.text)):
        return query
    time, side = query.when.since + ENTERING_SECONDS, re.search(r"\bfrom the (left|right)\b", query.text)
    subjects = tuple(replace(each, side=side[1] if side else each.side) for each in query.subjects)
    return replace(query, when=When(time, time), subjects=subjects)


def _of_a_period(query: Query, kind: str, main: Role, parse: Parse) -> Query:
    if kind == "gap" and is_yes_no(parse) and not _OF_TIME.intersection(parse.tokens):
        return replace(query, kind="match", is_yes_no=True)  # "... a collision between the two?"
    if query.when.is_point:  # it only says who is meant: "How long did the man at 1:45 stay?"
        main = main._replace(subject=replace(main.subject, near=query.when.since))
        query = replace(query, when=When())
    if kind in OF_VISITS:
        return bounded(of_visits(query, kind, main, parse), parse)
    if kind == "recap":
        return bounded(replace(query, kind="recap"), parse)
    return of_an_order(query, kind, main, parse)


def _apart_from_the_asker(role: Role, text: str) -> Role:
    """Who is in view too, and would make it a yes."""
    is_second = role.subject.noun == PERSON.noun and _A_SECOND_ONE.match(text)
    if not (is_second or (role.subject.thing == PERSON.thing and _BESIDES_THE_ASKER.search(text))):
        return role
    return role._replace(subject=TWO_PEOPLE, event="")


def _timed_doer(text: str) -> Subject | None:
    """The KV memory would invent a time, so the visits of whoever did it are the nearest true answer."""
    asked = re.match(r"(?:when|(?:at )?what time|how long) (?:did|does) (.+)", text)
    subject = read_subject(words_of(asked[1]))[0] if asked else None
    return subject if subject and w.ACTORS.intersection(subject.noun.split()) else None


def _is_beyond_a_search(kind: str, parse: Parse) -> bool:
    """In a doubt the KV memory answers, unless times or counts are asked for, which it can't give."""
    if kind in OVER_TIME:  # one frame shows no order
        return bool({"before", "after"}.intersection(parse.span("")))
    if kind in ("when", "long", "times", "count", "most", "gap"):
        return False
    if kind == "list" and _OF_A_SIZE.match(" ".join(parse.tokens)):
        return True
    least = LEAST_CERTAINTY_OF_A_RECAP if kind == "recap" and "happened" in parse.tokens else LEAST_CERTAINTY
    return parse.certainty < least or bool(w.UNSEEN.intersection(parse.tokens))


def _in_its_time(parse: Parse, role: Role, when: When | None) -> str:
    """The tagger's kind, since it doesn't read the clock."""
    kind = "long" if parse.kind == "gap" and not {"b", "b!"}.intersection(parse.tags) else parse.kind
    if when is not None:
        kind = "view" if kind == "same" else kind  # a time alone
        return (_OF_ONE_FRAME if when.is_point else OVER_TIME).get(kind, kind)
    if kind == "look" and role.subject.ordinal is not None and "this" not in parse.tokens:
        return "detail"  # "What does the second visitor look like?"
    if kind == "ever" and "leave" in parse.tokens and parse.span("a!") in (["on"], ["open"]):
        return "is"  # "Did I leave the oven on?"
    has_everyone_left = kind == "ever" and role.event == "away" and is_everyone(parse)
    return "is" if has_everyone_left else kind
