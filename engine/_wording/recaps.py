"""Requests to tell what happened, or what one person or thing did."""

import itertools
import re

import longwatch.engine._wording.words as w
from longwatch.engine._wording.clause import read_clause
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.sentence import words_of
from longwatch.engine._wording.visit_rules import about_visits

_RECAP = re.compile(
    r"""\b(summar\w+ | recap\w* | overview | run-?down | round-?up | low-?down | highlights? | timeline
    | play.by.play | digest | gist | tl;?\ ?dr | sum\ (\w+\ )?up
    | short\ version | catch\ (me|us)\ up | fill\ (me|us)\ in
    | (update|brief)\ me | an\ update | bring\ (me|us)\ up\ to\ (date|speed)
    | what\ (all\ )?(has\ |had\ )?(happened|happens|occurred|(went|goes|gone)\ (on|down))
    | what\ (has\ )?(took|takes|taken)\ place
    | what\ is\ new | what\ (was|ha[sd]\ been)\ (going\ on|happening)
    | (run|walk|take|talk)\ ((me|us)\ )?through | ^outline | the\ story\ of | the\ main\ things
    | what\ is\ (the|this)\ (\w+\ )?(video|clip|footage|recording)\ (about|of)
    | an\ account\ of | comings\ and\ goings
    | what\ (did|have)\ (i|we)\ miss(ed)? | (did|have)\ (i|we)\ miss(ed)?\ (anything|much)
    | (did|have)\ you\ (see|seen|notice|noticed)\ anything(?=\W*$)
    | what\ (came|went|passed)(\ (by|past|in))?(?=\W*$)
    | what\ (did|have|could)\ you\ (see|seen|notice|noticed) | what\ you\ (saw|have\ seen)
    | ((any|some|every)thing|stuff|much)(\ \w+)?\ (happen(ed)?|go\ on|going\ on|to\ (report|worry))
    | anything\ (worth\ \w+|new|interesting|unusual|notable|odd|weird|strange|suspicious|important)
    | anything\ (that\ )?(i|we)\ (should|need\ to)\ (know|see|worry)
    | (all|everything|was\ it|it\ been)\ (been\ )?quiet | (all|everything)\ (ok(ay)?|fine|alright)
    | what\ ((kind|sort)\ of\ )?activity
    | what\ (did|does)\ (the|this)\ (\w+\ )?(video|clip|footage|recording)\ show
    | any\ (activity|movement|motion|news|updates?)
    | events | ^(an?\ |the\ )?(\w+\ )?(log|report) | describe\ (the|this)\ (video|clip|footage|recording)
    | how\ (did|was|has)\ (the|my)\ (day|night|morning|shift)(\ go|\ been)?
    | how\ (did|has|is)\ (the|my)(\ \w+){1,2}\ (go|been)(?=\W*$))\b""",
    re.VERBOSE,
)
# Beside those words a recap may name a place or a time of day, and no other thing.
_SETTING = re.compile(
    r"^(i|we)\b[^,]*,|\b(in|at|on|around|from|outside|during) (the|my|our|this) \w+( \w+)?"
    r"|\bof the (\w+ )?(cam|camera|feed)\b|\bthat (has )?happened"
    r"|\b(the|this|my) (whole )?(video|clip|footage|recording|day|night|morning|afternoon|evening)\b"
)
# These ask for a recap of whatever they go on to name: "Summarise the class".
_PLAIN_RECAP = re.compile(
    r"\b(summar\w+|recap\w*|sum (it )?up|timeline|(run|walk|take|talk) (me|us) through|fill (me|us) in"
    r"|play.by.play|run-?down|overview|highlights|gist|update me|report (of|on)|an account of"
    r"|what (has )?(happen(ed|s)|(went|goes|gone) on|took place)(?! to| with))\b"
)
_NARROWING = w.BEYOND_A_PICTURE | w.word_set("he him she her they before after when next who which now")
_WHAT_DID_IT_DO = re.compile(
    r"(?:(?!which|who|why|how|when|where)[\w ]+ )?(?:what|everything) (?:did |has |have )?(?!you)([\w' -]+?) "
    r"(?:has |have )?(?:do|did|does|done|been doing|(?:get|gets|got|been|been getting) up to)"
    r"(?: so far| always| throughout|(?: in)? t?here)*\W*"
)


def is_recap(text: str) -> bool:
    rest = words_of(_SETTING.sub("", re.sub(r"(\bthe )?\0", "", _RECAP.sub("\0", text))))
    names_a_thing = any(
        word in w.DEFINITE and after not in ("main", "key") for word, after in itertools.pairwise(rest)
    )
    is_plain = len(rest) <= 12 and bool(_PLAIN_RECAP.search(text))
    is_short = len(rest) <= 6 and not names_a_thing and bool(_RECAP.search(text))
    return (is_plain or is_short) and not _NARROWING.intersection(rest)


def doings(query: Query) -> Query | None:
    spent = _WHAT_DID_IT_DO.fullmatch(query.text)
    if (
        spent is None
        or w.BE.intersection(spent[1].split())
        or query.when.is_point
        or (w.BEYOND_A_PICTURE - {"throughout"}).intersection(query.words)
    ):
        return None
    claimed = about_visits(query, "doings", read_clause(words_of(spent[1])))
    return claimed if claimed.kind == "doings" else None
