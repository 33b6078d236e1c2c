"""Questions about all who came. The tagger reads the same question about any one of them."""

import math
import re
from dataclasses import replace

from longwatch.engine._wording.clock import When
from longwatch.engine._wording.company import meant_by
from longwatch.engine._wording.comparisons import Reader
from longwatch.engine._wording.names import named
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.referents import HE_OR_SHE
from longwatch.engine._wording.subjects import PERSON, Subject

_ALL = re.compile(
    r"(?P<verb>did|was|were|ha(?:s|ve)) "
    r"(?:every(?:one|body)|they all|all of them"
    r"|(?:every(?: single)?|each|all(?: of)? the) (?P<noun>\w+)|the (?P<own>\w+) all)"
    r"(?: (?:who|that) (?:came|visited|entered|passed)(?: in| by)?)? (?P<rest>.+?)\W*"
)
_OF_ONE = {"were": "was", "have": "has"}


def of_everyone(text: str, read: Reader) -> Query | None:
    """None for any other question, and for one about a single frame."""
    if not (found := _ALL.fullmatch(text)) or read(text).kind in ("now", "at"):
        return None
    name, is_of_them = found["noun"] or found["own"], re.search(r"\bthe[my]\b", text)
    meant = named([name]) if name else meant_by("they", read) if is_of_them else PERSON
    if not (meant and meant.noun):
        return None
    sort = Subject(meant.noun)
    query = read(_of_any_one(_OF_ONE.get(found["verb"], found["verb"]), sort, found["rest"]))
    if query.kind != "ever" or query.anchor or query.asks_if_empty or query.is_always:
        return None
    if query.is_leaving and not query.subjects[0].act:
        gone = Query("now", (sort,), text=text, is_presence=True, is_yes_no=True, asks_if_empty=True)
        until = query.when.until
        return replace(gone, kind="at", when=When(until, until)) if math.isfinite(until) else gone
    return Query("everyone", (query.subjects[0], sort), query.when, text, is_yes_no=True)


def _of_any_one(verb: str, sort: Subject, rest: str) -> str:
    if verb == "was" and (sex := named(rest.split())) and sex.thing in HE_OR_SHE:
        return f"was {sex.thing} ever there"
    return f"{verb} {'anyone' if sort == PERSON else sort.noun} {rest}"
