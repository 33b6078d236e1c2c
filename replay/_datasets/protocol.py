"""How a run shows videos and asks questions, and the presets that set this as a paper did."""

from dataclasses import dataclass, replace
from typing import Any

from longwatch.engine._base import EngineConfig, InputError, check_count
from longwatch.replay._datasets.model import OFFLINE_BENCHMARKS

PRESETS = ("hermes-paper", "pevlm-paper")


@dataclass(frozen=True)
class Protocol:
    max_frames: int | None = None  # a question sees at most this many, spread evenly
    resend: int | None = None  # no memory: each question encodes this many newest frames afresh
    # As HERMES's published runs: a question sees the frames before its time, closes the open segment,
    # and guides later evictions even where the benchmark's questions are independent.
    as_hermes: bool = False
    system_prompt: str | None = None
    close_segment: bool = False  # before each question, which then sees no more than the budget
    seed: int | None = None  # of the random generators that a user's policy may draw from

    def __post_init__(self) -> None:
        if self.max_frames is not None:
            check_count("--max-frames", self.max_frames)
        if self.resend is not None:
            check_count("--resend", self.resend)
        if self.seed is not None:
            check_count("--seed", self.seed, least=0)
        if self.system_prompt is not None and not self.system_prompt.strip():
            raise InputError("--system-prompt is empty")


def configure(
    benchmark: str, preset: str | None, options: dict[str, Any], protocol: Protocol
) -> tuple[EngineConfig, Protocol]:
    """`options` are the engine options that the user gave. They win over the preset's."""
    settings, resend = _preset_options(preset, benchmark), protocol.resend
    if resend is not None:
        settings |= {"policy": "none", "encoding": "full", "focus_present": False, "journal_mb": 0}
    config = EngineConfig(**settings | options)
    if resend is not None and config.journal_mb:
        raise InputError("--resend keeps no memory, so it can't go with a journal: leave out --journal-mb")
    if resend is not None and "policy" in options:
        from longwatch.engine._policies import find_policy  # loads torch, which a dry run seldom needs

        if find_policy(config.policy).is_bounded:
            raise InputError(f"--resend keeps no memory, so it can't go with policy {config.policy!r}")
    return config, replace(protocol, as_hermes=preset == "hermes-paper")


def _preset_options(preset: str | None, benchmark: str) -> dict[str, Any]:
    match preset:
        case None:  # an offline question's "right now" is not the video's end
            return {"focus_present": benchmark not in OFFLINE_BENCHMARKS}
        case "hermes-paper":
            return {
                "policy": "hermes",
                "encoding": "full",
                "budget": 4096,
                "precision": "exact",
                "reindex": "eager" if benchmark in OFFLINE_BENCHMARKS else "lazy",
                "repetition_penalty": 1.1,
                "journal_mb": 0,
                "focus_present": False,
            }
        case "pevlm-paper":
            return {
                "policy": "none",
                "encoding": "pevlm",
                "precision": "exact",
                "block_tokens": 4096,
                "ape_temperature": 1.0,
                "journal_mb": 0,
                "focus_present": False,
            }
    raise InputError(f"unknown preset {preset!r}: choose from {', '.join(PRESETS)}")
