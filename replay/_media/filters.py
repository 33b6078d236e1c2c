"""A decoded picture as a player shows it. FFmpeg's filters do the work."""

import functools
import gc
import threading
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from av.filter import Graph
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorPrimaries, ColorTrc

from longwatch.engine._base import Pixels
from longwatch.replay._media.base import VideoError

_MAX_GRAPHS = 12

# Colour matrices, by their numbers in ITU-T H.273.
BT709, UNSPECIFIED, BT601 = 1, 2, 6
_MATRICES = {BT709, 4, 5, BT601, 7, 9}
_UNREADABLE_MATRICES = {
    **dict.fromkeys((8, 16, 17), "YCgCo"),
    10: "BT.2020 constant luminance",
    11: "SMPTE 2085",
    **dict.fromkeys((12, 13), "chroma-derived"),
    14: "ICtCp",
    15: "IPT-C2",
}

_PEAK = 1000 / 203  # the brightest light kept, where white is 1 (in cd/m², ITU-R BT.2408)
_KNEE = 0.85  # light above this is squeezed into what is left below white
_GAMMA = 2.4


def _curve(expression: str, channels: str = "rgb") -> str:
    """In `expression`, ld(0) is the value, from 0 to 1."""
    return "lutrgb=" + ":".join(f"{each}='(st(0,val/maxval);{expression})*maxval+0.5'" for each in channels)


# From an HDR signal to light, where 1 is the peak (ITU-R BT.2100).
_TO_LIGHT: dict[int, list[str]] = {
    ColorTrc.SMPTE2084: [
        _curve(
            "st(0,pow(ld(0),1/78.84375));"
            "10*pow(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)),1/0.1593017578125)"
        )
    ],
    ColorTrc.ARIB_STD_B67: [
        _curve("if(lt(ld(0),0.5),ld(0)*ld(0)/3,(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12)"),
        # A screen multiplies HLG by its luminance to the power of 0.2, which the alpha plane holds here.
        "format=gbrap16le",
        "colorchannelmixer=ar=0.2627:ag=0.678:ab=0.0593:aa=0",
        _curve("pow(ld(0),0.2)", "a"),
        "premultiply=inplace=1",
        "setparams=alpha_mode=straight",
        "format=gbrp16le",
    ],
}
HDR_TRANSFERS = frozenset(_TO_LIGHT)
_TO_BT709: dict[int, str] = {
    ColorPrimaries.BT2020: "rr=1.6605:rg=-0.5876:rb=-0.0728:gr=-0.1246:gg=1.1329:gb=-0.0083:"
    "br=-0.0182:bg=-0.1006:bb=1.1187",
    ColorPrimaries.SMPTE432: "rr=1.2249:rg=-0.2249:gr=-0.0421:gg=1.0421:br=-0.0196:bg=-0.0786:bb=1.0983",
}


class Geometry(NamedTuple):
    """What a picture's track knows of it. PyAV has no fields for these, so they go in its `opaque`."""

    pixel_shape: Fraction = Fraction(1)
    display_matrix: bytes | None = None


def own_display_matrix(picture: av.VideoFrame) -> bytes | None:
    # `picture.side_data` would make it a reference cycle, which holds its pixels until a collection.
    matrix = SideDataContainer(picture).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    return None if matrix is None else bytes(matrix)


def upright_rgb(picture: av.VideoFrame) -> Pixels:
    filters = _filters(picture, max_side=None, multiple=1)
    # Most pictures need only FFmpeg's scaler, which unlike a graph keeps no buffers afterwards.
    if filters or not (picture.colorspace in (*_MATRICES, UNSPECIFIED) or picture.format.is_rgb):
        picture = _run(picture, *filters, "format=rgb24")
    return np.ascontiguousarray(picture.to_ndarray(format="rgb24", threads=1), dtype=np.uint8)


def upright_yuv(picture: av.VideoFrame, max_side: int) -> av.VideoFrame:
    """For an encoder: even sides, and limited-range BT.601, which WebRTC takes untagged video to be."""
    filters = _filters(picture, max_side, multiple=2)
    to_yuv = "format=pix_fmts=yuv420p:color_spaces=smpte170m:color_ranges=tv"
    return _run(picture, *filters, "sidedata=delete", to_yuv)


