"""Frames on their way in. Converting one is heavy, so it is done late, on a thread, and only if needed."""

import io
import threading
from collections.abc import Callable

import av
import cv2
import numpy as np
from PIL import Image, ImageOps, JpegImagePlugin, PngImagePlugin

from longwatch.engine import InputError
from longwatch.engine._base import Pixels
from longwatch.replay._media import upright_rgb
from longwatch.server._base import RefusalError, limits

PREVIEW_SIDE = 960
READERS = {b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile, b"\x89PNG": PngImagePlugin.PngImageFile}


class Picture:
    """One frame. Ingest and the page's preview may read it from two threads at once."""

    def __init__(self, pixel_count: int, convert: Callable[[], Pixels]) -> None:
        self.pixel_count = pixel_count
        self._convert = convert
        self._lock = threading.Lock()
        self._rgb: Pixels | None = None
        self._preview: bytes | None = None

    @classmethod
    def of(cls, rgb: Pixels) -> "Picture":
        return cls(rgb.shape[0] * rgb.shape[1], lambda: rgb)

    @classmethod
    def of_frame(cls, frame: av.VideoFrame) -> "Picture":
        return cls(frame.width * frame.height, lambda: upright_rgb(frame))

    def rgb(self) -> Pixels:
        with self._lock:
            if self._rgb is None:
                self._rgb = self._convert()
            return self._rgb

    def preview_jpeg(self) -> bytes:
        if self._preview is None:
            rgb = self.rgb()
            scale = min(1, PREVIEW_SIDE / max(rgb.shape))
            size = (max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale)))
            bgr = cv2.cvtColor(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
            self._preview = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
        return self._preview


def decode_image(data: bytes) -> Picture:
    """A JPEG or PNG as a viewer would show it: upright, and on white where it is transparent."""
    reader = next((reader for magic, reader in READERS.items() if data.startswith(magic)), None)
    if reader is None:
        cause = "is not a JPEG or PNG" if data else "is empty"
        raise InputError(f"The body {cause}. Send the image's own bytes, as `curl --data-binary @FILE` does.")
    try:
        with reader(io.BytesIO(data)) as image:  # reads only the header
            if image.width * image.height > limits.MAX_PIXELS:
                message = (
                    f"The image is {image.width}x{image.height}; the limit is {limits.MAX_PIXELS:,} pixels."
                )
                raise RefusalError(413, "too_large", message)
            return Picture.of(_flatten(ImageOps.exif_transpose(image)))
    except (RefusalError, MemoryError):
        raise
    except Exception as error:  # Pillow's parsers raise errors of many kinds
        raise InputError(f"The image is damaged: {error}") from error


def _flatten(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip and not scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert("RGB"), dtype=np.uint8)
