"""A video or picture file as timed pictures, read in constant memory."""

import math
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from longwatch.engine._base import Frame
from longwatch.replay._media.base import Pictures, VideoError
from longwatch.replay._media.filters import upright_rgb
from longwatch.replay._media.movie import Movie
from longwatch.replay._media.stills import Still, picture_format
from longwatch.replay._media.ticks import Ticks, sample

_NEXT_JPEG = re.compile(rb"\xff\xd9[\0\r\n]*\xff\xd8\xff")  # an end, any padding, and a start
_MOTION_JPEG_BYTES = 8 * 1024 * 1024
_MOTION_JPEG_PICTURES = 4  # a photo may be followed by a preview, a depth map and a gain map


def read_frames(
    video: str | Path, fps: float | None = None, *, start: float = 0.0, end: float = math.inf
) -> Generator[Frame, None, None]:
    """The picture on screen every 1 / `fps` seconds from `start`, up to and including `end`.

    A picture that stays is given again each second, as the same array. With no `fps`, each is given once.
    A bad file raises `VideoError` at the first frame; `video_duration` raises it sooner.
    """
    with _naming(video), open_media(video) as media, closing(media.pictures(Ticks(start, fps))) as pictures:
        previous = None
        for picture, time in sample(pictures, fps, start, end):
            if picture is not previous:
                previous, rgb = picture, upright_rgb(picture)
            yield Frame(rgb, time)


def decode_pictures(video: str | Path, start: float = 0.0, fps: float | None = None) -> Pictures:
    """Every picture, unconverted, from one at or before `start`.

    With `fps`, pictures that `sample` would pass over may be left out, and the others stay for longer.
    """
    with _naming(video), open_media(video) as media:
        yield from media.pictures(Ticks(start, fps))


def video_duration(video: str | Path) -> float:
    """The length in seconds, from the header if it has one. Raises `VideoError` for a bad file."""
    with _naming(video), open_media(video) as media:
        stated = check_media(media)
    return stated or measured_duration(video)


def measured_duration(video: str | Path) -> float:
    """The length in seconds, whatever the header says. It reads the whole file, but decodes no video."""
    with _naming(video), open_media(video) as media:
        return media.measure()


def check_media(media: Movie | Still) -> float | None:
    """Tries the first picture, and gives the length that the header states."""
    with closing(media.pictures(Ticks(), is_quiet=True)) as pictures:
        upright_rgb(next(pictures)[0])
    return media.stated_seconds


@contextmanager
def open_media(video: str | Path, formats: str | None = None) -> Iterator[Movie | Still]:
    """`formats` limits FFmpeg to those containers. Errors give the cause, and not the file's name."""
    path = Path(video)
    if path.is_dir():
        raise VideoError("it is a folder, not a video")
    with ExitStack() as opened:
        try:
            file = opened.enter_context(path.open("rb"))
            head = file.read(16)
            name = picture_format(head)
            if name == "JPEG" and _is_motion_jpeg(file):
                name = None
            file.seek(0)
        except FileNotFoundError:
            raise VideoError("it does not exist") from None
        except OSError as error:
            raise VideoError((error.strerror or str(error)).lower()) from None
        if not head:
            raise VideoError("it is empty")
        yield Still(file, name) if name else opened.enter_context(closing(Movie(path, formats)))


def _is_motion_jpeg(file: BinaryIO) -> bool:
    return len(_NEXT_JPEG.findall(file.read(_MOTION_JPEG_BYTES))) >= _MOTION_JPEG_PICTURES


@contextmanager
def _naming(video: str | Path) -> Iterator[None]:
    try:
        yield
    except VideoError as error:
        raise error.about(video) from None
