"""The approximations of `precision="auto"` on a CPU."""

import numpy as np
import pytest
import torch
from torch import nn

from longwatch.engine import InputError
from longwatch.engine._backbones.changes import REFRESH_FRAMES, ChangeDetector
from longwatch.engine._base.steps import finish
from longwatch.engine._ingest.prefill import prefill, prefill_changes
from longwatch.engine._memory.present import Present
from longwatch.engine._model.blocks import building_blocks
from longwatch.engine._model.blocks.base import Mlp
from longwatch.engine._model.device import choose_placement
from support.cards import noise
from support.inside import assert_same_memory, feed, first_logits, held, record_prefills

needs_int8 = pytest.mark.skipif(not choose_placement("cpu", "auto").int8, reason="int8 needs a CPU with AVX2")


def relative_error(actual, expected):
    return float((actual - expected).norm() / expected.norm())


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


def test_the_patches_along_a_changed_area_are_chosen_but_none_around_a_speck():
    changes, image = ChangeDetector(patch_size=16), torch.zeros(3, 112, 112, dtype=torch.uint8)
    changes.take(image)
    image[:, 16:32, 16:80] = image[:, 80:96, 80:96] = 255
    chosen = {divmod(index, 7) for index in changes.take(image).tolist()}
    refreshed = {divmod(index, 7) for index in range(49) if changes._is_due(7)[index]}
    line, speck = {(1, column) for column in range(1, 5)}, {(5, 5)}
    assert chosen == line | {(0, 2), (0, 3), (2, 2), (2, 3)} | speck | refreshed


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
    patches = backbone.vision.patches(backbone.vision.image(noise(0), "bicubic"), backbone.statistics)
    whole = finish(backbone.vision.encode(patches, cache=cache))
    for layer in cache:
        layer[..., chosen, :] = torch.nan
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


@torch.inference_mode()
def test_prefilling_changes_over_true_keys_equals_the_whole_prefill(engine):
    state = feed(engine.open_stream(), 0, 3)._state
    backbone, cursor = state.model.backbone, state.memory.cursor
    tokens = backbone.wrap(finish(backbone.open_eye()([noise(3)])), [3])
    positions, same = tokens.positions(cursor.next_position), torch.tensor([-17, -16, -9, -4, -2])
    whole = finish(prefill(state, [tokens], positions, cursor.length))
    before = Present.of(0, whole, tokens.offsets, is_anchored=False)
    for buffer in (before.unrotated_keys, before.values):
        buffer[:, :, [row for row in range(-len(tokens), 0) if row not in same]] = torch.nan
    tokens.embeddings[same] = torch.nan
    partial = finish(prefill_changes(state, tokens, positions, cursor.length, before, same))
    torch.testing.assert_close(
        [each[1:] for each in partial], [each[1:] for each in whole], atol=1e-4, rtol=0
    )


def test_a_fixed_camera_prefills_only_what_changed_and_still_keeps_whole_frames(make_engine, monkeypatch):
    engine, frames = make_engine(precision="auto"), [noise(0, 64, 64) for _ in range(18)]
    for index, frame in enumerate(frames):
        frame[:16, :16] = noise(index + 1, 16, 16)
    live, batched, prefills = engine.open_stream(), engine.open_stream(), record_prefills(monkeypatch, engine)
    for time, frame in enumerate(frames):
        live.add_frame(frame, time)
    rows = [len(each["embeddings"]) for each in prefills]
    whole = rows[0]
    assert [time for time, count in enumerate(rows) if count > whole - 14] == [0, 16]  # each segment's first
    assert live.memory_tokens == len(frames) * whole
    batched.add_frames(zip(frames, range(18), strict=True))
    assert_same_memory(held(batched), held(live))


@needs_int8
def test_an_activation_without_an_int8_form_is_refused():
    mlp = Mlp(nn.LayerNorm(8), (nn.Linear(8, 8),), nn.ReLU(), nn.Linear(8, 8))
    with pytest.raises(InputError, match="precision exact"):
        building_blocks(int8=True).complete(nn.Linear(8, 8), mlp)
