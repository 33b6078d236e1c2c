"""Video as a hardware encoder would hand it to WebRTC."""

from fractions import Fraction

import av


def encode(pictures, fps=30, codec="libx264", pixels="yuv420p", **options):
    """Packets in decoding order, of RGB arrays."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.pix_fmt, encoder.time_base, encoder.framerate = pixels, Fraction(1, fps), fps
    encoder.options = {name: str(value) for name, value in ({"sc_threshold": 0} | options).items()}
    packets = []
    for number, rgb in enumerate(pictures):
        if not number:
            encoder.height, encoder.width = rgb.shape[:2]
        frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
        frame.pts = number
        packets += encoder.encode(frame)
    return packets + encoder.encode()
