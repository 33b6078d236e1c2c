"""Small events within one view, such as someone far off, which hardly move the whole picture's vector."""

import bisect
import itertools
import math
from collections.abc import Sequence

import torch

from longwatch.engine._base import Steps
from longwatch.engine._journal.keyframe import Keyframe

# Cosines of a region to its ordinary self. The second allows for leaves, water and crowds.
UNLIKE, BELOW_ORDINARY = 0.8, 0.12
SAMPLES, KEYFRAMES_AT_ONCE = 9, 120
PAUSE_SECONDS = 3.0  # an event goes on through a shorter one


def departures(keyframes: Sequence[Keyframe]) -> Steps[list[list[Keyframe]]]:
    """The stretches of one view's keyframes in which some region is unlike its ordinary self."""
    found: list[list[Keyframe]] = []
    size = math.ceil(len(keyframes) / math.ceil(len(keyframes) / KEYFRAMES_AT_ONCE))  # equal parts
    for start in range(0, len(keyframes), size):
        for keyframe in _unlike(keyframes[start : start + size]):
            if found and keyframe.start - found[-1][-1].end <= PAUSE_SECONDS:
                found[-1].append(keyframe)
            else:
                found.append([keyframe])
        yield None
    return [each for each in found if each[-1].end > each[0].start]  # one frame may be a glitch


def _unlike(keyframes: Sequence[Keyframe]) -> list[Keyframe]:
    if len(keyframes) < 3 or not all(len(each.regions) for each in keyframes):
        return []
    regions = torch.stack([each.unpacked_regions() for each in keyframes])
    # Ordinary is what lasts, and a still spell has only one keyframe.
    ends = list(itertools.accumulate(each.end - each.start + 1 for each in keyframes))
    samples = [bisect.bisect(ends, ends[-1] * (at + 0.5) / SAMPLES) for at in range(SAMPLES)]
    ordinary = torch.nn.functional.normalize(regions[samples].median(0).values, dim=1)
    likeness = (regions * ordinary).sum(2).amin(1)
    bar = min(UNLIKE, float(likeness[samples].median()) - BELOW_ORDINARY)
    return list(itertools.compress(keyframes, (likeness < bar).tolist()))
