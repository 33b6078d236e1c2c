"""An act timed by comparing frames. The referee's odds are scripted."""

from types import SimpleNamespace

import pytest

from longwatch.engine._base import finish
from longwatch.engine._journal import standout, standouts
from support.inside import at_once


def found(monkeypatch, odds):
    keyframes = [SimpleNamespace(start=time, end=time) for time in range(len(odds))]
    monkeypatch.setattr(standouts, "close_up_of", lambda *_, **__: at_once(None))
    monkeypatch.setattr(standouts, "referees_odds", lambda _, keyframe, thing: at_once(odds[keyframe.start]))
    visit = finish(standout(SimpleNamespace(referee=object()), keyframes, "a man yawning"))
    return visit and visit[:2]


@pytest.mark.parametrize(
    ("odds", "stretch"),
    [
        ([-3] * 17 + [4] * 6 + [-3] * 37, (17, 22)),  # between the first probes
        ([1] * 8 + [5] * 3, (8, 10)),  # though the referee half agrees to all
        ([-3] * 5 + [0.5] * 2 + [-3] * 5, None),
        ([3] * 8 + [6] * 3, None),  # it is done all along
        ([2] * 5 + [3] * 2 + [2] * 5, None),
        ([-3, 4, -3, -3, -3, 4, -3, -3, -3, 4], None),
        ([-3] * 100 + [4] * 50 + [-3] * 100, None),  # too long a stay to be compared
    ],
)
def test_only_one_plain_peak_counts(monkeypatch, odds, stretch):
    assert found(monkeypatch, odds) == stretch
