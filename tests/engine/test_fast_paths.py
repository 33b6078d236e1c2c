"""The approximations of `precision="auto"` on a CPU."""

import numpy as np
import pytest
import torch

from longwatch.engine._backbones.changes import REFRESH_FRAMES, ChangeDetector
from longwatch.engine._device import choose_placement
from longwatch.engine._linear import Int8Linear
from longwatch.engine._steps import finish
from support.cards import noise
from support.inside import feed, first_logits

needs_int8 = pytest.mark.skipif(not choose_placement("cpu", "auto").int8, reason="int8 needs an x86-64 CPU")


def relative_error(actual, expected):
    return float((actual - expected).norm() / expected.norm())


@needs_int8
def test_int8_products_survive_an_outlier_channel_and_ignore_their_batch():
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(96, 256), torch.randn(96), torch.randn(9, 256)
    inputs[:, 7], weight[:, 7], inputs[3] = 30, 0, 0
    linear = Int8Linear(weight, bias)
    assert relative_error(linear(inputs), inputs @ weight.T + bias) < 0.04
    torch.testing.assert_close(linear(inputs[4:5]), linear(inputs)[4:5])


@needs_int8
def test_fast_logits_are_near_exact_ones_and_far_from_another_videos(make_engine):
    fast, exact = make_engine(precision="auto"), make_engine()
    logits = first_logits(feed(exact.open_stream(), 0, 4), "What?")
    error = relative_error(first_logits(feed(fast.open_stream(), 0, 4), "What?"), logits)
    assert 0 < error < relative_error(first_logits(feed(exact.open_stream(), 4, 8), "What?"), logits) / 3


def grey(level):
    return torch.full((3, 64, 64), level, dtype=torch.uint8)


def test_only_changed_patches_are_chosen_and_noise_is_not_change():
    changes = ChangeDetector(patch_size=16)
    assert len(changes.take(grey(100))) == 16
    torch.manual_seed(0)
    assert len(changes.take((grey(100) + 4 * torch.randn(3, 64, 64)).byte())) == 0
    moved = grey(100)
    moved[:, 20:24, 36:40] = 255
    assert 6 in changes.take(moved) and len(changes.take(moved)) == 0


def test_slow_drift_is_caught_and_every_patch_is_refreshed():
    changes = ChangeDetector(patch_size=16)
    assert [len(changes.take(grey(100 + level))) for level in range(9)] == [16, 0, 0, 0, 0, 0, 0, 16, 0]
    refreshed = set()
    for index in range(REFRESH_FRAMES):
        blinking = grey(107)
        blinking[:, :16, :16] = 255 * (index % 2)
        chosen = changes.take(blinking).tolist()
        assert len(chosen) <= 3
        refreshed.update(chosen)
    assert len(refreshed) == 16


@torch.inference_mode()
def test_some_patches_over_a_true_cache_equal_the_whole_encoding(engine):
    backbone, cache, chosen = engine._model.backbone, [], torch.tensor([3, 17, 40])
    patches = backbone.patches(backbone.image(noise(0)))
    whole = finish(backbone.vision.encode(patches, cache=cache))
    for layer in cache:
        layer[:, :, chosen] = torch.nan
    torch.testing.assert_close(
        finish(backbone.vision.encode(patches, chosen, cache)), whole[chosen], atol=1e-4, rtol=0
    )


@torch.inference_mode()
def test_a_change_reaches_its_own_token_and_a_failure_leaves_nothing_stale(make_engine):
    backbone = make_engine(precision="auto")._model.backbone
    before = noise(0, 64, 64)
    after = before.copy()
    after[:16, :16] = 255
    eye = backbone.open_eye()
    stale, reused = (finish(eye([frame])).embeddings for frame in (before, after))
    fresh = finish(backbone.open_eye()([after])).embeddings
    assert relative_error(reused[0], fresh[0]) < relative_error(stale[0], fresh[0]) / 2
    interrupted = eye([noise(1, 64, 64)])
    next(interrupted)
    interrupted.close()
    assert torch.equal(finish(eye([after])).embeddings, fresh)


def test_an_unchanged_frame_is_skipped_but_counts_as_seen(make_engine):
    stream = feed(make_engine(precision="auto").open_stream(), 0, 2)
    tokens = stream.memory_tokens
    stream.add_frames((np.copy(noise(1)), time) for time in range(2, 9))
    assert (stream.memory_tokens, stream.frames_ingested, stream.ask("What?", 1).seen_until) == (tokens, 9, 8)
