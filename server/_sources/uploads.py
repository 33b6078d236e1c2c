"""Files that a browser can't play itself. The server plays each once, and keeps none."""

import contextlib
import functools
import itertools
import threading
import time
from pathlib import Path

import av

from longwatch.engine import InputError
from longwatch.replay._media import decode_pictures, video_duration
from longwatch.server._base import RefusalError, limits
from longwatch.server._sources.inputs import Frames, Input, play_file

# Formats that hold their own video. A playlist would have FFmpeg open the paths and URLs in it.
FORMATS = "asf,avi,dv,flv,gif,matroska,mov,mpeg,mpegts,mxf,ogg,yuv4mpegpipe"
SLACK_SECONDS = 2  # an undamaged file's header may be out by this much


def check_upload(path: Path) -> None:
    if path.stat().st_size == 0:
        raise InputError("The file is empty.")
    try:
        options = {"format_whitelist": FORMATS}
        with av.open(str(path), container_options=options, metadata_errors="replace") as container:
            codecs = [stream.codec_context for stream in container.streams.video]
            if any(codec and codec.width * codec.height > limits.MAX_PIXELS for codec in codecs):
                message = f"The video is over the limit of {limits.MAX_PIXELS:,} pixels."
                raise RefusalError(413, "too_large", message)
        with contextlib.closing(decode_pictures(path)) as pictures:
            next(pictures)
    except (av.FFmpegError, InputError):
        raise InputError("The file is not a video that can be read.") from None


def play_upload(path: Path, start: float) -> Input:
    return Input("upload", functools.partial(_play_and_delete, path, start), reconnects=False)


def _play_and_delete(path: Path, start: float, stop: threading.Event) -> Frames:
    try:
        stated, started_at = video_duration(path) or 0, time.monotonic() - start
        with contextlib.closing(play_file(path, stop, start)) as frames:
            yield from itertools.islice(frames, 1)
            # It is open now, so where the system allows, not even a crash leaves it behind.
            with contextlib.suppress(PermissionError):
                path.unlink()
            yield from frames
    finally:
        path.unlink(missing_ok=True)
    if (played := time.monotonic() - started_at) < stated - SLACK_SECONDS:
        raise InputError(f"its pictures end at {played:.0f} s of {stated:.0f} s")
