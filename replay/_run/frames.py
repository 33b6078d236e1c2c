"""A benchmark's video as timed frames, whether it is a file, a folder of images or an array."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from longwatch.engine._base import Frame, Pixels
from longwatch.replay._datasets import Playback, Video
from longwatch.replay._media import (
    TIME_TOLERANCE,
    Shown,
    VideoError,
    decode_pictures,
    measured_duration,
    prefetched,
    read_frames,
    sample,
    upright_rgb,
)

LazyPixels = Callable[[], Pixels]  # only sampled pictures are loaded or converted


class Text(NamedTuple):
    text: str
    time: float


Event = Frame | Text


@dataclass(frozen=True)
class Sampling:
    start: float
    fps: float
    max_frames: int | None = None


def uniform_sampling(start: float, end: float, until: float, fps: float, max_frames: int) -> Sampling:
    """At most `max_frames`, spread evenly over what a question at `until` sees of `start` to `end`."""
    seen = min(until, end) - start  # seconds
    if seen * fps < max_frames - TIME_TOLERANCE:
        return Sampling(start, fps, max_frames)
    if until >= end:
        return Sampling(start, max_frames / seen, max_frames)
    # A question in mid-video may be about the present, so the last frame is at its time.
    return Sampling(start, (max_frames - 1) / seen, max_frames) if max_frames > 1 else Sampling(until, fps, 1)


def playback_end(playback: Playback) -> float:
    video = playback.video
    if video.kind == "file":
        duration = measured_duration(_path(video))
    else:
        duration = max(shown.end for _, shown in pictures(video))
    return duration if playback.end is None else min(duration, playback.end)


class Timeline:
    """Reads ahead, but hands out nothing that is later than the time asked for."""

    def __init__(self, playback: Playback, sampling: Sampling) -> None:
        self._events = prefetched(_events(playback, sampling))
        self._next: Event | None = None

    def until(self, time: float) -> Iterator[Event]:
        while True:
            self._next = self._next or next(self._events, None)
            if self._next is None or self._next.time > time + TIME_TOLERANCE:
                return
            event, self._next = self._next, None
            yield event

    def close(self) -> None:
        self._events.close()


def _events(playback: Playback, sampling: Sampling) -> Generator[Event, None, None]:
    """The sampled frames, with the subtitles between them."""
    previous = None
    with closing(_frames(playback, sampling)) as frames:
        for frame in itertools.islice(frames, sampling.max_frames):
            yield from itertools.starmap(Text, playback.cues_between(previous, frame.time))
            yield frame
            previous = frame.time
    yield from itertools.starmap(Text, playback.cues_between(previous, None))


def pictures(
    video: Video, start: float = 0.0, fps: float | None = None
) -> Generator[tuple[LazyPixels, Shown], None, None]:
    """Every picture from one at or before `start`, or with `fps` at least those that it samples.

    There is at least one, or else a `VideoError`.
    """
    path = _path(video)
    if video.kind == "file":
        with closing(decode_pictures(path, start, fps)) as decoded:
            for picture, shown in decoded:
                yield partial(upright_rgb, picture), shown
        return
    count = len(video.images) if video.kind == "images" else len(_open_array(path))
    if count == 0:
        raise VideoError(f"{path} holds no frames")
    for index in range(min(int(start * video.fps), count - 1), count):
        load = partial(_image, video.images[index]) if video.kind == "images" else partial(_row, path, index)
        yield load, Shown(index / video.fps, (index + 1) / video.fps)


def _frames(playback: Playback, sampling: Sampling) -> Generator[Frame, None, None]:
    end = math.inf if playback.end is None else max(playback.end, sampling.start)
    is_empty = True
    with closing(pictures(playback.video, sampling.start, sampling.fps)) as source:
        for load, time in sample(source, sampling.fps, sampling.start, end):
            is_empty = False
            yield Frame(load(), time)
    if is_empty:  # Annotations do start past a video's end, and the publishers' loaders clamp them.
        load, _ = deque(pictures(playback.video, sampling.start), maxlen=1)[0]
        yield Frame(load(), sampling.start)


def _path(video: Video) -> Path:
    if video.path is None:
        raise VideoError(f"{video.name} was not found in the folder of videos")
    return video.path


def _image(path: Path) -> Pixels:
    with closing(read_frames(path)) as frames:
        return next(frames).rgb


def _open_array(path: Path) -> Pixels:
    try:
        array: Pixels = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError) as error:
        raise VideoError(f"{path} is not an array of frames: {error}") from None
    if array.dtype != np.uint8 or array.ndim != 4 or array.shape[-1] != 3:
        raise VideoError(f"{path} holds {array.dtype} {array.shape}, not uint8 (frames, height, width, 3)")
    return array


def _row(path: Path, index: int) -> Pixels:
    # Mapped afresh for each frame: pages of a lasting map would add up to the whole file in process memory.
    return np.array(_open_array(path)[index])
