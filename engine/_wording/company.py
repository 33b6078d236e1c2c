"""Questions about who else was there, or about the time that another was."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.comparisons import Reader
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.subjects import PERSON, TWO_PEOPLE, Subject

_ANYONE = r"(?:any|some)(?:one|body)"
_WHO = r"(?P<who>s?he|they|her|him|them|th(?:e|at) [\w -]+?)"
_REST = r"(?P<rest>(?: (?:at|now|right now|the whole|the entire)\b.*)?)\W*"
_BEING = (
    r"(?: (?:still|all|t?here|standing|sitting|walking|waiting|working"
    r"|come|arrive|walk|(?:show|turn) up|in|by))*"
)
_ALONE = re.compile(
    rf"(?P<be>is|was|were|did) {_WHO}{_BEING} (?:(?P<alone>alone|on (?:his|her|their) own"
    rf"|by (?:him|her|them)sel(?:f|ves))|with (?:her|him|{_ANYONE}(?: else)?)"
    rf"|(?:have|with) company|have {_ANYONE} with (?:him|her|them)){_REST}"
)
_JOINED = re.compile(rf"(?P<be>is|was|did) (?:there )?{_ANYONE}(?: else)?{_BEING} with {_WHO}{_REST}")
_TOGETHER = re.compile(rf"(?P<be>were|did) (?P<who>they)(?: both)?{_BEING} together{_REST}")
_BOTH = re.compile(
    r"were (?P<one>the [\w -]+?) and (?P<other>the [\w -]+?)(?: ever| both| t?here| seen| visible"
    r"| (?:in|on) (?:view|shot|screen|the \w+))* (?:together|at the same time)\W*"
)
_WITH_WHOM = re.compile(rf"who (?:was|came)(?: in| t?here)? with {_WHO}\W*")
_WHILE = re.compile(
    rf"(?P<asked>.+?),? (?:while|whilst) {_WHO} (?:was|were) (?:still )?"
    r"(?:t?here|around|about|present|in (?:view|shot|the \w+)|(?P<gone>gone|away|out))\W*"
)
_BESIDES = re.compile(
    rf"\b({_ANYONE})(?: else)? (?:besides|other than|apart from|except(?: for)?|but) "
    rf"(?:me|him|her|the [\w -]+?)(?=\W*$| (?:{'|'.join(sorted(w.VERBS | w.BE | w.HERE))})\b)"
)


def in_company(text: str, read: Reader) -> Query | None:
    """None for any other question."""
    readings = (_alone, _both, _with_whom, _meanwhile, _besides)
    return next((query for reading in readings if (query := reading(text, read))), None)


def _alone(text: str, read: Reader) -> Query | None:
    found = _ALONE.fullmatch(text) or _JOINED.fullmatch(text) or _TOGETHER.fullmatch(text)
    if not (found and (one := meant_by(found["who"], read)) and w.is_someone(one.noun)):
        return None
    query = read(f"{'are' if found['be'] == 'is' else 'were'} there two people{found['rest']}")
    is_alone = bool(found.groupdict().get("alone"))
    query = replace(query, subjects=(TWO_PEOPLE,), is_yes_no=True, asks_if_empty=is_alone)
    return replace(query, anchor=one, is_meanwhile=True) if query.kind == "ever" else query


def _both(text: str, read: Reader) -> Query | None:
    found = _BOTH.fullmatch(text)
    one, other = (meant_by(name, read) for name in found.groups()) if found else (None, None)
    if not (one and other):
        return None
    return Query("ever", (one,), text="were they there", is_yes_no=True, anchor=other, is_meanwhile=True)


def _with_whom(text: str, read: Reader) -> Query | None:
    if not ((found := _WITH_WHOM.fullmatch(text)) and (one := meant_by(found["who"], read))):
        return None
    return Query("describe", (PERSON,), text=text, is_about_people=True, anchor=one, is_meanwhile=True)


def _meanwhile(text: str, read: Reader) -> Query | None:
    if not ((found := _WHILE.fullmatch(text)) and (one := meant_by(found["who"], read))):
        return None
    query = read(found["asked"])
    if query.kind not in ("ever", "count", "describe", "recap", "most", "duration"):
        return None
    if query.kind == "ever" and query.subjects == (PERSON,) and w.is_someone(one.noun) and not found["gone"]:
        query = replace(query, subjects=(TWO_PEOPLE,), is_coming=False)
    return replace(query, anchor=replace(one, is_leaving=bool(found["gone"])), is_meanwhile=True)


def _besides(text: str, read: Reader) -> Query | None:
    """Whoever is named has been there, and would make it a yes."""
    if not _BESIDES.search(text) or (query := read(_BESIDES.sub(r"\1", text))).subjects != (PERSON,):
        return None
    if query.is_presence:
        return replace(query, subjects=(TWO_PEOPLE,))
    return replace(query, kind="count", is_count=True) if query.kind == "ever" else None


def meant_by(name: str, read: Reader) -> Subject | None:
    name = {"her": "she", "him": "he", "them": "they"}.get(name, name)
    query = read(f"how long did {name} stay")
    if query.kind == "duration" and query.subjects == (PERSON,) and name.startswith("the "):
        query = read(f"how long was {name} there")  # of what nobody says "stay"
    return query.subjects[0] if query.kind == "duration" else None
