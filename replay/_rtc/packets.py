"""A video track's RTP packets, put back into frames of any size. No I/O.

These stand in for aiortc's jitter buffer and NACK generator, and have their methods. Its buffer holds 512
packets and is scanned anew for each, and it asks only for the last 128; a 4K key frame can have thousands.
"""

import time
from collections import OrderedDict
from dataclasses import dataclass

from aiortc.rtp import RtpPacket

CLOCK_RATE = 90_000  # of RTP's time stamps for video
MAX_PACKETS = 16_384  # about 20 MB
REPAIR_SECONDS = 1.0  # how long a missing packet is waited for
RETRY_SECONDS = 0.15  # from one request for a packet to the next
BATCH_SECONDS = 0.25  # or until the frame ends: ffmpeg reads only one request for each frame that it sends
MAX_REQUESTED = 256  # at once, so that the request fits a datagram


def _unwrapped(sequence_number: int, near: int) -> int:
    return near + (sequence_number - near + 2**15) % 2**16 - 2**15


@dataclass
class EncodedFrame:
    data: bytes
    timestamp: int  # modulo 2 ** 32
    follows_loss: bool  # then its own start may be missing too


class Losses:
    """Which packets to ask the sender for again."""

    def __init__(self) -> None:
        self.missing: list[int] = []
        self._source: int | None = None
        self._newest = 0
        self._noticed_at: dict[int, float] = {}
        self._requested_at: dict[int, float] = {}
        self._next_batch_at = 0.0

    def add(self, packet: RtpPacket) -> bool:
        """Whether to ask now, for the sequence numbers in `missing`."""
        if packet.ssrc != self._source:
            self._source, self._newest, self._noticed_at = packet.ssrc, packet.sequence_number, {}
        number, now = _unwrapped(packet.sequence_number, self._newest), time.monotonic()
        self._noticed_at.pop(number, None)
        if 1 < number - self._newest <= MAX_PACKETS - len(self._noticed_at):
            self._noticed_at.update(dict.fromkeys(range(self._newest + 1, number), now))
        self._newest = max(self._newest, number)
        if not packet.marker and now < self._next_batch_at:
            return False
        self._next_batch_at = now + BATCH_SECONDS
        self._noticed_at = {each: at for each, at in self._noticed_at.items() if now - at < REPAIR_SECONDS}
        self._requested_at = {each: at for each, at in self._requested_at.items() if now - at < RETRY_SECONDS}
        due = [each for each in self._noticed_at if each not in self._requested_at][:MAX_REQUESTED]
        self._requested_at.update(dict.fromkeys(due, now))
        self.missing = [each % 2**16 for each in due]
        return bool(due)


class Reassembler:
    """Gives each frame as soon as it and all before it are whole, or have been waited for long enough."""

    def __init__(self) -> None:
        self._source: int | None = None
        self._next = 0
        self._early: OrderedDict[int, tuple[RtpPacket, float]] = OrderedDict()  # in order of arrival
        self._parts: list[bytes] = []
        self._timestamp = 0
        self._follows_loss = True

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[EncodedFrame]]:
        """The flag would request a key frame, which is left to the decoder."""
        if packet.ssrc != self._source:
            self._source = packet.ssrc
            self._early.clear()
            self._skip_to(packet.sequence_number)
        number, now = _unwrapped(packet.sequence_number, self._next), time.monotonic()
        if number >= self._next:
            self._early.setdefault(number, (packet, now))
        frames = self._whole_frames()
        while self._early and (
            len(self._early) > MAX_PACKETS or now - next(iter(self._early.values()))[1] > REPAIR_SECONDS
        ):
            self._skip_to(min(self._early))
            frames += self._whole_frames()
        return False, frames

    def _skip_to(self, number: int) -> None:
        self._next, self._parts, self._follows_loss = number, [], True

    def _whole_frames(self) -> list[EncodedFrame]:
        frames: list[EncodedFrame] = []
        while self._next in self._early:
            packet, _ = self._early.pop(self._next)
            self._next += 1
            if len(self._parts) == MAX_PACKETS:
                self._skip_to(self._next)
            if data := packet._data:  # else it is padding
                if self._parts and packet.timestamp != self._timestamp:
                    frames.append(self._close_frame())
                self._timestamp = packet.timestamp
                self._parts.append(data)
                if packet.marker:
                    frames.append(self._close_frame())
        return frames

    def _close_frame(self) -> EncodedFrame:
        frame = EncodedFrame(b"".join(self._parts), self._timestamp, self._follows_loss)
        self._parts, self._follows_loss = [], False
        return frame
