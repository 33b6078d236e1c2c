"""A video file as upright RGB frames in time order, read in constant memory."""

import heapq
import itertools
import logging
import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from longwatch.engine._base import Frame, InputError, Pixels

logger = logging.getLogger(__name__)

TIME_TOLERANCE = 1e-6  # seconds; absorbs rounding when two clocks are compared
_REORDER_FRAMES = 8
_FALLBACK_RATE = 25
_DURATION_SLACK_SECONDS = 2
_TEXT_FORMATS = {"adf", "bin", "idf", "tty", "xbin"}  # FFmpeg would draw a text file as pictures

Picture = TypeVar("Picture")


class VideoError(InputError):
    """A video is missing or can't be decoded."""


class Shown(NamedTuple):
    """When a picture is on screen, in seconds from the start of the video."""

    start: float
    end: float


def read_frames(
    video: str | Path, fps: float | None = None, *, end: float = math.inf
) -> Generator[Frame, None, None]:
    """The picture on screen every 1 / `fps` seconds, up to and including `end`.

    A picture is given once, however long it stays. With no `fps`, every picture is given.
    A bad file raises `VideoError` at the first frame; `video_duration` finds most of them sooner.
    """
    with closing(decode_pictures(video)) as pictures:
        for picture, time in sample(pictures, fps, 0.0, end):
            yield Frame(upright_rgb(picture), time)


def video_duration(video: str | Path) -> float | None:
    """The length in seconds that the file's header states, if it does. Raises `VideoError` for a bad file."""
    container, stream = _open(Path(video))
    with container:
        return _stream_seconds(stream) or (container.duration / av.time_base if container.duration else None)


def sample(
    pictures: Iterable[tuple[Picture, Shown]], fps: float | None, start: float, end: float
) -> Iterator[tuple[Picture, float]]:
    """Each picture that is on screen at a tick, with the time of its first tick."""
    for picture, shown in pictures:
        time = max(shown.start, start)
        if fps is not None:
            time = start + math.ceil((time - start - TIME_TOLERANCE) * fps) / fps
        if time > end + TIME_TOLERANCE:
            return
        if time < shown.end - TIME_TOLERANCE:
            yield picture, time


def decode_pictures(
    video: str | Path, start: float = 0.0
) -> Generator[tuple[av.VideoFrame, Shown], None, None]:
    """Every picture, unconverted, from one at or before `start`."""
    path = Path(video)
    # Files without an index can't seek, or land too late; those are read from the beginning.
    for seek_to in (start, 0.0) if start > 0 else (0.0,):
        container, stream = _open(path)
        with container:
            if seek_to and not _seek(container, stream, seek_to):
                continue
            pictures = _timed(_decode(container, stream, path), stream, from_beginning=not seek_to)
            first = next(pictures, None)
            if first is not None and first[1].start <= seek_to + TIME_TOLERANCE:
                for picture, shown in itertools.chain([first], pictures):
                    yield picture, shown
                if (stated := _stream_seconds(stream)) > shown.end + _DURATION_SLACK_SECONDS:
                    logger.warning(
                        "%s: ends at %.0f s, though its header says %.0f s", path, shown.end, stated
                    )
                return
    raise VideoError(f"{path} has no frame that can be decoded")


