"""The picture of a time. It runs beside the engine's stream, which on Ray is on another machine."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from longwatch.engine import Stream

NEAR_SECONDS = 1.0


def picture_at(stream: "Stream", time: float, is_small: bool) -> bytes | None:
    if (moment_id := _moment_at(stream, time)) is None:
        return None
    return stream.thumbnail(moment_id) if is_small else stream.picture(moment_id)


def _moment_at(stream: "Stream", time: float) -> int | None:
    if (moment_id := stream.moment_at(time)) is not None:
        return moment_id
    near = [
        each for each in stream.timeline() if each.has_thumbnail and abs(each.time - time) <= NEAR_SECONDS
    ]
    return min(near, key=lambda each: abs(each.time - time)).id if near else None
