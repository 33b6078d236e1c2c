"""Following by the pixels, in drawn scenes."""

import cv2
import numpy as np
import pytest
import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import Keyframe
from longwatch.engine._journal.flow import drift

WIDTH, HEIGHT, EDGE = 480, 360, 90


def mottled(seed, height, width):
    cells = np.random.default_rng(seed).integers(0, 256, (height // 10, width // 10, 3), np.uint8)
    return cv2.resize(cells, (width, height), interpolation=cv2.INTER_NEAREST)


def scene(thing_step, camera_step, seconds=10):
    """A square that begins at (0.3, 0.5). The steps are in pixels a second, to the right."""
    keyframes = []
    for time in range(seconds):
        world, left = mottled(0, HEIGHT, 2 * WIDTH), 100 + thing_step * time
        world[135 : 135 + EDGE, left : left + EDGE] = mottled(1, EDGE, EDGE)
        rgb = np.ascontiguousarray(world[:, camera_step * time :][:, :WIDTH])
        keyframes.append(Keyframe.of(time, rgb, time, torch.ones(2, 4)))
    return keyframes


@pytest.mark.parametrize(("thing_step", "camera_step"), [(0, 0), (12, 0), (0, 8), (16, 8)])
def test_a_things_own_way_is_told_from_the_cameras(thing_step, camera_step):
    keyframes = scene(thing_step, camera_step)
    points, panned = finish(drift(keyframes, keyframes[0], (0.3, 0.5)))
    assert points[keyframes[-1]] == pytest.approx((0.3 + 9 * thing_step / WIDTH, 0.5), abs=0.02)
    assert panned == pytest.approx(9 * camera_step / WIDTH, abs=0.02)


def test_it_is_followed_back_in_time_too():
    keyframes = scene(12, 0)
    points, _ = finish(drift(keyframes, keyframes[5], (0.3 + 60 / WIDTH, 0.5)))
    assert list(points) == keyframes and points[keyframes[0]] == pytest.approx((0.3, 0.5), abs=0.02)


@pytest.mark.parametrize("shape", [(HEIGHT, WIDTH), (WIDTH, HEIGHT), (2, 700), (700, 2)])
def test_it_ends_at_a_picture_that_cannot_be_matched(shape):
    keyframes = scene(12, 0, seconds=3)
    blank = Keyframe.of(3, np.zeros((*shape, 3), np.uint8), 3, torch.ones(2, 4))
    assert list(finish(drift([*keyframes, blank], keyframes[0], (0.3, 0.5))).points) == keyframes
    assert list(finish(drift([*keyframes, blank], blank, (0.3, 0.5))).points) == [blank]
