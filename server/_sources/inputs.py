"""What a `--source` names: a network camera, a local one or a file. Each is read on a thread of its own."""

import contextlib
import functools
import sys
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path

import av

from longwatch.engine import InputError
from longwatch.replay._media import decode_pictures, video_duration
from longwatch.server._base import check_stream_name

OPEN_SECONDS = 15
READ_SECONDS = 8
REPEAT_SECONDS = 1  # a file's still picture is given again this often, or it would look stalled
SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "srt", "http", "https")

Frames = Generator[av.VideoFrame, None, None]


@dataclass(frozen=True)
class Input:
    kind: str
    read: Callable[[threading.Event], Frames] = field(repr=False)  # stops soon after the event is set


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
        options = {"rtsp_transport": "tcp"}  # over UDP, lost packets smear the picture
        return Input("network", functools.partial(_read_live, f"{scheme.lower()}://{rest}", None, options))
    if address.startswith("/dev/") or address.startswith("camera:"):
        return Input("camera", functools.partial(_read_live, *_camera(address.removeprefix("camera:"))))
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


def _read_live(address: str, driver: str | None, options: dict[str, str], stop: threading.Event) -> Frames:
    timeout = (OPEN_SECONDS, READ_SECONDS)
    with av.open(address, "r", driver, options, timeout=timeout, metadata_errors="replace") as container:
        if not container.streams.video:
            raise InputError("it has no video")
        video = container.streams.video[0]
        for packet in container.demux(video):
            if stop.is_set():
                return
            with contextlib.suppress(av.InvalidDataError):  # the next key frame repairs the picture
                yield from video.decode(packet)


def _play_file(path: Path, stop: threading.Event) -> Frames:
    """The file's pictures in real time."""
    started_at = time.monotonic()
    with contextlib.closing(decode_pictures(path)) as pictures:
        for picture, shown in pictures:
            while True:
                yield picture
                remaining = started_at + shown.end - time.monotonic()
                if stop.wait(min(max(remaining, 0), REPEAT_SECONDS)):
                    return
                if remaining <= REPEAT_SECONDS:
                    break


def _loop_file(path: Path, stop: threading.Event) -> Frames:
    while not stop.is_set():
        yield from _play_file(path, stop)
