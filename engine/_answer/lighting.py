"""What an answer takes from the pictures' light: spells of darkness, and what it couldn't tell in them."""

import re

from longwatch.engine._base import Steps
from longwatch.engine._journal import OUTAGE, SURE_ODDS, Keyframe, Looker, Visit, deciding_light_test
from longwatch.engine._wording import HUES, Query, Subject

NO_COLOURS = "The picture is black and white, so I can't be sure of colours."
_OF_A_CHANGE = ("when", "count", "neighbour", "compare", "interval")


def spells_of_light(looker: Looker, query: Query, subject: Subject) -> Steps[list[Visit] | None]:
    """Those that are meant, or of the camera's being off. None for any other subject."""
    journal, (since, until) = looker.journal, query.when
    if subject.thing == OUTAGE:
        gaps = (
            gap for gap in journal.gaps(since, min(until, journal.keyframes[-1].end)) if gap.cause == "off"
        )
        spells = [Visit(gap.start, gap.end, journal.nearest(gap.end), SURE_ODDS) for gap in gaps]
    elif holds := (yield from deciding_light_test(looker, subject.thing)):
        runs = (run for run in journal.spells(holds) if run[-1].end >= since and run[0].start <= until)
        spells = [Visit(run[0].start, run[-1].end, run[len(run) // 2], SURE_ODDS) for run in runs]
    else:
        return None
    if query.kind in _OF_A_CHANGE and not (query.is_leaving or re.match(r"when (?:was|were)\b", query.text)):
        spells = [each for each in spells if each.start > journal.keyframes[0].start] or spells
    return subject.among(spells)


def too_dark(when: str) -> str:
    verb = "is" if when == "now" else "was"
    return f"I can't see anything {when}: the picture {verb} black. It may be dark, or the lens covered."


def hides_its_colour(keyframes: list[Keyframe], subject: Subject) -> bool:
    return bool(HUES.intersection(subject.thing.split())) and any(each.light.is_grey for each in keyframes)
