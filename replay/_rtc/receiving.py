"""What we change in aiortc's receivers: our own reassembly and decoding of video, and none of the rest."""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import av
from aiortc import RTCRtpCodecParameters, RTCRtpReceiver

from longwatch.replay._rtc.decoding import SparingDecoder
from longwatch.replay._rtc.packets import EncodedFrame, Losses, Reassembler

MAX_UNDECODED_FRAMES = 150


def sample_video(receiver: RTCRtpReceiver, interval: Callable[[], float]) -> None:
    """Its track will have a frame at least about every `interval()` seconds. Call it before connecting."""
    inside: Any = receiver
    loop, frames = asyncio.get_running_loop(), inside.track._queue
    inside._RTCRtpReceiver__nack_generator = Losses()
    inside._RTCRtpReceiver__jitter_buffer = Reassembler()
    inside._RTCRtpReceiver__decoder_queue = _Decoding(
        interval,
        request_key_frame=inside._RTCRtpReceiver__decoder_error.set,
        show=lambda picture: loop.call_soon_threadsafe(frames.put_nowait, picture),
    )


def ignore(receiver: RTCRtpReceiver) -> None:
    """Its packets are dropped. aiortc would decode them, and queue an unread track without limit."""
    receiver._enabled = False


class _Decoding:
    """Takes the place of the queue to aiortc's decoder thread, and does that thread's work inside `get`."""

    def __init__(
        self,
        interval: Callable[[], float],
        request_key_frame: Callable[[], None],
        show: Callable[[av.VideoFrame], object],
    ) -> None:
        self._interval, self._request_key_frame, self._show = interval, request_key_frame, show
        self._changed = threading.Condition()
        self._waiting: deque[tuple[str, EncodedFrame]] = deque()
        self._has_ended = False

    def put(self, item: tuple[RTCRtpCodecParameters, EncodedFrame] | None) -> None:
        with self._changed:
            if item is None:
                self._has_ended = True
            else:
                codec, frame = item
                if len(self._waiting) >= MAX_UNDECODED_FRAMES:  # or ever older pictures would pass for new
                    self._waiting.clear()
                    frame.follows_loss = True
                self._waiting.append((codec.name.lower(), frame))
            self._changed.notify()

    def get(self) -> None:
        decoder: SparingDecoder | None = None
        while True:
            deadline = decoder.deadline(self._interval()) if decoder else math.inf
            with self._changed:
                timeout = None if deadline == math.inf else deadline - time.monotonic()
                self._changed.wait_for(lambda: self._waiting or self._has_ended, timeout)
                if self._has_ended:
                    return
                codec, frame = self._waiting.popleft() if self._waiting else ("", None)
            if frame is None:
                picture = decoder.catch_up(time.monotonic()) if decoder else None
            else:
                if decoder is None or decoder.codec != codec:
                    decoder = SparingDecoder(codec, self._request_key_frame)
                picture = decoder.add(frame, time.monotonic(), self._interval())
            if picture is not None:
                self._show(picture)
