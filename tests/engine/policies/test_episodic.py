"""The episodic policy, and the view of memory that users get."""

import cv2
import numpy as np
import pytest
import torch

from longwatch.engine import NoFramesError
from longwatch.engine._base.steps import finish
from longwatch.engine._model import Span
from longwatch.engine._policies.episodic import choose, token_distances
from longwatch.engine._reading.retrieval import Retrieval
from support.cards import noise
from support.inside import assert_same_memory, feed, held


def watch(frames, capacity):
    """The indices of the frames left after segment-by-segment eviction. Each frame is (tokens, width)."""
    kept = []
    for start in range(0, len(frames), 16):
        kept += range(start, min(start + 16, len(frames)))
        distances = finish(token_distances([frames[index] for index in kept]))
        sizes = torch.tensor([len(frames[index]) for index in kept])
        stays = finish(choose(distances, torch.tensor(kept).double(), sizes, capacity * 64))
        kept = [index for index, flag in zip(kept, stays, strict=True) if flag]
    return kept


@pytest.mark.parametrize("seed", range(3))
def test_a_few_new_tokens_outlive_a_repeating_scene(seed):
    torch.manual_seed(seed)
    scene = torch.randn(64, 32)
    frames = [scene + 0.1 * torch.randn(64, 32) for _ in range(200)]
    for index in (5, 60, 130):
        frames[index][10:14] = torch.randn(4, 32)
    kept = watch(frames, capacity=12)
    assert len(kept) == 12
    assert {5, 60, 130, 196, 197, 198, 199} <= set(kept)


def test_when_everything_is_new_the_past_thins_evenly():
    torch.manual_seed(0)
    kept = watch([torch.randn(64, 32) for _ in range(320)], capacity=16)
    assert max(np.diff([0, *kept])) < 320 / 4


def test_the_recent_past_has_room_beside_old_frames_an_hour_apart():
    torch.manual_seed(0)
    frames, times = (
        [torch.randn(64, 32) for _ in range(80)],
        [*range(0, 20 * 3600, 3600), *range(72_000, 72_300, 5)],
    )
    distances, sizes = finish(token_distances(frames)), torch.full((80,), 64)
    stays = finish(choose(distances, torch.tensor(times).double(), sizes, 20 * 64))
    assert stays[20:].sum() >= 10 and stays[:20].sum() >= 8


def test_identical_frames_and_equal_times_are_no_trouble(engine):
    stream = engine.open_stream(policy="episodic")
    stream.add_frames([(noise(0), 5)] * 32)
    assert 200 - 40 < stream.memory_tokens <= 200


def test_a_budget_below_one_frame_keeps_the_newest_tokens(engine):
    stream = feed(engine.open_stream(policy="episodic", budget=7), 0, 32)
    assert (stream.memory_tokens, [moment.time for moment in stream.timeline()]) == (7, [31])


@pytest.mark.parametrize("policy", ["episodic", "hermes", "window"])
def test_the_timeline_shows_what_is_held_and_thumbnails_leave_with_their_tokens(engine, policy):
    stream = engine.open_stream(policy=policy)
    stream.add_frames((noise(index, 320, 200), index) for index in range(34))
    memory = stream._state.memory
    origins, timeline = memory.origins[:, memory.video], stream.timeline()
    assert [moment.time for moment in timeline] == [each for each in origins.unique().tolist() if each >= 0]
    for moment in timeline:
        assert moment.held[0] == pytest.approx((origins[0] == moment.id).sum() / (origins[0] == 33).sum())
        assert cv2.imdecode(np.frombuffer(stream.thumbnail(moment.id), np.uint8), 1).shape == (100, 160, 3)
    gone = set(range(34)) - {moment.id for moment in timeline}
    assert gone or policy == "hermes"
    assert not any(map(stream.thumbnail, gone))


def test_thumbnails_are_bounded(engine, monkeypatch):
    monkeypatch.setattr("longwatch.engine._memory.moments.MAX_THUMBNAILS", 3)
    timeline = feed(engine.open_stream(), 0, 32).timeline()
    assert sum(moment.has_thumbnail for moment in timeline) <= 3 < len(timeline)


def test_evidence_names_held_moments_and_comes_after_the_last_token(engine):
    stream = feed(engine.open_stream(), 0, 20)
    evidence = stream.ask("What happened?", max_tokens=3).evidence
    times = {moment.id: moment.time for moment in stream.timeline()}
    assert [times[each.moment_id] for each in evidence] == [each.time for each in evidence]
    assert 1 >= evidence[0].weight >= evidence[1].weight >= evidence[2].weight > 0


def test_forgetting_leaves_a_stream_as_good_as_new(engine):
    stream = feed(engine.open_stream(), 0, 20)
    stream.ask("What happened?", max_tokens=2)
    stream.forget()
    assert (stream.memory_tokens, stream.timeline(), stream.seen_until) == (0, [], None)
    with pytest.raises(NoFramesError):
        stream.ask("What happened?")
    assert_same_memory(held(feed(stream, 20, 40))[:3], held(feed(engine.open_stream(), 20, 40))[:3])
    assert stream.timeline()[0].id >= 20


@torch.inference_mode()
def test_retrieval_favours_the_frame_that_a_query_singles_out_and_no_other(engine):
    memory = feed(engine.open_stream(policy="episodic"), 0, 4)._state.memory
    origins = memory.origins[0, : memory.cursor.length]
    keys = torch.zeros(2, len(origins), 16)
    keys[:, origins == 2, 0] = 1

    def bias(strength):
        retrieval = Retrieval(memory, layers=(1,), question_tokens=3)
        retrieval.observe(1, torch.full((4, 3, 16), strength), keys)
        assert retrieval.steered(1, [Span(keys, keys)])[0].slot_bias is None
        return retrieval.steered(2, [Span(keys, keys)])[0].slot_bias

    favoured = (origins == 2) | (origins == -1)  # the prompt keeps its weight
    assert (bias(40.0)[favoured] == 0).all() and (bias(40.0)[~favoured] < -3).all()
    assert bias(0.0).min() > -0.01
