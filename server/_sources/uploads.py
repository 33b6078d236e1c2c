"""An uploaded file as a source. It is read whole, at the model's pace, and is not kept."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from longwatch.engine import InputError
from longwatch.replay._media import Ticks, VideoError, check_media, measured_duration, open_media, sample
from longwatch.server._base import RefusalError, limits
from longwatch.server._sources.inbox import Inbox
from longwatch.server._sources.pictures import Picture
from longwatch.server._sources.reader import cause_of

# Formats that hold their own video. A playlist would have FFmpeg open the paths and URLs in it.
FORMATS = (
    "asf,av1,avi,dhav,dv,flv,gif,h264,hevc,ivf,jpeg_pipe,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,"
    "mxf,nut,obu,ogg,rm,wtv,yuv4mpegpipe"
)
FRAMES_FOR_A_RATE = 4  # the first are no guide

logger = logging.getLogger(__name__)


def check_upload(path: Path) -> float:
    """Its length in seconds."""
    try:
        with open_media(path, FORMATS) as media:
            _check_size(media.pixel_count)
            stated = check_media(media)
        return stated or measured_duration(path)
    except VideoError as error:
        raise error.about("The file") from None


def _check_size(pixel_count: int) -> None:
    if pixel_count > limits.MAX_PIXELS:
        raise RefusalError(413, "too_large", f"The video is over the limit of {limits.MAX_PIXELS:,} pixels.")


class UploadReader:
    """Gives the inbox each sampled frame, with the file's own time, once the one before is in memory."""

    kind = "upload"
    _inbox: Inbox  # once it feeds one

    def __init__(self, path: Path, seconds: float | None, fps: float, on_whole: Callable[[], None]) -> None:
        self.seconds_left: float | None = None
        self._path = path
        self._seconds = seconds
        self._fps = fps
        self._on_whole = on_whole

    def feed(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        self._inbox.detach(self)  # the task ends after the frame that is under way

    async def _run(self) -> None:
        decoder, frames = ThreadPoolExecutor(1, "upload"), self._frames()
        try:
            await self._carry(lambda: asyncio.wrap_future(decoder.submit(next, frames, None)))
        except Exception as error:
            if self._inbox.source is self:
                logger.warning("an uploaded file was not read to its end (%s)", cause := cause_of(error))
                self._inbox.report(self, f"The rest of the file can't be read ({cause}).")
        finally:
            self._inbox.detach(self)
            decoder.submit(frames.close)  # on its own thread, where it may still be decoding
            decoder.submit(self._path.unlink, missing_ok=True)
            decoder.shutdown(wait=False)

    async def _carry(self, decode: Callable[[], asyncio.Future[tuple[Picture, float] | None]]) -> None:
        started_at, count = time.monotonic(), 0
        while (frame := await decode()) and self._inbox.source is self:
            await self._inbox.post(*frame)
            if (count := count + 1) >= FRAMES_FOR_A_RATE and self._seconds:
                done = frame[1] + 1 / self._fps
                self.seconds_left = max(0, self._seconds - done) * (time.monotonic() - started_at) / done
        if self._inbox.source is self:
            self._on_whole()

    def _frames(self) -> Generator[tuple[Picture, float], None, None]:
        with open_media(self._path, FORMATS) as media:
            # It is open now, so where the system allows, not even a crash leaves it behind.
            with contextlib.suppress(PermissionError):
                self._path.unlink()
            with contextlib.closing(media.pictures(Ticks(0, self._fps))) as pictures:
                for picture, at in sample(pictures, self._fps, 0, math.inf):
                    _check_size(picture.width * picture.height)
                    yield Picture.of_frame(picture), at
        if media.shortfall:
            raise InputError(media.shortfall)
