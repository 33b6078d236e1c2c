"""Questions about one video file, or about a saved memory of one."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from longwatch.engine._base import (
    SCOPES,
    Answer,
    EngineConfig,
    Exchange,
    Frame,
    InputError,
    NoFramesError,
    Sighting,
    check_choice,
    check_count,
)
from longwatch.replay._media import prefetched, read_frames, video_duration
from longwatch.replay._run import memory_file
from longwatch.replay._run.progress_bar import progress

if TYPE_CHECKING:
    from longwatch.engine import AnswerStream, Stream

POLL_SECONDS = 0.2

_search_progress = functools.partial(progress, "frames looked at", None, log_seconds=5)


@dataclass(frozen=True)
class Footage:
    """`video` is watched up to `at` seconds, and saved to `memory`. With no video, `memory` is read."""

    video: Path | None
    memory: Path | None = None
    at: float | None = None

    def __post_init__(self) -> None:
        if self.video is None and self.memory is None:
            raise InputError("give a video, or --memory with a file that was saved earlier")
        if self.at is not None and self.video is None:
            raise InputError("--at needs a video: a saved memory holds all that was watched")
        if self.at is not None and not 0 <= self.at < math.inf:
            raise InputError(f"--at must be a number of seconds from 0 up, not {self.at}")


def ask_video(
    footage: Footage, questions: Sequence[str], config: EngineConfig, max_tokens: int, scope: str
) -> Iterator[Answer]:
    """To the journal the questions are one conversation. The KV memory answers each on its own."""
    check_count("--max-tokens", max_tokens)
    check_choice("scope", scope, SCOPES)
    if not all(question.strip() for question in questions):
        raise InputError("a question is empty")
    if scope == "past" and not config.journal_mb:
        raise InputError("--scope past needs the journal, which --journal-mb 0 turns off")

    def rehearse(stream: "Stream") -> None:
        for question in questions:
            with suppress(NoFramesError):
                stream.ask(question, max_tokens=max_tokens)

    with _watched(footage, config, rehearse) as stream:
        history: list[Exchange] = []
        for question in questions:
            ask = functools.partial(stream.ask_stream, question, max_tokens, remember=False, scope=scope)
            answer = _awaited(ask(history=history))
            if history and answer.scope == "memory":
                answer = _awaited(ask())
            if stream.journal.is_on and stream.journal.keyframes and scope != "memory":
                history.append((question, answer.text))
            yield answer


def find_in_video(footage: Footage, text: str, config: EngineConfig) -> list[Sighting]:
    if not text.strip():
        raise InputError("the text to find is empty")
    if not config.journal_mb:
        raise InputError("find needs the journal, which --journal-mb 0 turns off")
    with _watched(footage, config, lambda stream: stream.find(text)) as stream:
        if not stream.journal.keyframes:
            raise InputError(f"{footage.memory} has no journal to search: watch its video again")
        with _search_progress() as advance:
            return stream.find(text, on_look=advance)


@contextmanager
def _watched(
    footage: Footage, config: EngineConfig, rehearse: Callable[["Stream"], object]
) -> Iterator["Stream"]:
    """`rehearse` gets the empty stream, so that what it refuses is not refused after the whole video."""
    video, memory = footage.video, footage.memory
    duration = video_duration(video) if video else None
    if memory:
        (memory_file.check_writable if video else memory_file.check_readable)(memory)

    from longwatch.engine import Engine

    with (
        Engine(**dataclasses.asdict(config)) as engine,
        memory_file.restore(engine, memory) if memory and not video else engine.open_stream() as stream,
    ):
        if video:
            rehearse(stream)
            end, total = math.inf if footage.at is None else footage.at, None
            if duration is not None:
                total = (
                    math.floor(end * engine.fps) + 1 if end < duration else math.ceil(duration * engine.fps)
                )
            frames = prefetched(read_frames(video, engine.fps, end=end))
            with closing(frames), progress("frames", total) as advance:
                stream.add_frames(_counted(frames, advance))
            if memory:
                memory_file.save(stream, memory)
        yield stream


def _awaited(pieces: "AnswerStream") -> Answer:
    # In this order, so that Ctrl-C cancels the answer before its thread is waited for.
    with ThreadPoolExecutor(1) as pool, pieces, _search_progress() as advance:
        answering, shown = pool.submit(pieces.result), 0
        while wait([answering], POLL_SECONDS).not_done:
            while shown < pieces.looks:
                shown += 1
                advance()
        return answering.result()


def _counted(frames: Iterable[Frame], advance: Callable[[], None]) -> Iterator[Frame]:
    for frame in frames:
        yield frame
        advance()
