import math

import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import Keyframe
from longwatch.engine._journal.events import happenings


def test_the_usual_view_is_no_event_even_where_compression_has_split_it_in_two():
    def room(degrees):
        return torch.tensor([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])

    visitor = torch.tensor([0.7, 0, 0.714])
    empties = [
        [0, 0, 0],
        [12, 8, 8],
        [22, 18, 18],
        [22, 18, 18],
        [22, 18, 18],
    ]  # 22 degrees: a cosine of 0.93
    vectors = [vector for degrees in empties for vector in [*map(room, degrees), visitor, visitor]][:-2]
    keyframes = [Keyframe(time, time, time, vector, b"") for time, vector in enumerate(vectors)]
    found = finish(happenings(keyframes))
    assert [(each.start, each.end) for each in found] == [(3, 4), (8, 9), (13, 14), (18, 19)]
