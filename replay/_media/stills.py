"""Picture files, animated ones too. Pillow decodes them, since FFmpeg lacks colour profiles and some WebP."""

import contextlib
import io
import math
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

import av
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps
from PIL.JpegImagePlugin import JpegImageFile

from longwatch.engine._base import Pixels
from longwatch.replay._media.base import Pictures, Shown, VideoError
from longwatch.replay._media.filters import HDR_TRANSFERS, Geometry, upright_rgb
from longwatch.replay._media.ticks import Ticks

KEPT_PIXELS = 3840 * 2160  # a larger picture is halved until it fits
_MAX_PIXELS = 2**28
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP")
_ANIMATED_FORMATS = ("PNG", "WEBP", "AVIF")  # the further pictures of others are pages or previews
_COLOUR_TAGS = {"PNG": rb"\x04cICP(.)(.)", "AVIF": rb"colrnclx\0(.)\0(.)"}
_HEADER_BYTES = 64 * 1024
_STILL_SECONDS = 1.0
_UNSTATED_MILLISECONDS = 100  # as in browsers


def picture_format(head: bytes) -> str | None:
    """The name of the format that a file's first 16 bytes show, if it is one that `Still` reads."""
    Image.init()
    if head[4:8] == b"ftyp" and head[8:11] != b"avi":  # Pillow would try HEIC as AVIF
        return None
    accepts = {name: Image.OPEN[name][1] for name in _FORMATS if name in Image.OPEN}
    return next((name for name, accept in accepts.items() if accept and accept(head) is True), None)


class Still:
    """Opening reads only the header."""

    shortfall = None

    def __init__(self, file: BinaryIO, format_name: str) -> None:
        self._file, self._format = file, format_name
        self._tags = _hdr_tags(file, format_name)
        with self._damage_is_named():
            # Not `Image.open`, which refuses by the full size what is decoded at a fraction of it.
            reader = JpegImageFile if format_name == "JPEG" else Image.OPEN[format_name][0]
            self._image: ImageFile.ImageFile = reader(file, "")
            self.width, self.height = self._image.size
            is_streamed = format_name == "JPEG" and self._has_one_scan()
            factor = _reduction(self._image)
            self._image.draft(None, (max(1, self.width // factor), max(1, self.height // factor)))
            is_animated = format_name in _ANIMATED_FORMATS and getattr(self._image, "is_animated", False)
        self.stated_seconds = None if is_animated else _STILL_SECONDS
        # How many the decoder holds at once.
        self.pixel_count = math.prod(self._image.size) if is_streamed else self.width * self.height

    def _has_one_scan(self) -> bool:
        """Otherwise libjpeg keeps all of its coefficients. Pillow has just read the first scan's header."""
        if self._image.info.get("progressive"):
            return False
        num_bands = len(self._image.getbands())
        self._file.seek(-8 - 2 * num_bands, io.SEEK_CUR)
        return self._file.read(5) == b"\xff\xda" + bytes([0, 6 + 2 * num_bands, num_bands])

    def rgb(self) -> Pixels:
        """Upright, in sRGB, and on white where it is transparent."""
        if self.pixel_count > _MAX_PIXELS:
            raise VideoError(f"at {self.width}x{self.height}, this {self._format} picture is too large")
        with self._damage_is_named():
            image: Image.Image = self._image
            image.load()
            turn, profile = _orientation(image), image.info.get("icc_profile")
            if deep := self._deep_avif():
                image = deep
            if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip and not scale
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                layer = image if image.mode == "RGBA" else image.convert("RGBA")
                image = Image.new("RGB", image.size, "white")
                image.paste(layer, mask=layer)
            elif image.mode not in ("RGB", "CMYK"):
                image = image.convert("RGB")
            image = image.reduce(_reduction(image))
            if profile and not self._tags:
                with contextlib.suppress(ImageCms.PyCMSError):  # viewers ignore one that doesn't fit
                    srgb = ImageCms.createProfile("sRGB")
                    image = (
                        ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
                    )
            image.info = {"exif": turn.tobytes()}
            ImageOps.exif_transpose(image, in_place=True)
            rgb = np.array(image.convert("RGB"), dtype=np.uint8)
        if deep or not self._tags:
            return rgb
        picture = av.VideoFrame.from_ndarray(rgb, format="rgb24")
        picture.color_primaries, picture.color_trc = self._tags
        return upright_rgb(picture)

    def _deep_avif(self) -> Image.Image | None:
        """Pillow keeps 8 bits, too few for HDR. FFmpeg keeps all, but gives tiles and opacity as tracks."""
        if not (self._format == "AVIF" and self._tags and self.stated_seconds):
            return None
        self._file.seek(0)
        with av.open(self._file, "r", "mov", metadata_errors="replace") as container:
            if len(container.streams) > 1:
                return None
            picture = next(container.decode(video=0))
        picture.color_primaries, picture.color_trc = self._tags
        picture.opaque = Geometry()  # it is turned later
        return Image.fromarray(upright_rgb(picture))

    def measure(self) -> float:
        return max(shown.end for shown in self._steps())

    def pictures(self, ticks: Ticks, *, is_quiet: bool = False) -> Pictures:
        for shown in self._steps():
            yield av.VideoFrame.from_ndarray(self.rgb(), format="rgb24"), shown

    def _steps(self) -> Iterator[Shown]:
        if self.stated_seconds is not None:
            yield Shown(0.0, self.stated_seconds)
            return
        time = 0.0
        first = int(self._image.info.get("default_image", 0))  # an APNG's poster
        for index in range(first, getattr(self._image, "n_frames", 1)):
            with self._damage_is_named():
                self._image.seek(index)
                self._image.load()
            milliseconds = self._image.info.get("duration") or _UNSTATED_MILLISECONDS
            yield Shown(time, time := time + milliseconds / 1000)

    @contextlib.contextmanager
    def _damage_is_named(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # Pillow's parsers raise errors of many kinds
            raise VideoError(f"it is a damaged {self._format} picture ({error})") from error


def _hdr_tags(file: BinaryIO, format_name: str) -> tuple[int, int] | None:
    """The primaries and transfer of an HDR picture, which Pillow doesn't report."""
    head = file.read(_HEADER_BYTES)
    file.seek(0)
    found = re.search(_COLOUR_TAGS[format_name], head, re.DOTALL) if format_name in _COLOUR_TAGS else None
    return (ord(found[1]), ord(found[2])) if found and ord(found[2]) in HDR_TRANSFERS else None


def _orientation(image: Image.Image) -> Image.Exif:
    """That tag alone. Viewers show a picture whatever state the rest of its EXIF is in."""
    turn = Image.Exif()
    with contextlib.suppress(SyntaxError, struct.error):
        if (value := image.getexif().get(ExifTags.Base.Orientation, 1)) in range(2, 9):
            turn[ExifTags.Base.Orientation] = int(value)
    return turn


def _reduction(image: Image.Image) -> int:
    factor = 1
    while image.width * image.height > KEPT_PIXELS * factor**2:
        factor *= 2
    return factor
