"""Questions about one video file."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from longwatch.engine._base import Answer, EngineConfig, Frame, InputError, NoFramesError, check_count
from longwatch.replay._media import prefetched, read_frames, video_duration
from longwatch.replay._run.progress_bar import progress


def ask_video(
    video: Path,
    questions: Sequence[str],
    config: EngineConfig,
    *,
    at: float | None = None,
    max_tokens: int = 128,
) -> Iterator[Answer]:
    """Watch `video` up to `at` seconds, or to its end, and then answer each question on its own."""
    # All that can be refused without the model is refused before it loads.
    check_count("--max-tokens", max_tokens)
    if at is not None and not 0 <= at < math.inf:
        raise InputError(f"--at must be a number of seconds from 0 up, not {at}")
    if not all(question.strip() for question in questions):
        raise InputError("a question is empty")
    end, duration = math.inf if at is None else at, video_duration(video)

    from longwatch.engine import Engine

    with Engine(**dataclasses.asdict(config)) as engine, engine.open_stream() as stream:
        for question in questions:  # one that is too long is refused now, not after the whole video
            with suppress(NoFramesError):
                stream.ask(question, max_tokens=max_tokens)
        total = None
        if duration is not None:
            total = math.floor(end * engine.fps) + 1 if end < duration else math.ceil(duration * engine.fps)
        frames = prefetched(read_frames(video, engine.fps, end=end))
        with closing(frames), progress("frames", total) as advance:
            stream.add_frames(_counted(frames, advance))
        for question in questions:
            yield stream.ask(question, max_tokens=max_tokens, remember=False)


def _counted(frames: Iterable[Frame], advance: Callable[[], None]) -> Iterator[Frame]:
    for frame in frames:
        yield frame
        advance()
