"""Questions about one thing's visits."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.frame_queries import checkable, is_yes_no, to_look_at
from longwatch.engine._wording.names import named
from longwatch.engine._wording.query import Kind, Measure, Query
from longwatch.engine._wording.roles import Role, is_everyone, is_nobody, of_anyone
from longwatch.engine._wording.subjects import MOVING, PERSON, Subject
from longwatch.engine._wording.tagger import Parse

OF_VISITS: dict[str, Kind] = {
    "detail": "detail", "ever": "ever", "when": "when", "long": "duration", "times": "count",
    "count": "count", "most": "most", "list": "describe", "doings": "doings", "way": "way",
}  # fmt: skip
_A_SEX = r"(?:an? )?(?:(?:wo)?man|(?:fe)?male|guy|lady|boy|girl)\b"
_MAN_OR_WOMAN = re.compile(rf"\b{_A_SEX} or {_A_SEX}")
_OF_A_SEX = re.compile(rf"\b{_A_SEX}\W*$")
_DESCRIBE_ONE = re.compile(r"describe the (?:\w+ ){1,2}(?:person|visitor|one|customer)\W*")
_ON_A_SURFACE = re.compile(r"\b(?:on|against) (the (?:wall|floor|ground|ceiling))\b")
_TAKEN = re.compile(
    r"(taken?|took|steal|stolen?|(?:re)?moved?|\w+ (?:off|away) with) "
    r"((?:the|my|our)(?: (?!off|out)\w+)+?)(?: away)?"
)
_NOT_TAKEN_AWAY = w.PREPOSITIONS | w.word_set("stairs lift elevator escalator ramp seat bus")
_TOGETHER = w.word_set("together once same simultaneously")


def of_visits(query: Query, kind: str, role: Role, parse: Parse) -> Query:
    if kind == "list" and not role.is_named and parse.tokens[0] == "what" and "order" not in parse.tokens:
        place = role.subject.ordinal  # "What came first?", of anything at all
        return replace(query, kind="recap" if place is None else "compare", is_later=place == -1)
    role = _as_its_going(role, parse) if kind == "ever" else role
    is_between_two = kind == "ever" and parse.span("b") and "between" in parse.tokens  # "any collision"
    if is_between_two or (not role.is_shown and kind != "list"):
        return _unshown(query, "ever" if kind == "detail" and is_yes_no(parse) else kind, role)
    claim = checkable("look", role, parse) if kind == "detail" else None
    if claim and (role.subject.ordinal is None or (claim.subject.worn and role.subject.noun)):
        kind, role = "ever", claim  # "Was she wearing glasses?"
    if kind == "ever" and is_nobody(parse) and role.event != "away":
        kind = "when"  # to "Did nobody come?" neither a yes nor a no would be clear
    subject, event = _visitor(kind, role, parse), role.event
    if kind == "long" and event == "leave" and not subject.act:  # "How long did he leave for?"
        event = "away" * ("for" in parse.tokens)
    is_last_seen = kind == "when" and parse.span("o") and subject.ordinal == -1 and not event
    is_last_seen = is_last_seen and not subject.act and "that is" not in subject.extra
    asks_the_sex = bool(_MAN_OR_WOMAN.search(query.text))
    if kind == "list" and (asks_the_sex or is_yes_no(parse)) and subject.ordinal is not None:
        kind, asks_the_sex = "detail", asks_the_sex or bool(_OF_A_SEX.search(query.text))
    if kind == "ever" and is_everyone(parse) and not event:  # to find one who did says nothing of the rest
        kind = "detail"
    if kind == "ever" and "again" in parse.flags and subject.act != "turning back":
        query, kind = replace(query, is_yes_no=True), "times"
    elif kind == "ever" and subject.noun.split()[:1] in ([each] for each in w.AMOUNTS) and event == "come":
        kind = "ever" if _TOGETHER.intersection(parse.tokens) else "count"  # "Did two people come?"
        subject = subject if kind == "ever" else named(subject.thing.split()[1:]) or subject
    return replace(
        query,
        kind=OF_VISITS[kind],
        subjects=(subject,),
        is_yes_no=query.is_yes_no or kind == "ever" or (kind == "detail" and is_yes_no(parse)),
        is_count=kind == "count",
        is_coming=event == "come",
        is_leaving=event == "leave" or bool(is_last_seen),
        asks_if_empty=event == "away",
        is_always="always" in parse.flags,
        measure=Measure("longest") if "longest" in parse.flags and kind in ("long", "list") else None,
        is_about_people=kind == "list" and bool(w.PEOPLE.intersection(subject.noun.split())),
        asks_only_who=asks_the_sex or (kind == "detail" and bool(_DESCRIBE_ONE.fullmatch(query.text))),
    )


def _unshown(query: Query, kind: str, role: Role) -> Query:
    """The KV memory agrees to anything and can't tell the time, so a frame or the visits are truer."""
    if kind == "ever":
        return replace(query, kind="match", is_yes_no=True)
    return replace(query, kind="unsure", subjects=(role.subject,)) if kind in ("when", "long") else query


def _as_its_going(role: Role, parse: Parse) -> Role:
    """Its last going, for "Did anyone take the parcel?". Whoever stands by it would pass for having it."""
    taken = _TAKEN.fullmatch(" ".join(parse.span("a!")))
    thing = named(taken[2].split()) if taken and not _NOT_TAKEN_AWAY.intersection(taken[2].split()) else None
    is_by_anyone = role.subject.noun == PERSON.noun and not role.subject.is_pronoun
    is_by_anything = bool({"anything", "something"}.intersection(parse.tokens[:2]))
    if not (taken and thing and (is_by_anyone or is_by_anything)) or parse.after("a!"):
        return role
    return (
        Role(replace(thing, act=MOVING))
        if taken[1].startswith("move")
        else Role(replace(thing, ordinal=-1), "leave")
    )


def _visitor(kind: str, role: Role, parse: Parse) -> Subject:
    """Whose visits are sought."""
    subject = role.subject
    if kind == "detail":
        surface = _ON_A_SURFACE.search(" ".join(parse.tokens))  # any frame is truer than the KV memory
        subject = to_look_at(role, parse) or (surface and named(surface[1].split())) or subject
    elif kind == "list" and not role.is_named and subject.noun != PERSON.noun:
        subject = replace(PERSON, ordinal=subject.ordinal)  # "a safe that is open" shows nobody
    elif (not role.is_named and "longest" in parse.flags) or (kind == "list" and "who" in parse.tokens):
        subject = of_anyone(role).subject
    is_latest = subject.ordinal is None and _means_the_latest(kind, subject, parse)
    return replace(subject, ordinal=-1) if is_latest else subject


def _means_the_latest(kind: str, subject: Subject, parse: Parse) -> bool:
    """Of a stay that goes on, "How long has she been here?", or of a thing that is lost."""
    words = set(parse.tokens)
    if kind == "long":
        is_summed = words & {"far", "total", "altogether", "overall"} or parse.span("t")
        return bool(words & {"has", "have", "'s"} and "been" in words and not is_summed)
    return kind == "detail" and "where" in words and not subject.is_pronoun
