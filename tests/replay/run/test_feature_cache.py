import pytest
import torch

from longwatch.engine import Engine, InputError
from longwatch.engine._base import Frame
from longwatch.replay._run.feature_cache import FeatureCache
from longwatch.replay._run.feature_store import BLOCK_BYTES, FeatureStore
from support.cards import card, noise
from support.families import save_family

CARD = card("ONE")


@pytest.fixture(scope="module")
def engine(tiny_model):
    with Engine(tiny_model, device="cpu", journal_mb=0) as engine:
        yield engine


def with_speck(picture, place):
    """Few patches change, so the features depend on the frames before."""
    picture = picture.copy()
    picture[:40, 60 * place : 60 * place + 40] = 255
    return picture


def watch(engine, pictures, store=None, again=None):
    """The values in memory, and how many frames came from the cache."""
    frames = [Frame(rgb, time) for time, rgb in enumerate(pictures)]
    with engine.open_stream() as stream:
        use = store and FeatureCache(engine, store).attach(stream, again or (lambda: frames))
        stream.add_frames(frames)
        memory = stream._state.memory
        return memory.values[:, :, memory.video].clone(), use and use.num_frames


def test_a_memory_is_the_same_whatever_part_of_its_video_the_cache_holds(engine, tmp_path):
    video = [with_speck(CARD, place) for place in (0, 0, 1, 2, 2, 2, 3, 0)]
    expected, _ = watch(engine, video)
    for held in range(len(video) + 1):
        store = FeatureStore(tmp_path / str(held))
        watch(engine, video[:held], store)
        assert torch.equal(watch(engine, video, store)[0], expected)
        values, num_cached = watch(engine, video, store)
        assert torch.equal(values, expected) and num_cached == len(video)


def test_a_frame_after_another_past_is_encoded_again_if_patches_are_reused(engine, tiny_model, tmp_path):
    first, second, third = (with_speck(CARD, place) for place in range(3))
    store = FeatureStore(tmp_path)
    watch(engine, [first, third], store)
    values, num_cached = watch(engine, [second, third], store)
    assert torch.equal(values, watch(engine, [second, third])[0]) and num_cached == 0

    with Engine(tiny_model, device="cpu", precision="exact", journal_mb=0) as exact:
        assert watch(exact, [first, third], store)[1] == 0  # another precision
        values, num_cached = watch(exact, [second, third, third], store)
        assert torch.equal(values, watch(exact, [second, third, third])[0]) and num_cached == 2


def test_pairs_of_frames_and_deep_features_come_back_whole(tmp_path):
    save_family("qwen3", tmp_path / "model")
    video, store = [noise(seed) for seed in range(5)], FeatureStore(tmp_path / "cache")
    with Engine(tmp_path / "model", budget=256, device="cpu", journal_mb=0) as engine:
        watch(engine, video, store)
        values, num_cached = watch(engine, video, store)
        assert torch.equal(values, watch(engine, video)[0]) and num_cached == len(video)


def test_the_journals_new_scenes_are_cached_too(tiny_model, tiny_index, tmp_path):
    video = [noise(0), CARD, with_speck(CARD, 0), with_speck(CARD, 1), noise(1), CARD]
    store = FeatureStore(tmp_path)
    with Engine(tiny_model, device="cpu") as engine:
        expected, _ = watch(engine, video)
        watch(engine, video[:3], store)
        assert torch.equal(watch(engine, video, store)[0], expected)
        values, num_cached = watch(engine, video, store)
        assert torch.equal(values, expected) and num_cached > 3


def test_a_setting_that_changes_the_features_changes_the_keys(engine, tmp_path, monkeypatch):
    store, backbone = FeatureStore(tmp_path), engine._loaded().backbone
    watch(engine, [CARD], store)
    mean, deviation = backbone.statistics
    monkeypatch.setattr(backbone, "statistics", (mean, [2 * each for each in deviation]))
    assert watch(engine, [CARD], store)[1] == 0


def test_a_video_that_changes_under_a_run_is_refused(engine, tmp_path):
    store = FeatureStore(tmp_path)
    watch(engine, [noise(0)], store)
    with pytest.raises(InputError, match="the video changed"):
        watch(engine, [noise(0), noise(1)], store, again=lambda: [Frame(noise(2), 0)])


def test_a_damaged_or_renamed_file_is_absent_and_then_replaced(tmp_path):
    store = FeatureStore(tmp_path)
    store.put(b"a", b"value")
    [path] = tmp_path.iterdir()
    path.with_stem(b"b".hex()).write_bytes(path.read_bytes())
    path.write_bytes(path.read_bytes()[:-1])
    assert (store.get(b"a"), store.get(b"b")) == (None, None)
    store.put(b"a", b"value")
    assert store.get(b"a") == b"value"


def test_a_full_store_keeps_the_start_of_a_pass_and_gives_way_to_a_later_one(tmp_path, caplog):
    def held(store, keys):
        return bytes(key for key in keys if store.get(bytes([key])))

    def after_a_pass(keys, blocks):
        store = FeatureStore(tmp_path, (blocks + 0.5) * BLOCK_BYTES / 1e9)
        for key in keys:
            store.put(bytes([key]), b"value")
        return held(store, b"abcdefxy")

    (tmp_path / "notes.txt").write_text("mine")
    assert after_a_pass(b"abcdef", 3) == after_a_pass(b"abcdef", 3) == b"abc"
    assert "reached its bound" in caplog.text
    assert after_a_pass(b"bxy", 3) == b"bxy"
    assert len(after_a_pass(b"", 1)) == 1
    assert (tmp_path / "notes.txt").read_text() == "mine"
