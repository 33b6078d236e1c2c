"""Small generated video files."""

import subprocess
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from support.needs import need_program

INPUTS = Path(__file__).parent / "inputs"  # generated after common bug reports against video tools

_BITS = 12
_STRIPE = 8  # pixels


def write_clip(path, frames, fps=1, *, codec=None, stamps=None, rotation=0, mirror=False):
    """Encode RGB arrays of one even size. `stamps`, each frame's time in seconds, makes the rate vary."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = codec or {".webm": "libvpx", ".avi": "mpeg4"}.get(path.suffix, "libx264")
    rate = Fraction(fps).limit_denominator(1001)
    time_base = 1 / rate if stamps is None else Fraction(1, 1000)
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream(codec, rate=rate, options={"g": "12"})
        stream.codec_context.time_base = time_base
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        for index, rgb in enumerate(frames):
            if index == 0:
                stream.height, stream.width = rgb.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
            frame.time_base = time_base
            frame.pts = index if stamps is None else round(stamps[index] * 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def ffmpeg(*arguments):
    """Run the program, and give its output's path. Strings are split at spaces, and paths are not."""
    words = [word for each in arguments for word in (each.split() if isinstance(each, str) else [each])]
    subprocess.run(
        [need_program("ffmpeg"), "-v", "error", "-y", *words],
        check=True,
        stdin=subprocess.DEVNULL,
        timeout=120,
    )
    return arguments[-1]


def numbered_frame(number):
    """A 96 x 64 picture whose stripes spell `number` in binary, and survive compression."""
    bits = np.array([number >> bit & 1 for bit in range(_BITS)], np.uint8)
    return np.tile(np.repeat(bits * 255, _STRIPE)[None, :, None], (64, 1, 3))


def frame_number(rgb):
    stripes = rgb.reshape(rgb.shape[0], _BITS, -1).mean(axis=(0, 2))
    return sum(1 << bit for bit in range(_BITS) if stripes[bit] > 127)


def numbered_clip(path, seconds, fps=1, **options):
    """A clip whose frames are numbered from 0; read them with `frame_number`."""
    return write_clip(path, map(numbered_frame, range(round(seconds * fps))), fps, **options)


def card_clip(path, words, fps=1):
    """A clip that shows each word on a card for one second."""
    from support.cards import card

    return write_clip(path, (card(word) for word in words for _ in range(fps)), fps)
