"""Live video, decoded only as far as the pictures taken from it need."""

import contextlib
import math

import av

from longwatch.replay._media.decoder import Decoder, Packet

_MAX_HELD_PACKETS = 256
_PATIENCE = 0.25  # of an interval; a picture waits this long for a key frame, which is far cheaper


class LiveSampler:
    """Packets stay undecoded while a key frame is expected in time for the next picture, and it drops them.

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
        due, patience = self._given_at + interval, _PATIENCE * interval
        if is_entry := self._decoder.is_entry(packet):
            self._entry_gap, self._entry_at = now - self._entry_at, now
            self._is_broken_off |= bool(self._held)
            self._held.clear()
            due -= min(self._entry_gap, interval) / 2  # the key frame that is nearest to the time
        self._held.append(packet)
        is_entry_near = now - patience < self._entry_at + self._entry_gap < due + patience
        is_due = now >= due and (is_entry or not is_entry_near)
        if is_entry_near and not is_due and len(self._held) < _MAX_HELD_PACKETS:
            return None
        picture = self._decode_held(is_due)
        if is_due and is_entry and not picture:  # it is held back for reordering
            picture = self.finish()
            self._held.append(packet)
        if not (is_due and picture):
            return None
        self._given_at = now
        return picture

    def finish(self) -> av.VideoFrame | None:
        """The newest picture that is still undecoded or held back."""
        picture = self._decode_held(is_wanted=True)
        return [picture, *self._decoder.drain()][-1]

    def _decode_held(self, is_wanted: bool) -> av.VideoFrame | None:
        if self._is_broken_off:
            self._decoder.drain()
        held, self._held, self._is_broken_off = self._held, [], False
        picture = None
        for packet in held:
            with contextlib.suppress(av.InvalidDataError):  # the next key frame repairs the picture
                pictures = self._decoder.decode(packet, is_wanted=is_wanted and packet is held[-1])
                picture = pictures[-1] if pictures else picture
        return picture