def _filters(picture: av.VideoFrame, max_side: int | None, multiple: int) -> list[str]:
    """Those that this picture needs. FFmpeg adds the conversions between their formats."""
    filters = ["field"] if picture.interlaced_frame else []  # one of its two instants
    size = _shown_size(picture, max_side, multiple)
    if filters or size != (picture.width, picture.height):
        filters.append("scale={}:{}".format(*size))
    filters += _light_filters(picture)
    if picture.format.has_palette or any(each.is_alpha for each in picture.format.components):
        # Darkening the negative by its opacity lays the picture on white.
        filters += ["format=gbrap", "negate", "premultiply=inplace=1", "negate", "format=rgb24"]
    return filters + _turns(picture)


def _geometry(picture: av.VideoFrame) -> Geometry:
    if isinstance(picture.opaque, Geometry):
        return picture.opaque
    return Geometry(display_matrix=own_display_matrix(picture))


def _shown_size(picture: av.VideoFrame, max_side: int | None, multiple: int) -> tuple[int, int]:
    width, height = float(picture.width * _geometry(picture).pixel_shape), picture.height
    scale = min(1, max_side / max(width, height)) if max_side else 1
    columns, rows = (max(1, round(side * scale) // multiple) * multiple for side in (width, height))
    return columns, rows


def _light_filters(picture: av.VideoFrame) -> list[str]:
    """HDR and wide gamuts to BT.709. The scale filter can too, but takes seconds to build its table."""
    to_light, gamut = _TO_LIGHT.get(picture.color_trc), _TO_BT709.get(picture.color_primaries)
    if not (to_light or gamut):
        return []
    squeezed = f"st(0,ld(0)*{_PEAK});if(gt(ld(0),{_KNEE}),1-pow(1-{_KNEE},2)/(ld(0)+1-2*{_KNEE}),ld(0))"
    return [
        "format=gbrp16le|gbrap16le",
        *(to_light or [_curve(f"pow(ld(0),{_GAMMA})")]),
        *([f"colorchannelmixer={gamut}"] if gamut else []),
        _curve(f"pow(({squeezed if to_light else 'ld(0)'}),1/{_GAMMA})"),
    ]


def _turns(picture: av.VideoFrame) -> list[str]:
    if (matrix := _geometry(picture).display_matrix) is None:
        return []
    # Stored (x, y) is shown at (a x + c y, b x + d y). `picture.rotation` would take a mirror for a turn.
    a, b, _, c, d = memoryview(matrix).cast("i")[:5]
    if is_sideways := abs(b) > abs(a):
        a, d = c, b
    return ["transpose=cclock_flip"] * is_sideways + ["hflip"] * (a < 0) + ["vflip"] * (d < 0)


def _run(picture: av.VideoFrame, *filters: str) -> av.VideoFrame:
    if picture.colorspace in _UNREADABLE_MATRICES:
        raise VideoError(f"its colour matrix, {_UNREADABLE_MATRICES[picture.colorspace]}, is not supported")
    matrix = picture.colorspace if picture.colorspace in _MATRICES else BT601
    source = f"video_size={picture.width}x{picture.height}:pix_fmt={picture.format.name}:time_base=1"
    # With these unknown, FFmpeg converts the matrix and range only, and never refuses a rare value.
    tags = "setparams=field_mode=prog:color_primaries=unknown:color_trc=unknown"
    if not (picture.format.is_rgb or picture.format.has_palette):
        source += f":colorspace={matrix}:range={picture.color_range}"
        tags += f":colorspace={matrix}"
    try:
        graph, lock = _graph(f"buffer={source}", tags, *filters, "buffersink")
        with lock:
            graph.vpush(picture)
            return graph.vpull()
    except av.MemoryError:
        raise
    except av.FFmpegError as error:
        raise VideoError(f"its {picture.format.name} pictures can't be converted: {error.strerror}") from None


@functools.lru_cache(maxsize=_MAX_GRAPHS)
def _graph(*filters: str) -> tuple[Graph, threading.Lock]:
    """No filter here remembers a picture, so videos of one kind can share a graph."""
    # One that has left the cache is a reference cycle, and holds whole pictures. But collecting stops every
    # thread, and with more kinds than the cache holds, each picture comes here.
    cache = _graph.cache_info()
    if cache.currsize == _MAX_GRAPHS and cache.misses % _MAX_GRAPHS == 0:
        gc.collect()
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(*(graph.add(*each.split("=", 1)) for each in filters)).configure()
    return graph, threading.Lock()
