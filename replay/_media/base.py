"""What the readers of videos and of pictures share."""

from collections.abc import Generator
from typing import NamedTuple

import av

from longwatch.engine._base import InputError

TIME_TOLERANCE = 1e-6  # seconds; absorbs rounding when two clocks are compared


class VideoError(InputError):
    """A video is missing or can't be decoded."""

    def about(self, name: object) -> "VideoError":
        """The same fault, with the name that the code which found it did not know."""
        cause = str(self)
        return VideoError(
            f"{name}{cause[2:]}" if cause.startswith("it ") else f"{name} can't be read: {cause}"
        )


class Shown(NamedTuple):
    """When a picture is on screen, in seconds from the start of the video."""

    start: float
    end: float


Pictures = Generator[tuple[av.VideoFrame, Shown], None, None]
