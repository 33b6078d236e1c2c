"""A user's watches on real footage, each with the seconds in which its condition holds."""

from dataclasses import dataclass
from pathlib import Path

from longwatch.engine import InputError, Watch
from longwatch.engine._base import MAX_WATCHES, checked_watch
from longwatch.replay._bench.recall.question_file import check_fields, items_of, video_of
from longwatch.replay._datasets import Record, read_records

FIELDS = ("video", "condition", "zone", "visits", "unclear")


@dataclass(frozen=True)
class LabelledWatch:
    watch: Watch
    visits: tuple[tuple[float, float], ...]  # the first and last second of each
    unclear: frozenset[float]  # seconds


def read_watches(path: Path, videos: Path) -> dict[str, list[LabelledWatch]]:
    by_video: dict[str, list[LabelledWatch]] = {}
    for record in read_records(path):
        check_fields(record, FIELDS)
        own = by_video.setdefault(video_of(record, videos), [])
        if len(own) == MAX_WATCHES:
            raise record.fault("video", f"has {MAX_WATCHES} watches already")
        own.append(_labelled(record))
    if not by_video:
        raise InputError(f"{path} has no watches")
    return by_video


def _labelled(record: Record) -> LabelledWatch:
    condition, zone = record.text("condition"), record.fields.get("zone")
    try:
        watch = checked_watch(condition, zone=zone)
    except InputError as error:
        raise InputError(f"{record.path}, {record.place}: {error}") from None
    visits, unclear = (items_of(record, name) if record.fields.get(name) else [] for name in FIELDS[3:])
    return LabelledWatch(
        watch, tuple(map(_visit, visits)), frozenset(each.number("unclear") for each in unclear)
    )


def _visit(record: Record) -> tuple[float, float]:
    ends = [each.number("visits") for each in items_of(record, "visits")]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise record.expected("visits", "pairs of a first and a last second")
    return ends[0], ends[1]
