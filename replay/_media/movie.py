"""A file that FFmpeg reads."""

import errno
import itertools
import logging
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import av
from av.format import Flags

from longwatch.replay._media.base import TIME_TOLERANCE, Pictures, VideoError
from longwatch.replay._media.clock import FALLBACK_RATE, Clock
from longwatch.replay._media.decoder import Decoder, Packet, main_track
from longwatch.replay._media.skipping import needed
from longwatch.replay._media.ticks import Ticks

logger = logging.getLogger(__name__)

_SLACK_SECONDS = 2  # an undamaged file's header may be out by this much


class Movie:
    """It is read once, by `pictures` or by `measure`."""

    def __init__(self, path: Path, formats: str | None = None) -> None:
        self.shortfall: str | None = None  # set at the end, if the file seems to be cut short
        self._path, self._formats = path, formats
        self._open()

    def _open(self) -> None:
        options = {"format_whitelist": self._formats} if self._formats else {}
        try:
            # An absolute path, so that FFmpeg never reads a name with a colon in it as a URL.
            self._container = av.open(
                str(self._path.absolute()), container_options=options, metadata_errors="replace"
            )
        except av.FFmpegError as error:
            raise VideoError(_why_unopened(self._path, error, self._formats)) from None
        try:
            self._track = main_track(self._container)
        except VideoError:
            self.close()
            raise
        self._clock, self._decoder = Clock(self._container, self._track), Decoder(self._track)

    def close(self) -> None:
        self._container.close()

    @property
    def pixel_count(self) -> int:
        return self._track.codec_context.width * self._track.codec_context.height

    @property
    def stated_seconds(self) -> float | None:
        """None if the header has no length. Where clocks may jump, FFmpeg's estimate is no guide."""
        if self._clock.may_jump:
            return None
        own = self._clock.seconds(self._track.duration or 0)
        whole = (self._container.duration or 0) / av.time_base
        if "matroska" in self._container.format.name:  # its length counts from stamp zero
            whole -= max(0, self._container.start_time or 0) / av.time_base
        return (own if own and whole - own < 1 else whole) or None

    def measure(self) -> float:
        """The length that playing would find, from the packets alone."""
        deque(self._packets(is_quiet=True), maxlen=0)
        return self._clock.end

    def pictures(self, ticks: Ticks, *, is_quiet: bool = False) -> Pictures:
        has_sought = ticks.start > 0 and self._clock.seek(ticks.start)
        pictures = self._clock.timed(self._decoded(ticks, is_quiet), from_beginning=not has_sought)
        first = next(pictures, None)
        if has_sought and (first is None or first[1].start > ticks.start + TIME_TOLERANCE):
            pictures.close()  # with no index, a seek may land too late
            self.close()
            self._open()
            pictures = self._clock.timed(self._decoded(ticks, is_quiet), from_beginning=True)
            first = next(pictures, None)
        if first is None:
            raise VideoError(f"no frame of its {self._decoder.codec} video can be decoded")
        for count, (picture, shown) in enumerate(itertools.chain([first], pictures)):
            if count == 1 and self._has_no_rate():
                logger.warning("%s: has no frame rate; %d a second is a guess", self._path, FALLBACK_RATE)
            yield picture, shown
        if (stated := self._stated_of_pictures()) > shown.end + _SLACK_SECONDS and not is_quiet:
            self.shortfall = f"its pictures end at {shown.end:.0f} s, though its header says {stated:.0f} s"
            logger.warning("%s: %s", self._path, self.shortfall)

    def _stated_of_pictures(self) -> float:
        """Subtitles and further sound tracks may outlast them."""
        if self._container.format.name == "avi":  # FFmpeg scales a cut one's length down
            return self._clock.seconds(self._track.frames)
        if self._track.duration and not self._clock.may_jump:
            return self._clock.seconds(self._track.duration)
        streams = self._container.streams
        return (self.stated_seconds or 0) if len(streams) == 1 + bool(streams.audio) else 0

    def _has_no_rate(self) -> bool:
        is_bare = Flags.no_timestamps in Flags(self._container.format.flags)
        is_bare |= self._container.format.name.endswith("_pipe")
        return is_bare and (not self._track.codec_context.framerate or self._decoder.is_intra_only)

    def _packets(self, is_quiet: bool) -> Iterator[Packet]:
        try:
            yield from self._clock.packets()
        except av.FFmpegError as error:
            if not is_quiet:
                logger.warning("%s: the rest of the file can't be read (%s)", self._path, error.strerror)

    def _decoded(self, ticks: Ticks, is_quiet: bool) -> Iterator[av.VideoFrame]:
        packets, num_damaged = self._packets(is_quiet), 0
        for step in needed(packets, self._decoder, self._clock, ticks):
            try:
                yield from self._decoder.decode(step[0], is_wanted=step[1]) if step else self._decoder.drain()
            except av.FFmpegError as error:
                num_damaged += not is_quiet
                if num_damaged == 1:
                    logger.warning("%s: skipped a damaged packet (%s)", self._path, error.strerror)
        yield from self._decoder.drain()
        if num_damaged > 1:
            logger.warning("%s: skipped %d damaged packets in all", self._path, num_damaged)


def _why_unopened(path: Path, error: av.FFmpegError, formats: str | None) -> str:
    with path.open("rb") as file:
        head = file.read(12)
    if head[4:8] == b"ftyp":
        return "it is an MP4 or MOV file with no usable index, as when a recording or a copy is cut short"
    if formats and error.errno == errno.EINVAL:
        return "it is not a video in a common container: it may be a playlist, sound or a rare format"
    return f"it is not a video, and not an image that can be read ({error.strerror})"
