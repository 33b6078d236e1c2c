"""Who is on the lawn, in a drawn scene whose lower half is green."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from longwatch.engine._journal import Index, kind_of
from support.inside import at_once

RED, GREEN = (220, 30, 30), (30, 200, 60)


def detect(rgb):
    rows = []
    for left in (0, 0.5):
        half = rgb[:, int(left * rgb.shape[1]) :][:, : rgb.shape[1] // 2].astype(int)
        if len(ys := np.nonzero(np.abs(half - RED).sum(2) < 90)[0] / len(rgb)):
            rows.append([kind_of("a person").number, 0.99, left + 0.2, ys.min(), left + 0.3, ys.max()])
    return at_once(torch.tensor(rows))


def picture(_, rgb):
    green = float((np.abs(rgb.astype(int) - GREEN).sum(2) < 90).mean())
    return at_once(torch.nn.functional.normalize(torch.tensor([[2 * green, 1 - green]] * 37)))


@pytest.fixture
def garden(journaling, monkeypatch):
    """One keeps to the path. The other is on the lawn from 0:05 to 0:09."""
    monkeypatch.setattr(Index, "picture", picture)
    monkeypatch.setattr(
        Index, "sought", lambda _, thing: at_once(0.1 * torch.eye(2)[int(thing not in ("grass", "a lawn"))])
    )
    monkeypatch.setattr("longwatch.engine._journal.checking._weighed", lambda *_: at_once(3.0))
    monkeypatch.setattr("longwatch.engine._journal.journal.Journal.is_of_a_screen", lambda *_: at_once(False))
    stream = journaling.open_stream()
    stream._journal.index.detector = SimpleNamespace(detect=detect)
    for time in range(14):
        rgb = np.full((100, 160, 3), 128, np.uint8)
        rgb[50:], rgb[:6, :6] = GREEN, 255 * (time % 2)
        top = 55 if 5 <= time <= 9 else 10
        rgb[10:35, 32:48], rgb[top : top + 25, 112:128] = RED, RED
        stream.add_frame(rgb, time)
    return stream


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Was anyone on the front lawn at 0:02?", "No, I saw nobody on the lawn at 0:02."),
        ("Was anyone on the grass at 0:07?", "Yes, I saw a person on the grass at 0:07."),
        ("How many people were on the grass at 0:07?", "1 person on the grass at 0:07."),
        ("Were two people on the grass at 0:07?", "No, I saw fewer than two people on the grass at 0:07."),
        (
            "Was anyone on the grass on the left at 0:07?",
            "No, I saw nobody on the grass on the left at 0:07.",
        ),
        ("Is anyone on the right?", "Yes, I see a person on the right now."),
        ("Was anyone in the foreground?", "Yes, from 0:05 to 0:09."),
        ("Did anybody cut across the lawn between 0:04 and 0:08?", "Yes, from 0:05 to 0:09."),
    ],
)
def test_the_ground_under_each_box_decides(garden, question, answer):
    assert garden.ask(question).text == answer
