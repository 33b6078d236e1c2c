import math

import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import Keyframe
from longwatch.engine._journal.events import happenings


def test_the_usual_view_is_no_event_even_where_compression_has_split_it_in_two():
    axes, vectors = torch.eye(8), []
    empties = [[0, 0, 0], [12, 8, 8], [22, 18, 18], [22, 18, 18], [22, 18, 18]]  # 22 degrees: cosine 0.93
    for number, degrees in enumerate(empties):
        vectors += [
            math.cos(turn) * axes[0] + math.sin(turn) * axes[1] for turn in map(math.radians, degrees)
        ]
        vectors += [0.6 * axes[0] + 0.8 * axes[2 + number]] * 2  # a visitor
    keyframes = [Keyframe(time, time, time, vector, b"") for time, vector in enumerate(vectors[:-2])]
    found = finish(happenings(keyframes))
    assert [(each.start, each.end) for each in found] == [(3, 4), (8, 9), (13, 14), (18, 19)]