def upright_rgb(picture: av.VideoFrame) -> Pixels:
    rgb = picture.to_ndarray(format="rgb24")
    if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
        # Stored (x, y) is shown at (a x + c y, b x + d y). `picture.rotation` would take a mirror for a turn.
        a, b, _, c, d = memoryview(matrix).cast("i")[:5]
        if abs(b) > abs(a):
            rgb, a, d = rgb.swapaxes(0, 1), c, b
        rgb = rgb[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(rgb, dtype=np.uint8)


def _open(path: Path) -> tuple[InputContainer, VideoStream]:
    try:
        if path.is_dir():
            raise VideoError(f"{path} is a folder, not a video")
        if path.is_file() and path.stat().st_size == 0:
            raise VideoError(f"{path} is empty")
        # An absolute path, so that FFmpeg never reads a name with a colon in it as a URL.
        container = av.open(str(path.absolute()), metadata_errors="replace")
    except FileNotFoundError:
        raise VideoError(f"{path} does not exist") from None
    except PermissionError:
        raise VideoError(f"{path} can't be read: permission denied") from None
    except (av.FFmpegError, OSError) as error:
        raise VideoError(f"{path} is not a video that can be read: {error.strerror}") from None
    streams = [
        stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic
    ]
    if not streams or container.format.name in _TEXT_FORMATS:
        container.close()
        raise VideoError(f"{path} is not a video: it has no video stream")
    return container, streams[0]


def _stream_seconds(stream: VideoStream) -> float:
    return float((stream.duration or 0) * (stream.time_base or 0))


def _seek(container: InputContainer, stream: VideoStream, seconds: float) -> bool:
    if stream.start_time is None or not stream.time_base:
        return False
    try:
        container.seek(stream.start_time + int(seconds / stream.time_base), stream=stream)
    except (av.FFmpegError, OverflowError):
        return False
    return True


def _decode(container: InputContainer, stream: VideoStream, path: Path) -> Iterator[av.VideoFrame]:
    num_damaged = 0
    try:
        for packet in container.demux(stream):
            try:
                yield from stream.decode(packet)
            except av.FFmpegError as error:
                num_damaged += 1
                if num_damaged == 1:
                    logger.warning("%s: skipped a damaged packet (%s)", path, error.strerror)
    except av.FFmpegError as error:
        logger.warning("%s: the rest of the file can't be read (%s)", path, error.strerror)
    if num_damaged > 1:
        logger.warning("%s: skipped %d damaged packets in all", path, num_damaged)


def _sorted_stamps(pictures: Iterable[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, float | None]]:
    """A decoder gives pictures in the right order, but some files attach the stamps in decoding order."""
    waiting: deque[av.VideoFrame] = deque()
    stamps: list[float] = []
    for picture in itertools.chain(pictures, [None]):
        stamp = None if picture is None or picture.pts is None else picture.time
        # The end, a picture with no stamp and a clock that restarts each end the run that is being sorted.
        is_new_run = stamp is None or (len(stamps) == _REORDER_FRAMES and stamp < stamps[0])
        while len(waiting) > (0 if is_new_run else _REORDER_FRAMES - 1):
            yield waiting.popleft(), heapq.heappop(stamps)
        if picture is not None and stamp is not None:
            waiting.append(picture)
            heapq.heappush(stamps, stamp)
        elif picture is not None:
            yield picture, None


def _timed(
    pictures: Iterable[av.VideoFrame], stream: VideoStream, *, from_beginning: bool
) -> Iterator[tuple[av.VideoFrame, Shown]]:
    """Times that start at zero and always rise. The header's rate is used only where stamps fail."""
    step = 1 / float(stream.guessed_rate or _FALLBACK_RATE)
    origin = float((stream.start_time or 0) * (stream.time_base or 0))
    held: av.VideoFrame | None = None
    held_since = 0.0
    for picture, stamp in _sorted_stamps(pictures):
        if held is None:
            # After a seek, a picture with no stamp can't be placed.
            held_since = 0.0 if from_beginning else math.inf if stamp is None else stamp - origin
            origin = origin if stamp is None else stamp - held_since
        else:
            if stamp is not None and stamp - origin == held_since:
                held = picture
                continue
            if stamp is not None and stamp - origin < held_since:
                origin = stamp - held_since - step
            time = held_since + step if stamp is None else stamp - origin
            yield held, Shown(held_since, time)
            step, held_since = time - held_since, time
        held = picture
    if held is not None:
        yield held, Shown(held_since, held_since + step)
