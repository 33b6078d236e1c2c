"""What the journal makes of a camera's own conditions: dim light, darkness, night vision and a clock."""

import io

import cv2
import numpy as np
import pytest
import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import Light, decoded, sketch_of
from longwatch.engine._journal.events import happenings

HEIGHT, WIDTH = 216, 384


def room(time=0, gain=1.0, visitor=None, clock=False):
    """With a camera's noise."""
    rgb = np.full((HEIGHT, WIDTH, 3), 190.0)
    rgb[130:], rgb[60:150, 250:290] = (160, 90, 40), 70
    if visitor:
        left, top = visitor
        rgb[top : top + 24, left : left + 12] = 130
    rgb = (rgb * gain + 5 + np.random.default_rng(time).normal(0, 3, rgb.shape)).clip(0, 255).astype(np.uint8)
    if clock:
        cv2.putText(rgb, f"09:41:{time % 60:02}", (10, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255), 2)
    return rgb


def starts(engine, frames):
    stream = engine.open_stream()
    stream.add_frames((rgb, time) for time, rgb in enumerate(frames))
    return [each.start for each in stream._journal.keyframes]


@pytest.mark.parametrize(
    ("rgb", "marks"),
    [
        (room(), set()),
        (room(gain=0.15), {"is_dim"}),
        (room(gain=0.003, clock=True), {"is_dim", "is_blank", "is_black"}),
        (room(clock=True)[..., :1].repeat(3, 2), {"is_grey"}),
        (np.full((HEIGHT, WIDTH, 3), (200, 60, 60), np.uint8), {"is_blank"}),
    ],
)
def test_a_pictures_light(rgb, marks):
    light = Light.of(sketch_of(rgb))
    assert {name for name in ("is_dim", "is_blank", "is_black", "is_grey") if getattr(light, name)} == marks


def test_a_faint_visitor_in_dim_light_is_a_change_and_noise_is_none(journaling):
    frames = (room(time, 0.15, (100, 80) if time in (5, 6) else None) for time in range(12))
    assert starts(journaling, frames) == [0, 5, 7]


def test_a_dim_picture_is_kept_brightened_and_its_light_is_saved(journaling):
    stream = journaling.open_stream()
    stream.add_frames([(room(), 0), (room(gain=0.15), 1)])
    stream.save(file := io.BytesIO())
    lit, dim = journaling.restore(io.BytesIO(file.getvalue()))._journal.keyframes
    assert (lit.light.is_dim, dim.light.is_dim) == (False, True)
    assert decoded(dim.picture).mean() == pytest.approx(decoded(lit.picture).mean(), rel=0.15)
    assert lit.features and not dim.features  # which were of the frame as it came


def test_a_night_is_one_keyframe(journaling):
    assert starts(journaling, (room(time, 0.003, clock=True) for time in range(40))) == [0]


def test_a_ticking_clock_makes_few_keyframes_and_hides_nobody(journaling):
    visitors = {40: (100, 80), 41: (300, 0)}  # the second is in the clock's margin
    found = starts(journaling, (room(time, 0.6, visitors.get(time), clock=True) for time in range(75)))
    assert [each for each in found if each > 10] == [pytest.approx(35, abs=4), 40, 41, 42, 72]


def test_digits_that_tick_in_the_middle_are_no_clock(journaling):
    frames = (np.roll(room(time, 0.6, clock=True), 80, axis=0) for time in range(20))
    assert len(starts(journaling, frames)) >= 18


def test_a_change_of_light_is_no_event_but_a_visitor_in_it_is(journaling):
    """The index's vectors are put as far apart as light can move them."""
    night_vision = room()[..., :1].repeat(3, 2)
    scenes = [
        room(),
        room(visitor=(100, 80)),
        room(1),
        room(gain=0.15),
        room(2, 0.15, (200, 60)),
        night_vision,
    ]
    stream = journaling.open_stream()
    stream.add_frames((scenes[min(time // 10, 5)], time) for time in range(90))
    for keyframe, axis in zip(stream._journal.keyframes, (0, 1, 0, 2, 3, 4), strict=True):
        keyframe.vector, keyframe.regions = torch.eye(8)[axis], torch.empty(0)
    found = finish(happenings(stream._journal.keyframes))
    assert [(each.start, each.end) for each in found] == [(10, 19), (40, 49)]
