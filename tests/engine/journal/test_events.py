import math

import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import Keyframe
from longwatch.engine._journal.events import happenings
from support.cards import noise


def test_the_usual_view_is_no_event_even_where_compression_has_split_it_in_two():
    axes, vectors = torch.eye(8), []
    empties = [[0, 0, 0], [12, 8, 8], [22, 18, 18], [22, 18, 18], [22, 18, 18]]  # 22 degrees: cosine 0.93
    for number, degrees in enumerate(empties):
        vectors += [
            math.cos(turn) * axes[0] + math.sin(turn) * axes[1] for turn in map(math.radians, degrees)
        ]
        vectors += [0.6 * axes[0] + 0.8 * axes[2 + number]] * 2  # a visitor
    keyframes = [
        Keyframe.of(time, noise(time), time, vector[None]) for time, vector in enumerate(vectors[:-2])
    ]
    found = finish(happenings(keyframes))
    assert [(each.start, each.end) for each in found] == [(3, 4), (8, 9), (13, 14), (18, 19)]


def test_a_change_in_one_region_is_an_event_unless_it_is_a_glitch_or_always_moves():
    def periods(spans):
        """Each keyframe's start and end, and which axis its second region shows."""
        axes = torch.eye(32)
        keyframes = [
            Keyframe(at, start, end, axes[0], b"", (127 * axes[[0, 1, axis]]).to(torch.int8))
            for at, (start, end, axis) in enumerate(spans)
        ]
        return [(each.start, each.end) for each in finish(happenings(keyframes))]

    visit = [
        (100, 100, 3),
        (101, 101, 3),
        (102, 102, 3),
        (103, 103, 4),
    ]  # most of the keyframes
    assert periods([(0, 99, 2), *visit, (104, 200, 2)]) == [(100, 103)]
    assert periods([(0, 99, 2), (100, 100, 3), (101, 200, 2)]) == []
    assert periods([(8 * at, 8 * at + 7, 2 + at) for at in range(25)]) == []
