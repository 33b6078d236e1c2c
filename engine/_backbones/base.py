from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor

from longwatch.engine._backbones.batching import BatchingEye
from longwatch.engine._backbones.features import Eye, Features
from longwatch.engine._backbones.pixels import PLAIN_STATISTICS, Statistics
from longwatch.engine._base import Pixels, Steps
from longwatch.engine._model import Decoder, Placement, Text, Tokens

LATEST_TIME = 1e10  # seconds; room for Unix time, and a bound on a time stamp's length


@dataclass(frozen=True)
class ChatFormat:
    """Templates for `Text.markup`. The video sits inside the first user turn."""

    opening: str  # before the video
    first_question: str  # from the video's end to where the answer starts
    later_question: str  # from an answer's end to where the next starts
    answer: str
    stop_tokens: tuple[str, ...]


@dataclass(frozen=True)
class Setup:
    placement: Placement
    fps: float
    statistics: Statistics | None = None  # the checkpoint's own, if it states them


class Backbone(ABC):
    family: ClassVar[str]
    default_fps: ClassVar[float]
    default_statistics: ClassVar[Statistics] = PLAIN_STATISTICS
    chat: ClassVar[ChatFormat]
    frames_per_unit: ClassVar[int] = 1

    def __init__(self, source: Any, text: Text, decoder: Decoder, setup: Setup) -> None:
        """`source` is transformers' model without its head."""
        self.text = text
        self.decoder = decoder
        self.placement = setup.placement
        self.fps = setup.fps
        self.statistics = setup.statistics or self.default_statistics
        self._take_vision(source)
        is_batched = setup.placement.batch_frames and self.frames_per_unit == 1
        self.shared_eye = BatchingEye(self.see_each) if is_batched else None

    @classmethod
    def decoder_of(cls, source: Any) -> Any:
        return source.language_model

    @classmethod
    def channel_axes(cls, rotary: Any) -> Tensor | None:
        """For M-RoPE, the axis that turns each pair of channels."""
        return None

    @abstractmethod
    def _take_vision(self, source: Any) -> None: ...

    @property
    @abstractmethod
    def unit_tokens(self) -> int:
        """The most slots or positions that `wrap` ever takes."""

    @property
    def retrieval_layers(self) -> tuple[int, ...]:
        """The layers that are known to attend to the frame a question names, if any are."""
        return ()

    def open_eye(self) -> Eye:
        """The eye gets `frames_per_unit` frames at a time, or a lone newest one."""
        return self.shared_eye or self._see

    @abstractmethod
    def see_each(self, frames: Sequence[Pixels]) -> Steps[list[Features]]:
        """The features of each `frames_per_unit` of these frames."""

    def _see(self, frames: Sequence[Pixels]) -> Steps[Features]:
        return (yield from self.see_each(frames))[0]

    def same_tokens(self, features: Features, before: Features) -> Tensor | None:
        """The tokens of `wrap` that need no new prefill, counted back from its end, if enough do."""
        return None

    @abstractmethod
    def wrap(self, features: Features, times: Sequence[float]) -> Tokens:
        """Add the markers and time stamp that the model was trained with."""

    def alone(self, features: Features) -> Tokens:
        """One picture from position 0, with nothing else to distract the model."""
        opening = self.text_tokens(self.text.markup(self.chat.opening))
        picture = self.wrap(features, [0])
        offsets = picture.positions(len(opening), video_start=len(opening)) - len(opening)
        picture = Tokens(picture.embeddings, offsets, int(offsets.max()) + 1, picture.deepstack)
        return Tokens.join([opening, picture])

    def about_picture(self, question: str, prefill: str) -> Tokens:
        """What follows `alone`."""
        template = self.chat.first_question + self.chat.answer * bool(prefill)
        return self.after_video(
            self.text_tokens(self.text.markup(template, question=question, answer=prefill))
        )

    def yes_and_no(self) -> tuple[list[int], list[int]]:
        """The first tokens of the ways to answer each."""
        yes, no = (
            sorted({self.text.markup(self.chat.answer, answer=form)[0] for form in (word, word.lower())})
            for word in ("Yes", "No")
        )
        return yes, no

    def odds_of_yes(self, logits: Tensor) -> float:
        """The log-odds of "yes" against "no"."""
        yes, no = (logits[token_ids].logsumexp(0) for token_ids in self.yes_and_no())
        return float(yes - no)

    def after_video(self, dialogue: Tokens) -> Tokens:
        return dialogue

    def text_tokens(self, token_ids: list[int]) -> Tokens:
        return Tokens.in_a_row(self.decoder.embed(token_ids), self.decoder.position_axes)
