"""Moments that are prefilled together, and the slots and positions that they will take."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from longwatch.engine._backbones import Features
from longwatch.engine._base import Frame
from longwatch.engine._journal import Glimpse
from longwatch.engine._memory import Cursor
from longwatch.engine._model import Tokens


@dataclass(frozen=True)
class Unit:
    """The tokens that will be one moment."""

    tokens: Tokens
    time: float
    frames: Sequence[Frame] = ()
    features: Features | None = None
    same: Tensor | None = None  # from `Backbone.same_tokens`; such a unit is alone in its batch
    glimpses: Sequence[Glimpse | None] = ()  # the journal's, of the last so many frames


class Batch:
    def __init__(self, start: Cursor, frames_per_unit: int, video_start: int) -> None:
        self.units: list[Unit] = []
        self.cursors = [start]  # before each unit, and after the last
        self.positions: list[Tensor] = []  # (axes, tokens) for each unit
        self._frames_per_unit, self._video_start = frames_per_unit, video_start

    def add(self, unit: Unit) -> None:
        cursor, tokens = self.cursors[-1], unit.tokens
        positions = tokens.positions(cursor.next_position, self._video_start)
        after = Cursor(
            length=cursor.length + len(tokens),
            next_position=cursor.next_position + tokens.advance,
            end_position=max(cursor.end_position, int(positions.max()) + 1),
            segment_frames=cursor.segment_frames + (self._frames_per_unit if unit.frames else 0),
            segment_tokens=cursor.segment_tokens + max(len(tokens), tokens.advance),
        )
        self.units.append(unit)
        self.positions.append(positions)
        self.cursors.append(after)
