"""Finds the times in an answer. The server does, since a time of day is written in its time zone."""

import contextlib
import datetime
import re

from longwatch.server._streams import TimeLink

_OF_DAY = r"\d{1,2}:\d\d:\d\d [ap]m"
TIME = re.compile(
    rf"(?<![\d:])(?:(?P<of_day>{_OF_DAY})(?: on (?P<day>\d{{1,2}}) (?P<month>[A-Z][a-z]{{2}}))?"
    rf"|(?P<own>\d{{1,3}}:[0-5]\d(?::[0-5]\d)?)(?!\d|:\d| ?[AaPp]\.?[Mm]\b)(?: \({_OF_DAY}\))?)"
)
MID_SECOND = 0.5  # times are rounded down, and a live frame arrives anywhere within its second


def time_links(text: str, seen_until: float, started_at: float | None) -> list[TimeLink]:
    """`started_at` is None for a file. A time at which nothing can have been seen is left alone."""
    links = []
    for match in TIME.finditer(text):
        with contextlib.suppress(ValueError):  # no such time or date
            time = _seconds(match, started_at)
            if -1 < time <= seen_until:
                time = min(time + MID_SECOND * (started_at is not None), seen_until)
                links.append(TimeLink(start=match.start(), end=match.end(), time=max(0, time)))
    return links


def _seconds(match: re.Match[str], started_at: float | None) -> float:
    if match["own"]:
        return float(sum(int(part) * 60**place for place, part in enumerate(match["own"].split(":")[::-1])))
    if started_at is None:
        raise ValueError
    day = today = datetime.date.today()
    if match["day"]:
        month = datetime.datetime.strptime(match["month"], "%b").month
        is_last_year = (month, int(match["day"])) > (today.month, today.day)
        day = datetime.date(today.year - is_last_year, month, int(match["day"]))
    of_day = datetime.datetime.strptime(match["of_day"], "%I:%M:%S %p").time()
    return datetime.datetime.combine(day, of_day).timestamp() - started_at
