"""Questions that one frame answers."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.names import first_thing, is_findable, named
from longwatch.engine._wording.query import OPEN, Query
from longwatch.engine._wording.roles import Role, is_everyone, role_of, with_act
from longwatch.engine._wording.subjects import PERSON, Subject
from longwatch.engine._wording.tagger import Parse

_MEANWHILE = re.compile(r"\b(?:when|while|as|at the (?:time|moment)|by the time|during|once)\b[^,?]*,?")
_ALL_OF_A_PLACE = re.compile(
    rf"what (?:is|was) (?:in|on) (?:the|my|our) (?:{w.PARKING}|street|road|\w*yard|garden)"
    r"(?: right now| now| at the moment)?\W*"
)
_GATHERINGS = w.word_set("class crowd audience team staff queue head")  # that are counted in people
_DESCRIBE_THEM = re.compile(r"describe (the|that|this) \w+\b(?!'| 's)")
_WHO_IT_IS = re.compile(r"^(?:who|that) .*? (?=(?:have|wear|wearing) )")  # "who just left"
_HAS_EITHER = re.compile(
    r"d(?:id|oes) .* (?:have|bring|carry) an?y? \w+ or (?:an? )?\w+(?: (?:with|on) \w+)?$"
)
_WHAT_SORT = re.compile(r"what (?:kind|sort|type) of (\w+(?: \w+)?) (?:is|was) (?:that|this)")


def of_one_frame(query: Query, kind: str, role: Role, parse: Parse) -> Query:
    query = replace(query, kind="at" if query.when.is_point else "now")
    is_of_things = kind == "who" and not role.is_named and parse.tokens[1:2] in (("things",), ("objects",))
    if kind == "view" or is_of_things or _ALL_OF_A_PLACE.fullmatch(query.text):
        return replace(query, asks_for_the_view=True)
    if kind == "who" or (role.subject == PERSON and _DESCRIBE_THEM.match(query.text)):
        return replace(query, subjects=(role.subject,), asks_only_who=True)
    if kind == "number":  # the model counts what can't be looked for: "How many are talking?"
        is_read = role.is_shown and not _says_more(role, parse)
        counted = PERSON if role.subject.bare in _GATHERINGS.intersection(parse.tokens) else role.subject
        return replace(query, subjects=(counted,) if is_read else (), is_count=True)
    query = replace(query, is_yes_no=kind == "is" or is_yes_no(parse))
    if query.is_yes_no and is_everyone(parse) and not role.event and _is_said_of_all(kind, role):
        return replace(query, subjects=(role.subject,), is_of_everyone=True)
    if claim := checkable(kind, role, parse):
        is_absence = claim.event in ("away", "leave")
        return replace(query, subjects=(claim.subject,), is_presence=True, asks_if_empty=is_absence)
    subject = to_look_at(role, parse)
    return replace(query, subjects=(subject,) if subject else ())


def _is_said_of_all(kind: str, role: Role) -> bool:
    """A look or an act, or just that they are there."""
    return role.subject.thing != role.subject.noun or (kind == "is" and role.subject.is_pronoun)


def checkable(kind: str, role: Role, parse: Parse) -> Role | None:
    """What a yes would mean is in view. The check is stricter than the model, which tends to agree."""
    if is_everyone(parse) and role.event != "away":
        return None
    if kind == "look":
        claim = with_act(role, _said(parse))
        is_claim = is_yes_no(parse) and role.is_named and claim.subject != role.subject
        owner = None if role.subject.is_pronoun else role.subject
        claim = claim._replace(subject=replace(claim.subject, owner=owner))
        return claim if is_claim and claim.is_plain else None
    is_read = role.is_named or role.event == "away" or not (parse.span("a") or "anything" in parse.tokens)
    return role if role.is_shown and is_read and not _says_more(role, parse) else None


def _said(parse: Parse) -> list[str]:
    said = " ".join(word for word in parse.after("a", "a+", "a!") if word not in w.FILLERS)
    return _WHO_IT_IS.sub("", said).split()


def _says_more(role: Role, parse: Parse) -> bool:
    """In a last word that the tagger has passed over: "Is the horse grazing?"."""
    said = [word for word in _said(parse) if word not in w.BE | w.LINKS | {"when"}]
    is_one_word = len(said) == 1 and said[0] not in w.VERBS | w.PREPOSITIONS and not role.event
    return is_one_word or bool({"alone", "own"}.intersection(said))


def to_look_at(role: Role, parse: Parse) -> Subject | None:
    if sort := _WHAT_SORT.fullmatch(" ".join(parse.tokens)):  # and not whatever was last spoken of
        return named(sort[1].split())
    if role.is_named and is_findable(role.subject):
        return role.subject
    untimed = [word for word, tag in zip(parse.tokens, parse.tags, strict=True) if tag != "t"]
    return first_thing(untimed) or (role.subject if role.is_named else None)


def meanwhile(query: Query, parse: Parse) -> Query:
    """Such as "Who was there when the van came?": the van gives the time, and that frame the answer."""
    other = role_of(parse, "b")
    if "during" not in parse.flags or query.kind == "at":
        return query
    if not (other.is_named and other.is_shown):
        return OPEN
    if query.is_presence and not _MEANWHILE.search(query.text):  # "Were the two ever there together?"
        is_of_more = re.search(r"\bany \w+ between\b", query.text)  # than their being there
        together = replace(query, kind="ever", is_presence=False, anchor=other.subject, is_meanwhile=True)
        return Query("match", when=query.when, text=query.text, is_yes_no=True) if is_of_more else together
    return replace(
        query,
        kind="neighbour",
        subjects=(*query.subjects, other.subject),
        text=_MEANWHILE.sub("", query.text).strip(),
        is_reworded=True,
        is_meanwhile=True,
        is_leaving=other.event == "leave",
    )


def is_yes_no(parse: Parse) -> bool:
    words = parse.tokens
    if words[0] in w.DEFINITE and "," in words[:-1]:  # "The man by the door, was he tall?"
        words = words[words.index(",") + 1 :]
    is_asking = words[0] in w.AUXILIARIES and words[1:2] != ("you",)
    is_a_choice = "or" in words and not _HAS_EITHER.match(" ".join(words))
    return (is_asking or bool({"if", "whether"}.intersection(words))) and not is_a_choice
