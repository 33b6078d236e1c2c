"""A watch's settings. This module needs no torch, so a configuration file can be checked at once."""

import math
from collections.abc import Sequence

from longwatch.engine._base.errors import InputError
from longwatch.engine._base.options import check_count, is_number
from longwatch.engine._base.types import Watch, Zone

DEFAULT_THRESHOLD, DEFAULT_DEBOUNCE, DEFAULT_COOLDOWN = 0.6, 1, 10.0
MAX_WATCHES = 8
MAX_CONDITION_CHARACTERS = 200
LEAST_ZONE_EDGE = 0.02  # of the picture's


def checked_watch(
    condition: str,
    threshold: float = DEFAULT_THRESHOLD,
    debounce: int = DEFAULT_DEBOUNCE,
    cooldown: float = DEFAULT_COOLDOWN,
    zone: Sequence[float] | None = None,
) -> Watch:
    """The watch as a stream would hold it, but with id 0."""
    if not isinstance(condition, str) or not (condition := " ".join(condition.split())):
        raise InputError("the condition is empty, or not text")
    if len(condition) > MAX_CONDITION_CHARACTERS:
        raise InputError(f"the condition is too long: keep it under {MAX_CONDITION_CHARACTERS} characters")
    check_count("debounce", debounce)
    if not isinstance(threshold, int | float) or not 0 < threshold < 1:
        raise InputError(f"threshold must be between 0 and 1, not {threshold!r}")
    if not isinstance(cooldown, int | float) or not 0 <= cooldown < math.inf:
        raise InputError(f"cooldown must be a number of seconds, not {cooldown!r}")
    return Watch(0, condition, threshold, debounce, cooldown, zone=None if zone is None else _zone(zone))


def _zone(zone: Sequence[float]) -> Zone:
    is_four = isinstance(zone, Sequence) and len(zone) == 4
    if not (is_four and all(is_number(edge) and 0 <= edge <= 1 for edge in zone)):
        raise InputError(f"zone must be left, top, right and bottom, each from 0 to 1, not {zone!r:.80}")
    left, top, right, bottom = map(float, zone)
    if round(min(right - left, bottom - top), 6) < LEAST_ZONE_EDGE:
        raise InputError(
            f"zone's right must be at least {LEAST_ZONE_EDGE} above its left, and its bottom above its top, "
            f"not {list(zone)}"
        )
    return left, top, right, bottom
