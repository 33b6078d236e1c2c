"""Timed pictures as a WebRTC track that plays in real time."""

import asyncio
import fractions
import math
import threading
import time

import av
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError
from av.video.frame import PictureType

from longwatch.engine._base import LongwatchError
from longwatch.replay._media import Pictures, Shown, upright_yuv
from longwatch.replay._rtc.packets import CLOCK_RATE

_MAX_SIDE = 1280  # pixels; more only costs encoding time, since every model scales frames down
_REPEAT_SECONDS = 0.5  # a still picture is sent again this often, so that the server sees a live source
_MAX_GAP_SECONDS = 0.25  # a sender that is behind skips pictures, but never for longer than this


class HungUpError(LongwatchError):
    """The connection closed while there was video left to send."""


class PacedTrack(MediaStreamTrack):
    """Gives each picture when its time comes. The clock starts with the first picture, once connected."""

    kind = "video"

    def __init__(self, pictures: Pictures) -> None:
        super().__init__()
        self.position = -math.inf  # the video's time of the picture sent last
        self._pictures = pictures
        self._decoding = threading.Lock()  # a cancelled `recv` leaves its thread running
        self._picture: av.VideoFrame | None = None
        self._shown = Shown(0.0, 0.0)
        self._started_at: float | None = None
        self._failure: Exception | None = None
        self._moved = asyncio.Event()

    async def recv(self) -> av.VideoFrame:
        due = self.position + _REPEAT_SECONDS
        if self._picture is None or due >= self._shown.end:
            try:
                await asyncio.to_thread(self._advance)
            except Exception as error:  # aiortc's sender would swallow it
                self.finish(error)
            due = self._shown.start
        if self._started_at is None:
            self._started_at = time.monotonic() - due
        await asyncio.sleep(self._started_at + due - time.monotonic())
        if self._picture is None or self.readyState != "live":
            self.finish()
            raise MediaStreamError
        self._picture.pts = round(due * CLOCK_RATE)
        self._picture.time_base = fractions.Fraction(1, CLOCK_RATE)
        self._picture.pict_type = PictureType.NONE  # else the encoder copies the file's key frames
        self.position = due
        self._moved.set()
        return self._picture

    async def wait_until(self, seconds: float) -> None:
        """Return when the video has played to `seconds` or has ended. Raises what stopped it early."""
        while self.position < seconds and self.readyState == "live":
            self._moved.clear()
            await self._moved.wait()
        if self._failure is not None:
            raise self._failure

    def finish(self, failure: Exception | None = None) -> None:
        if self.readyState == "live":
            self._failure = failure
            super().stop()
            self._moved.set()

    def stop(self) -> None:
        self.finish(HungUpError("the server ended the connection before the video's end"))

    def close_file(self) -> None:
        with self._decoding:
            self._pictures.close()

    def _advance(self) -> None:
        with self._decoding:
            began = time.monotonic()
            for picture, shown in self._pictures:
                now = time.monotonic()
                is_late = self._started_at is not None and shown.end < now - self._started_at
                if not is_late or now - began > _MAX_GAP_SECONDS:
                    self._picture, self._shown = upright_yuv(picture, _MAX_SIDE), shown
                    return
            self._picture, self._shown = None, Shown(self._shown.end, self._shown.end)
