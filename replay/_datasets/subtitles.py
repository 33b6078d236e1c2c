"""Subtitle files: SubRip for Video-MME, and LongVideoBench's two shapes of JSON."""

import html
import re
from collections.abc import Iterable
from pathlib import Path

from longwatch.engine import InputError
from longwatch.replay._datasets.model import Cue
from longwatch.replay._datasets.reading import Reading
from longwatch.replay._datasets.records import Record, as_records, brief, read_json, read_text

_CLOCK = r"(\d{1,3}):(\d{1,2}):(\d{1,2}(?:[.,]\d+)?)"
_SRT_TIMES = re.compile(rf"\s*{_CLOCK}\s*-->\s*{_CLOCK}")
_SRT_TAG = re.compile(r"</?(?:font|[biu])\b[^<>]*>", re.IGNORECASE)


def subtitle_folder(reading: Reading, annotations: Path, name: str) -> Path | None:
    """The publisher's archive unpacks beside the videos or the annotations. None if subtitles are off."""
    if not reading.subtitles or reading.videos is None:
        return None
    videos, beside = reading.videos.absolute(), annotations.absolute().parent
    for parent in (videos, videos.parent, beside, beside.parent):
        if (parent / name).is_dir():
            return parent / name
    raise InputError(f"--subtitles needs a folder named '{name}' in or beside {reading.videos}")


def _seconds(hours: str, minutes: str, seconds: str) -> float:
    return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))


def _in_order(cues: Iterable[Cue]) -> tuple[Cue, ...]:
    return tuple(sorted((cue for cue in cues if cue.text), key=lambda cue: cue.middle))


def read_srt(path: Path) -> tuple[Cue, ...]:
    text = read_text(path)
    lines = text.split("\n")
    starts = [number for number, line in enumerate(lines) if "-->" in line and line.strip()[:1].isdigit()]
    if text.strip() and not starts:
        raise InputError(f"{path} is not a SubRip file: it has no line of times")
    cues = []
    for start, following in zip(starts, [*starts[1:], len(lines)], strict=False):
        if not (times := _SRT_TIMES.match(lines[start])):
            raise InputError(f"{path}, line {start + 1}: expected two times, not {brief(lines[start])}")
        body = [line.strip() for line in lines[start + 1 : following] if line.strip()]
        if following < len(lines) and body and body[-1].isdigit():  # the next cue's number
            body.pop()
        words = html.unescape(_SRT_TAG.sub("", " ".join(body))).split()
        cues.append(Cue(_seconds(*times.groups()[:3]), _seconds(*times.groups()[3:]), " ".join(words)))
    return _in_order(cues)


def read_json_cues(path: Path, offset: float, duration: float) -> tuple[Cue, ...]:
    cues = []
    for record in as_records(path, read_json(path)):
        start, end, text = _timed_text(record, duration)
        margin = max(0.0, 1 - (end - start)) / 2  # the publisher widens a cue to one second
        cues.append(Cue(start - margin - offset, end + margin - offset, text))
    return _in_order(cues)


def _timed_text(record: Record, duration: float) -> tuple[float, float, str]:
    if "timestamp" not in record.fields:
        return _clock(record, "start"), _clock(record, "end"), record.text("line", "")
    match record.value("timestamp"):
        case [int() | float() as start, end]:
            return start, end if isinstance(end, float) else duration, record.text("text", "")
    raise record.expected("timestamp", "a start and an end in seconds")


def _clock(record: Record, name: str) -> float:
    if not (match := re.fullmatch(_CLOCK, record.text(name))):
        raise record.expected(name, "a time such as 0:01:05.5")
    return _seconds(*match.groups())
