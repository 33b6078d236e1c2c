"""Cars that pass a parked one, and a bird that leaps, in drawn scenes whose boxes are known."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from longwatch.engine._journal import Looker, kind_of, spots
from support.inside import at_once

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 60), "blue": (30, 60, 220)}
HEIGHT, WIDTH = 96, 160
PARKED = dict.fromkeys(range(40), (0.1, 0.7))


def crossing(first, *lefts):
    return {time: (left, 0.2) for time, left in enumerate(lefts, first)}


@pytest.fixture
def watching(journaling, monkeypatch):
    def watching(thing, **ways):
        def detect(rgb):
            rows = []
            for colour in COLOURS.values():
                ys, xs = np.nonzero(np.abs(rgb.astype(int) - colour).sum(2) < 90)
                if len(xs) > 100:
                    zone = xs.min() / WIDTH, ys.min() / HEIGHT, xs.max() / WIDTH, ys.max() / HEIGHT
                    rows.append([kind_of(thing).number, 0.99, *zone])
            return at_once(torch.tensor(rows))

        def is_in(looker, keyframe, sought):
            return 2.0 if (yield from spots(looker.journal.index, keyframe, kind_of(sought))) else -2.0

        monkeypatch.setattr("longwatch.engine._journal.search.check", is_in)
        monkeypatch.setattr(Looker, "scores", lambda _, keyframes, thing: at_once([0.1] * len(keyframes)))
        stream = journaling.open_stream()
        stream._journal.index.detector = SimpleNamespace(detect=detect)
        for time in range(40):
            rgb = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
            for colour, way in ways.items():
                if time in way:
                    x, y = int(way[time][0] * WIDTH), int(way[time][1] * HEIGHT)
                    rgb[y : y + 14, x : x + 20] = COLOURS[colour]
            stream.add_frame(rgb, time)
        return stream

    return watching


def test_cars_that_pass_are_counted_and_timed_without_the_parked_one(watching):
    red = crossing(5, 0.05, 0.45, 0.8) | crossing(30, 0.05, 0.8)
    stream = watching("a car", blue=PARKED, red=red, green=crossing(18, 0.8, 0.5, 0.2))
    assert stream.ask("How many cars passed?").text == "I counted 3, at 0:05, 0:18 and 0:30."
    assert stream.ask("Which way did the second car go?").text.startswith("To the left")
    first = "When did the second car arrive?"
    assert (answer := stream.ask(first).text) == "At 0:18."
    assert stream.ask("Which way did it go?", history=[(first, answer)]).text.startswith("To the left")


def test_a_parked_car_has_not_passed_but_is_there(watching):
    stream = watching("a car", blue=PARKED)
    assert stream.ask("Did a car drive past?").text == "No. I saw no car passing."
    assert stream.ask("Was there a car?").text.startswith("Yes")
    assert stream.ask("When did the car come?").text == "At 0:00. That is when the picture begins."


def test_a_count_from_only_some_frames_says_so(watching, monkeypatch):
    monkeypatch.setattr("longwatch.engine._journal.traffic.MAX_DETECTIONS", 2)
    stream = watching("a car", blue=PARKED, red=crossing(5, 0.05, 0.25, 0.45, 0.65, 0.8))
    assert stream.ask("How many cars passed?").text.endswith("too much traffic for me to look at it all.")


def test_the_only_animal_is_followed_through_a_leap(watching):
    way = crossing(0, *[0.1] * 12, *[0.8] * 15, *[0.1] * 13)
    assert (
        watching("a bird", red=way).ask("How often did the bird move?").text == "2 times: at 0:12 and 0:27."
    )
