"""How a stream divides the model's positions among prompt, memory, open segment and dialogue."""

from dataclasses import dataclass
from typing import Self

from longwatch.engine._backbones import Model
from longwatch.engine._base import SEGMENT_FRAMES, CapacityError, EngineConfig, InputError
from longwatch.engine._memory.buffers import Cursor
from longwatch.engine._memory.policy import Policy

MAX_DIALOGUE_TOKENS = 4096
MAX_UNBOUNDED_SLOTS = 2**18


@dataclass(frozen=True)
class Plan:
    config: EngineConfig
    policy: type[Policy]
    position_limit: int
    prompt_tokens: int
    unit_tokens: int  # the most slots or positions that one moment takes
    frames_per_unit: int

    @classmethod
    def of(cls, model: Model, config: EngineConfig, policy: type[Policy]) -> Self:
        """Refuses a budget that can't fit."""
        unit = model.backbone.unit_tokens, model.backbone.frames_per_unit
        return cls(config, policy, model.position_limit, len(model.opening), *unit)

    def __post_init__(self) -> None:
        if self.largest_budget < 1:
            raise InputError(
                f"a segment of {self.segment_tokens} tokens leaves no room in this model's "
                f"{self.position_limit} positions: lower block_tokens"
            )
        if self.policy.is_bounded and self.config.budget > self.largest_budget:
            raise InputError(
                f"budget {self.config.budget} does not fit this model's {self.position_limit} positions "
                f"beside a segment, a question and its answer: the largest that does is {self.largest_budget}"
            )

    @property
    def reindexes_eagerly(self) -> bool:
        # A few whole frames far apart in position are read much worse than the same frames side by side.
        return self.config.reindex == "eager" or self.policy.keeps_whole_moments

    @property
    def segment_tokens(self) -> int:
        if self.config.block_tokens is not None:
            return max(self.config.block_tokens, self.unit_tokens)
        return SEGMENT_FRAMES // self.frames_per_unit * self.unit_tokens

    @property
    def dialogue_tokens(self) -> int:
        """The most that history, question and answer take together."""
        return min(MAX_DIALOGUE_TOKENS, self.position_limit // 4)

    @property
    def last_video_position(self) -> int:
        # Unbounded methods need every position that they can get, so they leave less to the dialogue.
        return self.position_limit - self.dialogue_tokens // (1 if self.policy.is_bounded else 4)

    @property
    def largest_budget(self) -> int:
        return self.last_video_position - self.prompt_tokens - self.segment_tokens - 1  # 1: the summary token

    @property
    def initial_slots(self) -> int:
        """For a bounded policy this is all that is ever needed."""
        return (
            self.prompt_tokens + self.segment_tokens + (self.config.budget if self.policy.is_bounded else 0)
        )

    def check_room(self, cursor: Cursor) -> None:
        # APE's positions never run out, so its slots have a bound of their own.
        max_slots = max(self.position_limit, MAX_UNBOUNDED_SLOTS)
        if cursor.end_position > self.last_video_position or cursor.length > max_slots:
            raise CapacityError(
                f"policy {self.config.policy!r} is full at {cursor.length - self.prompt_tokens} tokens, with "
                f"this model's {self.position_limit} positions: use a bounded policy, or fewer frames"
            )

    def is_segment_full(self, cursor: Cursor) -> bool:
        has_all_frames = self.config.block_tokens is None and cursor.segment_frames >= SEGMENT_FRAMES
        return has_all_frames or cursor.segment_tokens + self.unit_tokens > self.segment_tokens

    def needs_reindex(self, end_position: int) -> bool:
        return end_position + self.segment_tokens + 1 > self.last_video_position
