"""The engine's options. This module needs no torch, so the command line can check them at once."""

import math
import re
from dataclasses import dataclass
from numbers import Real

from longwatch.engine._base.errors import InputError

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
DEFAULT_POLICY = "episodic"
DEFAULT_ENCODING = "pevlm"
DEFAULT_BUDGET = 4096
DEFAULT_JOURNAL_MB = 256
SEGMENT_FRAMES = 16

POLICIES = {  # named as a user's own would be, so that listing them needs no torch
    "episodic": "longwatch.engine._policies.episodic:Episodic",
    "hermes": "longwatch.engine._policies.hermes:Hermes",
    "window": "longwatch.engine._policies.window:Window",
    "none": "longwatch.engine._policies.unbounded:Unbounded",
}
ENCODINGS = ("pevlm", "full", "ape", "block")
PRECISIONS = ("auto", "exact", "float32", "float16", "bfloat16")
SCOPES = ("auto", "now", "past", "memory")
REINDEX_MODES = ("lazy", "eager")
# Those that shape a memory, and so are saved with it.
MEMORY_OPTIONS = (
    *("policy", "encoding", "budget", "reindex"),
    *("sink_frames", "block_tokens", "ape_temperature", "ape_scale"),
)


@dataclass(frozen=True)
class EngineConfig:
    """The arguments of `Engine`, which documents them."""

    model: str = DEFAULT_MODEL
    policy: str = DEFAULT_POLICY
    encoding: str = DEFAULT_ENCODING
    budget: int = DEFAULT_BUDGET
    fps: float | None = None
    device: str = "auto"
    precision: str = "auto"
    reindex: str = "lazy"
    sink_frames: int = 1
    block_tokens: int | None = None
    ape_temperature: float = 1.0
    ape_scale: float = 0.9
    repetition_penalty: float = 1.0
    focus_present: bool = True
    journal_mb: float = DEFAULT_JOURNAL_MB

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise InputError("model is empty: give a Hugging Face name or a folder")
        if not names_module(self.policy):
            check_choice("policy", self.policy, (*POLICIES, "module:Class"))
        check_choice("encoding", self.encoding, ENCODINGS)
        check_choice("precision", self.precision, PRECISIONS)
        check_choice("reindex", self.reindex, REINDEX_MODES)
        check_count("budget", self.budget)
        check_count("sink_frames", self.sink_frames, least=0)
        if self.sink_frames > SEGMENT_FRAMES:
            raise InputError(f"sink_frames must be at most {SEGMENT_FRAMES}, not {self.sink_frames}")
        if self.block_tokens is not None:
            check_count("block_tokens", self.block_tokens)
        if self.fps is not None:
            _check_positive("fps", self.fps)
        if not is_number(self.journal_mb) or not (self.journal_mb == 0 or self.journal_mb >= 1):
            raise InputError(f"journal_mb must be 0, or a number of at least 1, not {self.journal_mb!r}")
        for name in ("ape_temperature", "ape_scale", "repetition_penalty"):
            _check_positive(name, getattr(self, name))


def names_module(policy: object) -> bool:
    return isinstance(policy, str) and bool(re.fullmatch(r"[\w.]+:[\w.]+", policy))


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


def checked_period(since: float | None, until: float | None) -> tuple[float, float]:
    for name, value in (("since", since), ("until", until)):
        if value is not None and not is_number(value):
            raise InputError(f"{name} must be a number of seconds, not {value!r}")
    start, end = -math.inf if since is None else float(since), math.inf if until is None else float(until)
    if start > end:
        raise InputError(f"since ({start:g} s) is after until ({end:g} s)")
    return start, end


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _check_positive(name: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 < value < math.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}")


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")
