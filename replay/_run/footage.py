"""Watching one video file into a stream, from where its saved memory ends."""

import dataclasses
import hashlib
import itertools
import logging
import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2

from longwatch.engine._base import EngineConfig, Frame, InputError, Pixels
from longwatch.replay._media import TIME_TOLERANCE, prefetched, read_frames, video_duration
from longwatch.replay._run import memory_file
from longwatch.replay._run.progress_bar import progress
from longwatch.replay._run.video_subtitles import Subtitle, read_subtitles, subtitles_of

if TYPE_CHECKING:
    from longwatch.engine import Stream

logger = logging.getLogger(__name__)

SAVE_SECONDS = 60.0  # of watching: the most that a crash can lose
MAX_RUN_FRAMES = 30
# Decoding goes on for as long as the model takes over a new slide, so that neither waits for the other.
MAX_AHEAD_RUNS, MAX_AHEAD_BYTES = 64, 384 * 2**20


@dataclass(frozen=True)
class Footage:
    """`video` is watched up to `at` seconds, and saved to `memory`. With no video, `memory` is read."""

    video: Path | None
    memory: Path | None = None
    at: float | None = None
    subtitles: Path | None = None  # in place of those beside the video or inside it

    def __post_init__(self) -> None:
        if self.video is None and self.memory is None:
            raise InputError("give a video, or --memory with a file that was saved earlier")
        if self.at is not None and self.video is None:
            raise InputError("--at needs a video: a saved memory holds all that was watched")
        if self.subtitles is not None and self.video is None:
            raise InputError("--subtitles needs the video that they belong to")
        if self.at is not None and not 0 <= self.at < math.inf:
            raise InputError(f"--at must be a number of seconds from 0 up, not {self.at}")

    @property
    def end(self) -> float:
        return math.inf if self.at is None else self.at


@contextmanager
def watched(
    footage: Footage, config: EngineConfig, rehearse: Callable[["Stream"], object]
) -> Iterator["Stream"]:
    """`rehearse` gets an empty stream, so that what it refuses is not refused after the whole video."""
    video, memory = footage.video, footage.memory
    if video is None:
        assert memory is not None
        held = memory_file.check_readable(memory)
        if held.get("is_whole") is False:
            logger.warning(
                "%s holds %s only up to %g s. Give the video to go on", memory, held["name"], held["until"]
            )
    else:
        duration, identity = video_duration(video), memory_file.identity_of(video)
        held = memory_file.check_is_of(memory, identity) if memory else {}
        if held.get("until", 0) > footage.end:
            raise InputError(f"{memory} has watched up to {held['until']:g} s, and can't go back to --at")
        if memory and not held.get("is_whole"):
            memory_file.check_writable(memory)
        subtitles = _subtitles(footage, video, config)

    from longwatch.engine import Engine

    with Engine(**dataclasses.asdict(config)) as engine:
        if video and not held.get("is_whole"):
            with engine.open_stream() as empty:
                rehearse(empty)
        is_saved = bool(held) or video is None
        with memory_file.restore(engine, memory) if memory and is_saved else engine.open_stream() as stream:
            if video:
                _check_journal(stream, memory)
                stream.note.setdefault("video", identity)
                _Watching(stream, footage, engine.fps, duration).run(video, subtitles)
            yield stream


def _subtitles(footage: Footage, video: Path, config: EngineConfig) -> list[Subtitle]:
    if not config.journal_mb:
        if footage.subtitles:
            raise InputError("--subtitles needs the journal, which --journal-mb 0 turns off")
        return []
    subtitles = read_subtitles(footage.subtitles) if footage.subtitles else subtitles_of(video)
    return [each for each in subtitles if each[1] <= footage.end]


def _check_journal(stream: "Stream", memory: Path | None) -> None:
    """A journal that missed a part of the video would say that nothing happened there."""
    if stream.seen_until is not None and stream.journal.is_on != bool(stream.journal.keyframes):
        made = "with" if stream.journal.keyframes else "without"
        raise InputError(f"{memory} was made {made} a journal, unlike this run. {memory_file.LEFT_ALONE}")


class _Watching:
    def __init__(self, stream: "Stream", footage: Footage, fps: float, duration: float) -> None:
        self._stream, self._footage, self._fps, self._duration = stream, footage, fps, duration
        self._note: dict[str, Any] = stream.note["video"]
        self._saved = stream.seen_until, dict(self._note)
        self._has_run_out = False  # set by the decoding thread

    def run(self, video: Path, subtitles: list[Subtitle]) -> None:
        digest = hashlib.sha256(repr(subtitles).encode()).hexdigest()
        if subtitles and self._note.get("subtitles") != digest:  # if they are gone, the memory keeps its own
            self._stream.set_subtitles(subtitles)
            self._note["subtitles"] = digest
        try:
            if not self._note.get("is_whole"):
                self._watch(video)
                self._note["is_whole"] = self._has_run_out
        except KeyboardInterrupt:
            if self._save():
                logger.info("Saved up to %g s. The same command goes on from there", self._stream.seen_until)
            raise
        self._save()

    def _watch(self, video: Path) -> None:
        stream, fps, end = self._stream, self._fps, self._footage.end
        done = 0 if stream.seen_until is None else round(stream.seen_until * fps) + 1
        total = math.floor(end * fps) + 1 if end < self._duration else math.ceil(self._duration * fps)
        runs = prefetched(_in_runs(self._frames(video, start=done / fps)), _runs_ahead)
        frames = itertools.chain.from_iterable(runs)
        with closing(runs), progress("frames", total if done < total else None, done) as advance:
            while first := next(frames, None):
                self._save()
                stream.add_frames(_for_a_while(itertools.chain([first], frames), advance))

    def _frames(self, video: Path, start: float) -> Generator[Frame, None, None]:
        """Only reading on shows whether `--at` left something out, since a header may say too little."""
        with closing(read_frames(video, self._fps, start=start)) as frames:
            for frame in frames:
                if frame.time > self._footage.end + TIME_TOLERANCE:
                    return
                yield frame
        self._has_run_out = True

    def _save(self) -> bool:
        """False if there is no file to save to, or nothing to save yet."""
        stream, memory = self._stream, self._footage.memory
        if memory is None or stream.seen_until is None:
            return False
        self._note.setdefault("is_whole", False)
        if (state := (stream.seen_until, dict(self._note))) != self._saved:
            memory_file.save(stream, memory)
            self._saved = state
        return True


def _in_runs(frames: Generator[Frame, None, None]) -> Generator[list[Frame], None, None]:
    """Equal frames share one array, so decoding gets far ahead while the model reads a slide."""
    run: list[Frame] = []
    with closing(frames):
        for frame in frames:
            if run and (len(run) == MAX_RUN_FRAMES or not _are_equal(run[0].rgb, frame.rgb)):
                yield run
                run = []
            run.append(frame._replace(rgb=run[0].rgb) if run else frame)
    if run:
        yield run


def _runs_ahead(run: list[Frame]) -> int:
    return min(MAX_AHEAD_RUNS, MAX_AHEAD_BYTES // run[0].rgb.nbytes)


def _are_equal(rgb: Pixels, other: Pixels) -> bool:
    return rgb.shape == other.shape and cv2.norm(rgb, other, cv2.NORM_INF) == 0


def _for_a_while(frames: Iterator[Frame], advance: Callable[[], None]) -> Iterator[Frame]:
    deadline = time.monotonic() + SAVE_SECONDS
    for frame in frames:
        yield frame
        advance()
        if time.monotonic() > deadline:
            return
