"""What every benchmark is reduced to, so that the runner needs no code of its own for any of them.

Every time is in seconds of the video's own clock, whatever the playback's start.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

OFFLINE_BENCHMARKS = ("mvbench", "videomme", "egoschema", "longvideobench")

Kind = Literal["choice", "count", "yes_no", "proactive", "open"]
Prompts = Literal["publisher", "hermes"]  # whose prompts are asked, and so whose rule reads the replies


@dataclass(frozen=True)
class Video:
    """A video file, a folder of images, or a `.npy` array of shape (frames, height, width, 3)."""

    name: str  # for messages and results; the same wherever the videos are kept
    path: Path | None = None  # None: not found, or no folder of videos was given
    kind: Literal["file", "images", "array"] = "file"
    fps: float = 1.0  # of images and arrays: frame i is at i / fps
    images: tuple[Path, ...] = field(default=(), compare=False, repr=False)  # in order of play


@dataclass(frozen=True)
class Cue:
    """A subtitle."""

    start: float
    end: float
    text: str

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@dataclass(frozen=True)
class Polling:
    """How a proactive question finds its time.

    `prompt` is asked at each of `times` until a reply `fires`. The question's own prompt is then asked
    at that same time, which the result keeps as `fired_at`. If no reply fires, the result's reply is "".
    """

    prompt: str
    times: tuple[float, ...]
    target: float  # the right time; for scoring only
    max_tokens: int = 8

    @staticmethod
    def fires(reply: str) -> bool:
        return "yes" in reply.lower()


@dataclass(frozen=True)
class Question:
    id: str  # unique in its benchmark, and the same on every load
    task: str
    kind: Kind
    text: str  # as the annotations word it
    prompt: str  # all that the model is told: instructions, options, and earlier questions where allowed
    time: float | None = None  # sees frames up to here, inclusive. None, or past the end: all of the playback
    prefill: str = ""  # starts the answer
    max_tokens: int = 16
    polling: Polling | None = None  # such a question is alone in its playback, and `time` is its last poll
    # For scoring only.
    options: tuple[str, ...] = ()  # without letters
    answer: str | None = None  # a letter, a count, Yes or No, or free text; None where it is withheld
    groups: Mapping[str, str] = field(default_factory=dict)  # further breakdowns, such as duration: long


@dataclass(frozen=True)
class Playback:
    """One pass over a video, into one fresh stream.

    It shows at least one frame, the one on screen at `start`, even when `end` equals `start`.
    """

    video: Video
    questions: tuple[Question, ...]  # in order of time; those without one come last
    start: float = 0.0
    end: float | None = None  # inclusive; None: the end of the video
    cues: tuple[Cue, ...] = field(default=(), repr=False)  # in order of their middles
    # False: each question has the playback's earlier (prompt, reply) pairs as its history, and is remembered.
    independent: bool = True

    def cues_between(self, previous: float | None, following: float | None) -> list[tuple[str, float]]:
        """The (text, time) pairs to add between two consecutive sampled frames, given by their times.

        `previous` is None before the first frame, and `following` after the last. A cue goes in at its
        middle, and only if a sampled frame falls inside it.
        """
        first = 0 if previous is None else bisect_left(self.cues, previous, key=lambda cue: cue.middle)
        last = None if following is None else bisect_left(self.cues, following, key=lambda cue: cue.middle)
        frames = [time for time in (previous, following) if time is not None]
        return [
            (cue.text, max(cue.middle, 0.0))
            for cue in self.cues[first:last]
            if any(cue.start < time < cue.end for time in frames)
        ]


@dataclass(frozen=True)
class Benchmark:
    name: str
    playbacks: tuple[Playback, ...]
    prompts: Prompts = "publisher"
    notes: tuple[str, ...] = ()  # oddities of the annotations, one line each, to show the user once

    def questions(self) -> Iterator[Question]:
        for playback in self.playbacks:
            yield from playback.questions

    def missing_videos(self) -> list[str]:
        return sorted({playback.video.name for playback in self.playbacks if playback.video.path is None})
