"""A claim timed by comparing frames. The referee's odds and the index's scores are scripted."""

import sys
from types import SimpleNamespace

import pytest
import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import contrast
from support.inside import at_once

module = sys.modules[contrast.__module__]


def found(monkeypatch, odds, scores=None, times=None):
    times, scores, probed = times or range(len(odds)), scores or [0] * len(odds), set()
    keyframes = [
        SimpleNamespace(
            start=time, end=time, follows_thinning=False, odds=own, vector=torch.tensor([float(score)])
        )
        for time, own, score in zip(times, odds, scores, strict=True)
    ]
    monkeypatch.setattr(module, "close_up_of", lambda *_, **__: at_once(None))
    monkeypatch.setattr(
        module, "odds_of_claim", lambda _, seen, __: at_once(probed.add(seen.start) or seen.odds)
    )
    looker = SimpleNamespace(
        journal=SimpleNamespace(index=SimpleNamespace(sought=lambda _: at_once(torch.ones(1))))
    )
    result = finish(contrast(looker, keyframes, "is the man yawning", "the man yawning", "a man"))
    assert len(probed) <= module.SPREAD_PROBES + module.RANKED_PROBES + module.EDGE_PROBES
    return result._replace(stretches=[each[:2] for each in result.stretches])


@pytest.mark.parametrize(
    ("odds", "stretches"),
    [
        ([-3] * 17 + [4] * 6 + [-3] * 37, [(17, 22)]),  # its edges lie between the first probes
        ([1] * 8 + [5] * 3, [(8, 10)]),  # though the referee half agrees to all
        ([-3, 4, 4, -3, -3, -3, -3, 4, 4, -3], [(1, 2), (7, 8)]),
        ([-3, -3, 4, 4, 0, 4, 4, -3, -3], [(2, 6)]),  # through a dip
        ([-3, 2, -3, -3, 4, 4, 4, -3, -3], [(4, 6)]),  # a near miss is left out
        ([-3] * 100 + [4] * 50 + [-3] * 150, [(100, 149)]),
    ],
)
def test_the_stretches_that_stand_out_are_found(monkeypatch, odds, stretches):
    assert found(monkeypatch, odds).stretches == stretches


def test_the_index_points_to_an_act_between_the_probes(monkeypatch):
    odds = [4 if at == 41 else -3 for at in range(91)]
    assert found(monkeypatch, odds).peak == -3
    assert found(monkeypatch, odds, [0.01 * (at == 41) for at in range(91)]).stretches == [(41, 41)]


def test_a_stretch_ends_where_the_pictures_do(monkeypatch):
    times = [0, 1, 2, 3, 4, 600, 601, 602, 603]
    assert found(monkeypatch, [-3, -3, -3, 4, 4, 4, 4, -3, -3], times=times).stretches == [(3, 4), (600, 601)]


def test_a_claim_that_always_holds_does_not_rise(monkeypatch):
    assert found(monkeypatch, [3] * 40)[1:] == (3, 3, 0)
