"""Decodes only as much of a live track as its samples depend on. No I/O."""

import logging
import math
import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import cast

import av

from longwatch.replay._rtc.packets import CLOCK_RATE, EncodedFrame

MAX_HELD_FRAMES = 150
JITTER = 0.1  # the share by which two spans of time may differ and count as equal
LATE = 1.5  # sample intervals without a picture, after which a key frame that was due is given up
KEY_FRAME_SECONDS = 3.0  # after a loss. Some senders send none, and then flawed pictures beat no pictures
REQUEST_SECONDS = 1.0  # between two requests for a key frame

_H264_SLICE = re.compile(rb"\x00\x00\x01([\x01\x21\x41\x61\x25\x45\x65])(.)", re.DOTALL)
_VP8_KEY_START = b"\x9d\x01\x2a"

logger = logging.getLogger(__name__)


class SparingDecoder:
    """While key frames come at a steady rate, the frames just before each are held and never decoded.

    With one in every sample interval, that leaves the key frames alone.
    """

    def __init__(self, codec: str, request_key_frame: Callable[[], None]) -> None:
        """`codec` is "h264" or "vp8"."""
        self.codec = codec
        self._context = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
        self._request_key_frame = request_key_frame
        self._held: list[EncodedFrame] = []
        self._key_timestamp: int | None = None
        self._key_gaps: deque[float] = deque(maxlen=3)  # seconds
        self._damaged_at: float | None = None
        self._requested_at = self._shown_at = -math.inf

    def add(self, frame: EncodedFrame, now: float, interval: float) -> av.VideoFrame | None:
        """A new picture at least about every `interval` seconds; with 0, of every frame."""
        is_key, is_reference = _role(self.codec, frame.data)
        if is_key:
            return self._add_key(frame, now, interval)
        if frame.follows_loss:
            self._note_damage(now)
        if self._damaged_at is not None:
            self._ask_for_key_frame(now)
            if now - self._damaged_at < KEY_FRAME_SECONDS:
                return None
        if not is_reference and now - self._shown_at < interval / 4:
            return None
        if not self._held and not self._is_key_due(self._seconds_since_key(frame), interval):
            return self._decode([frame], now)
        self._held.append(frame)
        is_late = now >= self.deadline(interval) or len(self._held) >= MAX_HELD_FRAMES
        return self.catch_up(now) if is_late else None

    def deadline(self, interval: float) -> float:
        """When to `catch_up`, if no frame has come by then."""
        return self._shown_at + LATE * interval if self._held else math.inf

    def catch_up(self, now: float) -> av.VideoFrame | None:
        held, self._held = self._held, []
        return self._decode(held, now)

    def _add_key(self, frame: EncodedFrame, now: float, interval: float) -> av.VideoFrame | None:
        if self._key_timestamp is not None:
            self._key_gaps.append(self._seconds_since_key(frame))
        if self._held or self._damaged_at is not None:
            self._context.flush_buffers()  # with B-frames it still has pictures, which are old by now
        self._key_timestamp, self._held, self._damaged_at = frame.timestamp, [], None
        if not self._is_key_due(0, interval):
            return self._decode([frame], now)
        # No frame will follow to push the picture out. Draining does, but makes the decoder forget the key.
        picture = self._decode([frame, None], now)
        self._context.flush_buffers()
        self._held = [frame] if picture else []
        return picture

    def _seconds_since_key(self, frame: EncodedFrame) -> float:
        return (frame.timestamp - (self._key_timestamp or 0)) % 2**32 / CLOCK_RATE

    def _is_key_due(self, seconds_since_key: float, interval: float) -> bool:
        """Within `interval`. A cut in the scene or a request adds a key frame, so the longest gap counts."""
        if len(self._key_gaps) < 2 or not interval:
            return False
        *_, runner_up, gap = sorted(self._key_gaps)
        is_steady = gap - runner_up <= JITTER * gap
        return is_steady and 0 < gap - seconds_since_key <= (1 + JITTER) * interval

    def _decode(self, frames: Sequence[EncodedFrame | None], now: float) -> av.VideoFrame | None:
        picture = None
        try:
            for frame in frames:
                if pictures := self._context.decode(av.Packet(frame.data) if frame else None):
                    picture, self._shown_at = pictures[-1], now
        except av.FFmpegError as error:
            logger.warning("a frame of a WebRTC publisher can't be decoded: %s", error.strerror)
            self._note_damage(now)
            self._ask_for_key_frame(now)
        return picture

    def _note_damage(self, now: float) -> None:
        self._damaged_at = now if self._damaged_at is None else self._damaged_at

    def _ask_for_key_frame(self, now: float) -> None:
        if now - self._requested_at >= REQUEST_SECONDS:
            self._requested_at = now
            self._request_key_frame()


def _role(codec: str, data: bytes) -> tuple[bool, bool]:
    """Whether decoding can start at this frame, and whether later frames may depend on it."""
    if codec == "vp8":
        return data[3:6] == _VP8_KEY_START and not data[0] & 1, True
    if (found := _H264_SLICE.search(data)) is None:
        return False, True
    header, is_first_slice = ord(found[1]), ord(found[2]) >= 0x80
    return header & 0x1F == 5 and is_first_slice, header >= 0x20
