"""A video file sent to a WHIP URL in real time, through the server's restarts."""

import asyncio
import contextlib
import logging
import math
import time
from pathlib import Path

import av

from longwatch.engine._base import InputError, LongwatchError
from longwatch.replay._http import UnavailableError
from longwatch.replay._media import Pictures, Shown, decode_pictures, video_duration
from longwatch.replay._rtc.session import open_session
from longwatch.replay._rtc.track import HungUpError

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 10
PATIENCE_SECONDS = 600  # for a server to come back, unless the video loops

logger = logging.getLogger(__name__)


async def publish(video: str | Path, url: str, *, loop: bool = False, token: str | None = None) -> None:
    """Send `video` until it ends, or with `loop` until cancelled. The session is closed either way.

    Once it has connected, it waits out a server that is away, and goes on from where it was.
    """
    await asyncio.to_thread(video_duration, video)
    with contextlib.closing(_repeated(video) if loop else decode_pictures(video)) as pictures:
        playhead, patience = _Playhead(pictures), math.inf if loop else PATIENCE_SECONDS
        has_connected, outage = False, None
        while True:
            try:
                async with open_session(playhead.rest(), url, token) as session:
                    if outage is not None:
                        logger.info("connected again after %.0f s", outage.seconds)
                    has_connected, outage = True, None
                    try:
                        return await session.play()
                    finally:
                        playhead.position = max(playhead.position, session.track.position)
            except LongwatchError as error:
                if not has_connected or not _may_pass(error):
                    raise
                outage = outage or _Outage(patience)
                await outage.wait(error)


def _may_pass(error: LongwatchError) -> bool:
    return isinstance(error, UnavailableError) or not isinstance(error, InputError | HungUpError)


class _Outage:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._began_at = time.monotonic()
        self._pause: float = FIRST_PAUSE_SECONDS
        self._cause = ""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began_at

    async def wait(self, error: LongwatchError) -> None:
        """Until the next try."""
        if self.seconds > self._patience:
            raise LongwatchError(f"gave up after {self.seconds:.0f} s: {error}") from None
        if str(error) != self._cause:
            self._cause = str(error)
            logger.warning("trying to connect again: %s", "".join(filter(str.isprintable, self._cause)))
        await asyncio.sleep(self._pause)
        self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)


class _Playhead:
    def __init__(self, pictures: Pictures) -> None:
        self.position = 0.0
        self._pictures = pictures
        self._latest: tuple[av.VideoFrame, Shown] | None = None

    def rest(self) -> Pictures:
        """From the picture that the last session took, which may be a slide with minutes to go."""
        if self._latest is not None:
            picture, shown = self._latest
            yield picture, Shown(max(shown.start, self.position), shown.end)
        for latest in self._pictures:
            self._latest = latest
            yield latest


def _repeated(video: str | Path) -> Pictures:
    offset = 0.0
    while True:
        with contextlib.closing(decode_pictures(video)) as pictures:
            for picture, shown in pictures:
                yield picture, Shown(offset + shown.start, offset + shown.end)
        offset += shown.end
