"""Frames on their way in. Converting one is heavy, so it is done late, on a thread, and only if needed."""

import io
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import av
import cv2

from longwatch.engine import InputError
from longwatch.engine._base import Pixels
from longwatch.replay._media import Still, VideoError, picture_format, upright_rgb
from longwatch.server._base import RefusalError, limits

PREVIEW_SIDE = 960
OTHER_FORMATS = {b"GIF8": "GIF", b"ftyphe": "HEIC", b"ftypmif": "HEIC", b"ftyp": "MP4", b"%PDF": "PDF"}

# Decoding takes several times a picture's size, which each thread's allocator then keeps.
_decoders = ThreadPoolExecutor(2, "longwatch-image")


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

    @property
    def was_previewed(self) -> bool:
        return self._preview is not None

    def preview_jpeg(self) -> bytes:
        if self._preview is None:
            rgb = self.rgb()
            scale = min(1, PREVIEW_SIDE / max(rgb.shape))
            size = (max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale)))
            bgr = cv2.cvtColor(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
            self._preview = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
        return self._preview


def decode_image(data: bytes) -> Picture:
    """A JPEG or PNG as a viewer would show it, and smaller if it is very large."""
    name = picture_format(data[:16])
    if name not in ("JPEG", "PNG"):
        name = name or next((each for mark, each in OTHER_FORMATS.items() if mark in data[:12]), None)
        if name:
            raise InputError(f"The body is {name}, not a JPEG or PNG.")
        cause = "is not a JPEG or PNG" if data else "is empty"
        raise InputError(f"The body {cause}. Send the image's own bytes, as `curl --data-binary @FILE` does.")
    try:
        still = Still(io.BytesIO(data), name)
        if still.pixel_count > limits.MAX_PIXELS:
            message = f"The image is {still.width}x{still.height}; the limit is {limits.MAX_PIXELS:,} pixels."
            raise RefusalError(413, "too_large", message)
        return Picture.of(_decoders.submit(still.rgb).result())
    except VideoError as error:
        raise error.about("The image") from None
