"""Plain data that crosses the engine's boundary. This module needs no torch."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # (height, width, 3), RGB
Exchange = tuple[str, str]  # a question and its answer
FinishReason = Literal["stop", "length", "cancelled"]
Scope = Literal["now", "past", "memory"]
Zone = tuple[float, float, float, float]  # left, top, right and bottom, from 0 to 1


class Frame(NamedTuple):
    rgb: Pixels
    time: float  # seconds of the stream


@dataclass(frozen=True)
class Moment:
    """A frame, a pair of frames or a piece of timed text, of which memory holds some tokens."""

    id: int  # never used twice in a stream
    time: float
    held: tuple[float, float, float]  # the share of its tokens in the sensory, working and long-term layers
    has_thumbnail: bool


@dataclass(frozen=True)
class Evidence:
    """A moment that an answer drew on."""

    moment_id: int
    time: float
    weight: float  # its share among all moments, from 0 to 1


@dataclass(frozen=True)
class Watch:
    """A condition that is checked on every new frame."""

    id: int
    condition: str
    threshold: float
    debounce: int  # frames in a row that must pass the threshold
    cooldown: float  # seconds of the stream from one alert to the next
    probability: float | None = None  # of "yes", at the last check
    alerts: int = 0
    zone: Zone | None = None  # the part of the picture that it looks at
    is_on: bool = False  # it has fired, and the condition has held since
    meaning: str = ""  # what is looked for, in a few words
    caveat: str = ""  # what of the condition a single frame can't show


@dataclass(frozen=True)
class WatchProgress:
    """Of a stream's watches through its live frames."""

    is_behind: bool = False  # so there is work even with no frame
    num_unchecked: int = 0  # frames that some zone had no time for
    yet_to_judge: frozenset[int] = frozenset()  # watches with no verdict since they were added or restored


@dataclass(frozen=True)
class Alert:
    watch_id: int
    condition: str
    time: float
    probability: float
    thumbnail: bytes  # JPEG
    picture: bytes = b""  # a larger JPEG, of the whole frame
    description: str = ""  # one line


@dataclass(frozen=True)
class Answer:
    """A finished answer. Times are in seconds."""

    text: str
    ttft: float  # from the question's arrival to its first token; NaN if it was cancelled before that
    tpot: float | None  # mean time of each later token; None for a one-token answer
    seen_until: float  # the stream's time of the newest frame that the answer saw
    prompt_tokens: int
    output_tokens: int
    finish_reason: FinishReason
    evidence: tuple[Evidence, ...] = ()  # up to three, the weightiest first
    scope: Scope = "memory"  # what answered: the newest frame, the journal's past, or the KV memory


@dataclass(frozen=True)
class Sighting:
    """One visit of a thing, from the first frame that showed it to the last."""

    start: float
    end: float
    score: float  # from 0.5 to 1: how sure the check was
    moment_id: int
    text: str = ""  # the words on the screen or in the subtitles, if it is words that were found


@dataclass(frozen=True)
class Event:
    """A stretch in which the view was not its usual self."""

    start: float
    end: float
    caption: str
    moment_id: int


@dataclass(frozen=True)
class JournalStats:
    is_on: bool = False
    keyframes: int = 0
    num_bytes: int = 0
    seconds: float = 0.0  # from its first frame to its last


@dataclass(frozen=True)
class GpuMemory:
    device: str
    allocated_bytes: int
    reserved_bytes: int
    peak_bytes: int
    total_bytes: int


@dataclass(frozen=True)
class EngineStats:
    questions_waiting: int  # queued or being answered
    busy_step_seconds: float  # how long the worker's current step has run; 0 when idle
    stage_seconds: dict[str, float]  # totals over all streams, warm-up left out
    gpus: tuple[GpuMemory, ...]
