"""What a `--source` names: a network camera, a local one or a file. Each is read on a thread of its own."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path

import av

from longwatch.engine import InputError
from longwatch.replay._media import Ticks, decode_pictures, sample, video_duration
from longwatch.server._base import check_stream_name
from longwatch.server._sources.cameras import Demand, Frames, read_camera

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "srt", "http", "https")
NETWORK_OPTIONS = {
    "rtsp_transport": "tcp",  # over UDP, lost packets smear the picture
    "live_start_index": "-1",  # HLS would start three segments behind
}


@dataclass(frozen=True)
class Input:
    kind: str
    read: Callable[[Demand], Frames] = field(repr=False)


def parse_sources(sources: tuple[str, ...]) -> dict[str, Input]:
    """An address can hold a password, so no message repeats it unless it is the path of a file."""
    inputs: dict[str, Input] = {}
    for source in sources:
        name, _, address = source.partition("=")
        if not address or "://" in name:
            raise InputError("--source takes NAME=ADDRESS, such as door=rtsp://192.168.1.20/stream")
        check_stream_name(name)
        if name in inputs:
            raise InputError(f"two sources are named '{name}'")
        inputs[name] = _parse_address(name, address)
    return inputs


def _parse_address(name: str, address: str) -> Input:
    scheme, is_url, rest = address.partition("://")
    if is_url and scheme.lower() in SCHEMES:
        return Input(
            "network", functools.partial(read_camera, f"{scheme.lower()}://{rest}", None, NETWORK_OPTIONS)
        )
    if address.startswith("/dev/") or address.startswith("camera:"):
        return Input("camera", functools.partial(read_camera, *_camera(address.removeprefix("camera:"))))
    path = Path(address).expanduser()
    if is_url or ("@" in address and not path.exists()):
        raise InputError(f"source '{name}' is no file, and no URL that starts with {', '.join(SCHEMES)}")
    video_duration(path)
    return Input("file", functools.partial(_loop_file, path))


def _camera(device: str) -> tuple[str, str, dict[str, str]]:
    if sys.platform == "darwin":
        return f"{device}:none", "avfoundation", {"framerate": "30"}
    if sys.platform == "win32":
        return f"video={device}", "dshow", {}
    return f"/dev/video{device}" if device.isdigit() else device, "v4l2", {}


def _loop_file(path: Path, demand: Demand) -> Frames:
    """The file's pictures in real time, for ever."""
    zero_at, start = time.monotonic(), 0.0
    while not demand.stop.is_set():
        start, end = yield from _play_file(path, zero_at, start, demand)
        zero_at = max(zero_at + end, time.monotonic() - start - 1)  # a slow machine doesn't hurry for ever
        demand.stop.wait(zero_at + start - time.monotonic())


def _play_file(
    path: Path, zero_at: float, start: float, demand: Demand
) -> Generator[av.VideoFrame, None, tuple[float, float]]:
    """Until it ends, or another rate is wanted. Returns where to go on from, and its length if it ended."""
    fps = 1 / (interval := demand.interval())
    with contextlib.closing(decode_pictures(path, start, fps)) as pictures:
        for picture, shown in pictures:
            for _, at in sample([(picture, shown)], fps, start, shown.end):
                if demand.stop.wait(zero_at + at - time.monotonic()):
                    return at, 0
                yield picture
                if demand.interval() != interval:
                    return Ticks(0, 1 / demand.interval()).first_from(at + interval / 2), 0
    return 0, shown.end
