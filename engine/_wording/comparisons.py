"""Questions that compare lengths, numbers or people. The tagger reads a plainer one, and code compares."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import singular
from longwatch.engine._wording.clock import LENGTH, NUMBERS, seconds_in
from longwatch.engine._wording.names import named
from longwatch.engine._wording.query import Bounds, Measure, Query
from longwatch.engine._wording.subjects import PERSON

Reader = Callable[[str], Query]  # of a sentence, in its conversation

_MORE, _LESS = "(?:more|longer) than|over|above", "(?:less|fewer|shorter) than|under|below"
_RELATION = (
    rf"(?P<most>at most|not? (?:more|longer) than)|(?P<least>at least)|(?P<more>{_MORE})|(?P<less>{_LESS})"
)
_BOUND_LENGTH = re.compile(
    rf" (?:(?:for|of|lasting|in) )?(?:(?:{_RELATION}) (?P<length>{LENGTH})"
    rf"|(?P<long>{LENGTH}) or (?:more|longer))"
    r"(?! (?:ago|back|in|into|after|before|later|earlier)\b(?! a row))(?: in a row| straight| at a \w+)?"
)
_NUMBER = rf"\d{{1,3}}|{'|'.join(word for word in NUMBERS if word.isalpha() and NUMBERS[word] > 1)}"
_BOUND_NUMBER = re.compile(
    rf"(?P<verb>is|are|was|were|did|have|has) (?P<there>there (?:ever |been )*)?"
    rf"(?:(?:{_RELATION}|(?P<exactly>exactly|only|just)) )?(?P<number>{_NUMBER}) (?P<rest>[a-z].*?)\W*"
)
_TOGETHER = re.compile(r" (?:at (?:once|the same time|one time|any (?:point|time))|together)\b")
_SHORTEST = re.compile(
    r"\b(?:(?<!is the )shortest\b|briefest\b|(?:quick|fast)est(?= visit)|least(?= (?:amount of )?time))"
)
_AVERAGE = re.compile(r",? on average\b|\baverage |\b(?:typically|usually) (?=stay|spend|wait)")
_A_GAP = re.compile(r"\b(?:gap|pause|lull|break|wait|time|stretch)s? (?:in )?between (\w+s|people)\b")
_A_VISIT = re.compile(r"(?:how long|what|when)\b.*(?:est|average) (\w+ )?visits?\b(?! (?:of|by|from)\b)")
_LONGER = r"(?P<way>longer|longest|(?:more|most|less|least) time|shorter|shortest)"
_WHICH_STAY = re.compile(
    rf"(?:who|which)\b(?P<did>[^,:]*?) (?:for )?(?:the |a )?{_LONGER}[^,:]*[,:] (?P<a>.+) or (?P<b>.+?)\W*"
)
_STAYED_LONGER = re.compile(
    rf"(?:did|was|has) (?P<a>.+?) "
    r"(?P<did>(?:stay|spen[dt]|remain|t?here|been|around|in (?:view|the room))\b.*?)"
    rf" (?:for )?(?:a )?{_LONGER}.* than (?P<b>.+?)(?: (?:did|was|has))?\W*"
)
_OF_A_STAY = w.STAYING | w.BE | w.PREPOSITIONS | w.HERE | w.word_set("the one of them two person has")
_OF_COMING = w.COMING | w.PREPOSITIONS | w.HERE
_THE_SAME = re.compile(
    r"(?:(?:is|are|was|were) (?!.* (?:with|by|near|to) the same).*|(?:did|has) )the same (\w+)"
    r"(?=\W*$| (?:as|that|who|from|again|each|every|both|or)\b| (?:come|visit|appear|return|show|been)\w*)"
)
_THE_SAME_AS = re.compile(r"(?:is|was) th(?:e|at) (\w+)\b.* the same (?:one )?(?:as|who|that) ")
TWO_COUNTS = re.compile(r"how many (?P<a>\w+) and how many (?P<b>\w+)(?P<rest>.*)")
_MORE_OF = re.compile(
    r"(?P<verb>are|were|did)(?: there)? (?:more|fewer|less) (?P<a>\w+) (?:than|or) (?:more )?(?P<b>\w+)"
    r"(?P<rest>.*)"
)


def compared(text: str, read: Reader) -> Query | None:
    """None if it compares nothing, or its plainer question is none that the journal answers."""
    for reading in (_with_a_length, _two_stays, _with_an_extreme, _with_a_number, _two_numbers, _the_same):
        if query := reading(text, read):
            return query
    return None


def _with_a_length(text: str, read: Reader) -> Query | None:
    if not (found := _BOUND_LENGTH.search(text)):
        return None
    rest = text[: found.start()] + text[found.end() :]
    if _A_GAP.search(rest) or _A_VISIT.match(rest):
        return None
    query, is_yes_no = read(rest), text.split()[0] in w.AUXILIARIES
    if query.kind not in ("now", "ever", "when", "duration", "count", "describe") or len(query.subjects) != 1:
        return None
    subject, is_away = query.subjects[0], query.is_leaving and found[0].startswith(" for")
    if query.kind == "now" or re.match(r"ha(s|ve) (?!any|some|.*\bever\b).* been\b", text):
        subject = replace(subject, ordinal=-1, near=None)
    bounds = _bounds(found, seconds_in(found["length"] or found["long"]))
    return replace(
        query,
        kind="ever" if is_yes_no else query.kind,
        subjects=(subject,),
        asks_if_empty=query.asks_if_empty or is_away,
        measure=Measure(bounds=bounds),
    )


def _with_an_extreme(text: str, read: Reader) -> Query | None:
    is_shortest, is_average = bool(_SHORTEST.search(text)), bool(_AVERAGE.search(text))
    if not (is_shortest or is_average or "longest" in text):
        return None
    gap = _A_GAP.search(text) if text.startswith(("what", "how long", "when")) else None
    if found := gap or _A_VISIT.match(text):
        visitor = named((found[1] or "people").split())
        subjects = (visitor if visitor and visitor.noun else PERSON,)
        query = Query("duration", subjects, read(text).when, text, asks_if_empty=bool(gap))
    else:
        query = read(_AVERAGE.sub("", _SHORTEST.sub("longest", text)).replace("longest time", "most time"))
    if query.kind not in ("when", "duration", "describe") or len(query.subjects) != 1:
        return None
    if not (is_shortest or is_average or query.measure or found):
        return None  # "Who has the longest hair?"
    subject = replace(query.subjects[0], ordinal=None, near=None)
    pick = Measure("average" if is_average else "shortest" if is_shortest else "longest")
    return replace(query, subjects=(subject,), measure=pick)


def _two_stays(text: str, read: Reader) -> Query | None:
    if not (found := _WHICH_STAY.fullmatch(text) or _STAYED_LONGER.fullmatch(text)):
        return None
    did = found["did"].split()
    is_of_time = "time" in found["way"] or not (w.BE | {"the", "one"}).issuperset(did)
    if not (is_of_time and _OF_A_STAY.issuperset(did[:2])):  # "Who is shorter?", "Who talked longer?"
        return None
    names = [re.sub(rf"^the ({'|'.join(w.ORDINALS)})$", r"the \1 one", found[each]) for each in "ab"]
    first, second = (read(f"how long did {name} stay") for name in names)
    if not first.kind == second.kind == "duration":
        return None
    is_shorter = found["way"].startswith(("less", "least", "short"))
    return replace(
        first,
        kind="longer",
        subjects=(*first.subjects, *second.subjects),
        when=read(text).when,
        is_yes_no=found.re is _STAYED_LONGER,
        measure=Measure("shortest" if is_shorter else "longest"),
    )


def _with_a_number(text: str, read: Reader) -> Query | None:
    """A check can only tell that there are at least two, three, four or five."""
    if not (found := _BOUND_NUMBER.fullmatch(text)):
        return None
    number, rest = int(NUMBERS.get(found["number"]) or found["number"]), found["rest"]
    bounds = Bounds(number, number) if found["exactly"] else _bounds(found, number)
    is_of_a_period = found["verb"] in ("did", "have", "has") and not _TOGETHER.search(rest)
    has_come = is_of_a_period and _OF_COMING.issuperset(rest.split()[1:])
    is_in_all = re.search("total|in all|altog", rest)
    if bounds == Bounds(number) and found["number"] in w.AMOUNTS and not (has_come or is_in_all):
        return None
    query = read(_how_many(found["verb"], rest, bool(found["there"])))
    if not (query.is_count and query.subjects) or query.subjects[0].bare in w.TIMES:
        return None
    is_at_once = query.kind == "count" and not is_of_a_period and not is_in_all
    return replace(query, kind="most" if is_at_once else query.kind, amount=bounds)


def _two_numbers(text: str, read: Reader) -> Query | None:
    if found := TWO_COUNTS.fullmatch(text):
        more, fewer = (read(f"how many {found[each]}{found['rest']}") for each in "ab")
    elif found := _MORE_OF.fullmatch(text):
        more, fewer = (read(_how_many(found["verb"], found[each] + found["rest"], True)) for each in "ab")
    else:
        return None
    is_of_two_kinds = all(singular(found[each]) != found[each] for each in "ab")
    if not (is_of_two_kinds and all(each.is_count and each.subjects for each in (more, fewer))):
        return None
    more, fewer = (fewer, more) if re.search(r"\b(fewer|less)\b", text) else (more, fewer)
    return replace(
        more,
        kind="more",
        subjects=(*more.subjects, *fewer.subjects),
        is_of_one_frame=more.kind != "count",
        is_yes_no=" than " in text,
    )


def _the_same(text: str, _: Reader) -> Query | None:
    found = _THE_SAME.match(text) or _THE_SAME_AS.match(text)
    if not (found and (subject := named([found[1]])) and w.is_someone(subject.noun)):
        return None
    return Query("recognise", (subject,), text=text, is_about_people=True)


def _how_many(verb: str, rest: str, has_there: bool) -> str:
    noun, _, more = _TOGETHER.sub("", rest).rstrip("?").partition(" ")
    verb = {"is": "are", "was": "were", "has": "have"}.get(verb, verb)
    if verb in ("are", "were"):
        return f"how many {noun} {verb} {'there ' * (has_there and not more)}{more}".strip()
    return f"how many {noun} {'have ' + more if verb == 'have' else re.sub('^come', 'came', more)}"


def _bounds(found: re.Match[str], value: float) -> Bounds:
    if found["most"] or found["less"]:
        return Bounds(most=value if found["most"] else math.nextafter(value, -math.inf))
    return Bounds(math.nextafter(value, math.inf) if found["more"] else value)
