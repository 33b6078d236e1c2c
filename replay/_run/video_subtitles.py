"""A video's subtitles, from a file beside it or a track inside it. FFmpeg parses both."""

import html
import io
import logging
import re
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from longwatch.engine._base import InputError
from longwatch.replay._datasets import read_text

logger = logging.getLogger(__name__)

FORMATS = {".srt": "srt", ".vtt": "webvtt", ".ass": "ass", ".ssa": "ass"}
PICTURE_CODECS = {"dvdsub", "dvbsub", "pgssub", "xsub"}
MAX_CUES, MAX_CHARACTERS = 200_000, 2000
_LANGUAGE = r"(?:\.(?P<language>[a-z]{2,3}(?:[-_]\w+)?|english|transcript))?"

Subtitle = tuple[str, float, float]  # text, start, end


def subtitles_of(video: Path) -> list[Subtitle]:
    """Nobody asked for these, so ones that can't be read cost a warning."""
    if path := _beside(video):
        try:
            subtitles = read_subtitles(path)
        except InputError as error:
            logger.warning("%s. These subtitles are left out", error)
        else:
            logger.info("%d subtitles from %s", len(subtitles), path)
            return subtitles
    try:
        with video.open("rb") as file, av.open(file, "r", metadata_errors="replace") as container:
            return _inside(container, video)
    except av.FFmpegError:  # a picture, or a playlist: whatever is wrong with a video has been said already
        return []


def read_subtitles(path: Path) -> list[Subtitle]:
    if (name := FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"{path} is not a subtitle file: its name must end in {', '.join(FORMATS)}")
    content = io.BytesIO(read_text(path).lstrip().encode())
    try:
        with av.open(content, "r", name) as container:
            subtitles = _cues(container, container.streams.subtitles[0], 0, path)
    except av.FFmpegError:
        subtitles = []
    if not subtitles:
        raise InputError(f"{path} holds no subtitles that can be read as {path.suffix}")
    return subtitles


def _beside(video: Path) -> Path | None:
    """talk.srt, or else talk.en.srt, or else another language's."""
    names = "|".join(map(re.escape, (video.stem, video.name)))
    pattern = re.compile(rf"(?:{names}){_LANGUAGE}(?:{'|'.join(map(re.escape, FORMATS))})", re.IGNORECASE)
    try:
        found = {path: match for path in video.parent.iterdir() if (match := pattern.fullmatch(path.name))}
    except OSError:  # a folder that may be entered, but not listed
        return None
    languages = {path: (match["language"] or "").lower() for path, match in found.items()}
    return min(
        found, key=lambda path: (bool(languages[path]), languages[path][:2] != "en", path), default=None
    )


def _inside(container: InputContainer, video: Path) -> list[Subtitle]:
    def preference(track: Any) -> tuple[bool, ...]:
        is_english = (track.language or "").startswith("en")
        return (
            not track.disposition & Disposition.forced,
            is_english,
            bool(track.disposition & Disposition.default),
        )

    tracks = container.streams.subtitles
    texts = [each for each in tracks if each.codec_context and each.codec_context.name not in PICTURE_CODECS]
    if not texts:
        if tracks:
            logger.warning("%s: its subtitles are pictures, which are not read. Give --subtitles", video)
        return []
    subtitles = _cues(
        container, max(texts, key=preference), (container.start_time or 0) / av.time_base, video
    )
    logger.info("%d subtitles from inside %s", len(subtitles), video)
    return subtitles


def _cues(container: InputContainer, track: Any, origin: float, path: Path) -> list[Subtitle]:
    subtitles: list[Subtitle] = []
    before: list[str] = []
    for packet in container.demux(track):
        if packet.pts is None or packet.time_base is None:
            continue
        if len(subtitles) == MAX_CUES:
            raise InputError(f"{path} has more than {MAX_CUES} subtitles")
        start = max(0, float(packet.pts * packet.time_base) - origin)
        end = start + max(0, float((packet.duration or 0) * packet.time_base))
        lines = _lines(packet, path)
        # Rolling captions, such as YouTube's, repeat the line before.
        is_rolling = lines[:1] == before[-1:] and subtitles and start - subtitles[-1][2] < 0.1
        if text := " ".join(lines[bool(is_rolling) :]):
            subtitles.append((text[:MAX_CHARACTERS], start, end))
        before = lines or before
    return subtitles


def _lines(packet: Any, path: Path) -> list[str]:
    try:
        text = "\n".join(each.dialogue.decode(errors="replace") for each in packet.decode())
    except av.FFmpegError as error:
        logger.warning("%s: skipped a damaged subtitle (%s)", path, error.strerror)
        return []
    return [line for each in html.unescape(text).splitlines() if (line := " ".join(each.split()))]
