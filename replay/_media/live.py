"""Live video, decoded only as far as the pictures taken from it need."""

import contextlib
import math

import av

from longwatch.replay._media.decoder import Decoder, Packet

_MAX_HELD_PACKETS = 256
_PATIENCE = 0.25  # of an interval; a picture waits this long for a key frame, which is far cheaper


class LiveSampler:
    """Packets wait undecoded until a picture is due, and a key frame makes those before it needless.

    Pictures fall in step with the key frames, so with one in each interval nothing else is decoded.
    """

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._held: list[Packet] = []
        self._is_broken_off = False  # packets were dropped, so the decoder must start afresh
        self._given_at = self._entry_at = -math.inf
        self._entry_gap = math.inf

    def feed(self, packet: Packet, now: float, interval: float) -> av.VideoFrame | None:
        """The newest picture, about once in `interval` seconds. `now` is when the packet arrived."""
        due = self._given_at + interval
        if is_entry := self._decoder.is_entry(packet):
            self._entry_gap, self._entry_at = now - self._entry_at, now
            self._is_broken_off |= bool(self._held)
            self._held.clear()
            due -= min(self._entry_gap, interval) / 2
        elif self._entry_at + self._entry_gap < due + _PATIENCE * interval:
            due += _PATIENCE * interval
        self._held.append(packet)
        if now < due and len(self._held) < _MAX_HELD_PACKETS:
            return None
        if not (picture := self._decode_held()) and is_entry:
            picture = self.finish()  # it was held back for reordering
            self._held.append(packet)
        if picture:
            self._given_at = now
        return picture

    def finish(self) -> av.VideoFrame | None:
        """The last picture, if it has not been given."""
        picture = self._decode_held()
        return [picture, *self._decoder.drain()][-1]

    def _decode_held(self) -> av.VideoFrame | None:
        if self._is_broken_off:
            self._decoder.drain()
        held, self._held, self._is_broken_off = self._held, [], False
        picture = None
        for packet in held:
            with contextlib.suppress(av.InvalidDataError):  # the next key frame repairs the picture
                picture = [picture, *self._decoder.decode(packet, is_wanted=packet is held[-1])][-1]
        return picture
