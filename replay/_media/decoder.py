"""A container's main video track, and its decoder."""

import re
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypeAlias, cast

import av
from av.codec.context import Flags
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from longwatch.replay._media.base import VideoError
from longwatch.replay._media.filters import BT709, UNSPECIFIED, Geometry, own_display_matrix

Packet: TypeAlias = "av.Packet[Any]"

_TEXT_FORMATS = {"adf", "bin", "idf", "tty", "xbin"}  # FFmpeg would draw a text file as pictures
_HEIF_BRANDS = {"heic", "heix", "heim", "heis", "mif1", "mif2"}  # it would give the tiles as tracks
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # its own ignore transparency
_MAX_STRETCH = 4
_PROGRESSIVE = (0, 1)  # field orders: unknown, and progressive
_START_CODE = re.compile(b"\x00\x00\x01(.)", re.DOTALL)


def main_track(container: InputContainer) -> VideoStream:
    """The one that a player picks: no cover or thumbnail, the default if one is marked, and the largest."""
    if container.metadata.get("major_brand") in _HEIF_BRANDS:
        raise VideoError("it is a HEIC picture, which is not supported: save it as JPEG or PNG")
    extras = Disposition.attached_pic | Disposition.timed_thumbnails
    tracks = [each for each in container.streams.video if not each.disposition & extras]
    if not tracks or container.format.name in _TEXT_FORMATS:
        raise VideoError(f"it is not a video: it holds {container.format.long_name}, with no video stream")
    if not (known := [each for each in tracks if each.codec_context]):
        raise VideoError(f"FFmpeg has no decoder for the video in this {container.format.long_name}")
    return max(
        known,
        key=lambda each: (
            each.frames != 1,
            bool(each.disposition & Disposition.default),
            each.codec_context.width * each.codec_context.height,
        ),
    )


class Decoder:
    """Adds to each picture what only its track knows."""

    def __init__(self, track: VideoStream) -> None:
        context = track.codec_context
        self.codec = context.codec.canonical_name
        shape = track.sample_aspect_ratio
        self._container_shape = shape if shape != context.sample_aspect_ratio else None
        self._declared = context
        # VP8 has no colour tags, and its decoder replaces the container's with a guess.
        self._vp8_colours = (context.colorspace, context.color_range) if self.codec == "vp8" else None
        self._display_matrix: bytes | None = None
        has_alpha = any(key.lower() == "alpha_mode" and value == "1" for key, value in track.metadata.items())
        if has_alpha and self.codec in _ALPHA_DECODERS:
            context = cast(VideoCodecContext, av.CodecContext.create(_ALPHA_DECODERS[self.codec], "r"))
        context.flags |= Flags.unaligned  # or a margin that is cropped on the left stays in part
        self._context = context
        # By stamp, since a broadcast may change shape while earlier pictures are still held back.
        self._shapes: deque[tuple[int | None, Fraction | None]] = deque(maxlen=32)

    def decode(self, packet: Packet, *, is_wanted: bool = True) -> list[av.VideoFrame]:
        """A packet that isn't wanted is skipped if no other depends on it."""
        # HEVC's "non-reference" pictures may serve a higher layer, and an H.264 field serves its twin.
        may_skip = self.codec == "h264" and self._context.field_order in _PROGRESSIVE
        self._context.skip_frame = "NONREF" if may_skip and not is_wanted else "DEFAULT"
        pictures = self._context.decode(packet)
        self._shapes.append((packet.pts, self._context.sample_aspect_ratio))
        return [self._described(each) for each in pictures]

    def drain(self) -> list[av.VideoFrame]:
        """The pictures held back for reordering. The next packet must be an entry."""
        try:
            return [self._described(each) for each in self._context.decode(None)]
        except av.FFmpegError:
            return []
        finally:
            self._context.flush_buffers()

    @property
    def is_intra_only(self) -> bool:
        return self._context.codec.intra_only

    def is_entry(self, packet: Packet) -> bool:
        """Whether decoding can start here. The key flag won't do: it also marks gradual refreshes."""
        if not packet.is_keyframe:
            return False
        if self.codec == "h264":
            return any(head & 31 == 5 for head in self._unit_heads(packet))  # IDR
        if self.codec == "hevc":
            return any(16 <= head >> 1 <= 21 for head in self._unit_heads(packet))  # IRAP
        return self.codec in ("vp8", "vp9", "av1") or self.is_intra_only

    def _unit_heads(self, packet: Packet) -> Iterator[int]:
        """The first byte of each NAL unit. MP4 and its kin put a length before each, and others a code."""
        data = bytes(packet)
        if not (self._context.extradata or b"").startswith(b"\x01"):
            yield from (match[1][0] for match in _START_CODE.finditer(data))
            return
        at = 0
        while at + 4 < len(data):
            yield data[at + 4]
            at += 4 + int.from_bytes(data[at : at + 4])

    def _described(self, picture: av.VideoFrame) -> av.VideoFrame:
        shape = self._container_shape or dict(self._shapes).get(
            picture.pts, self._context.sample_aspect_ratio
        )
        if not (shape and 1 / _MAX_STRETCH <= shape <= _MAX_STRETCH):
            shape = Fraction(1)
        # A turn that the bitstream gives comes with one picture, and holds for those after it.
        self._display_matrix = own_display_matrix(picture) or self._display_matrix
        picture.opaque = Geometry(Fraction(shape), self._display_matrix)
        if self._vp8_colours:
            picture.colorspace, picture.color_range = self._vp8_colours
        if picture.colorspace == UNSPECIFIED:
            picture.colorspace = self._declared.colorspace
        if picture.colorspace == UNSPECIFIED and (picture.width >= 1280 or picture.height > 576):
            picture.colorspace = BT709  # as players assume of HD
        return picture
