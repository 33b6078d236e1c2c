"""Whether the lights were on, or the lens covered. A picture's own light tells that better than a look."""

import re
from collections.abc import Callable

from longwatch.engine._journal.journal import Journal
from longwatch.engine._journal.light import Light

DARKNESS, COVERED, OUTAGE = ("darkness", "a blackout"), "a covered lens", "an outage"
UNLIT_SHARE, UNLIT_LEVEL = 0.4, 64.0  # of the stream's highest level, and out of 255
LIGHTS = re.compile(r"(?:an? )?(?:(?:room|ceiling|main) )?lights? that (?:is|are) (on|off)")
TRUE_IN_THE_DARK = re.compile(r"\b(?:is|are|go\w*) (?:off|black|dark)$")  # perhaps, as of a lamp or a screen

LightTest = Callable[[Light], bool]


def light_test(journal: Journal, thing: str) -> LightTest | None:
    """None for a thing that isn't of the light."""
    if thing == COVERED:
        return lambda light: light.is_blank
    if not ((named := LIGHTS.fullmatch(thing)) or thing in DARKNESS):
        return None
    is_dark, is_of_the_dark = darkness_test(journal), named is None or named[1] == "off"
    return lambda light: is_dark(light) == is_of_the_dark


def darkness_test(journal: Journal) -> LightTest:
    """A picture is dark if it is dim, far below the stream's brightest, or night vision's."""
    lights = [each.light for each in journal.keyframes]
    least = min(UNLIT_LEVEL, UNLIT_SHARE * max((each.level for each in lights), default=0))
    has_colour = not all(each.is_grey for each in lights)
    return lambda light: light.is_dim or light.level < least or (has_colour and light.is_night_vision)
