"""The journal as a store, with tiny random models: what it keeps, its bound, and its life with its stream."""

import io
import itertools

import numpy as np
import pytest
import torch
import transformers

from longwatch.engine import InputError, NoFramesError
from longwatch.engine._answer import AnswerDraft, answer
from longwatch.engine._base import finish
from longwatch.engine._journal import Keyframe
from longwatch.engine._journal.index import _regions, load_index
from longwatch.engine._journal.thinning import thinned
from longwatch.engine._model import choose_placement
from longwatch.engine._reading import Question
from support.cards import noise
from support.families import save_family
from support.inside import assert_same_memory, feed, held
from support.needs import needs_cuda


def copied(engine, stream):
    stream.save(file := io.BytesIO())
    return engine.restore(io.BytesIO(file.getvalue()))


def stretches(stream):
    return [(each.start, each.end) for each in stream._journal.keyframes]


@torch.inference_mode()
def test_the_index_agrees_with_transformers(journaling, tiny_index):
    stock, index, rgb = (
        transformers.SiglipModel.from_pretrained(tiny_index),
        journaling._index,
        noise(0, 32, 32),
    )
    pixels = torch.tensor(rgb).permute(2, 0, 1)[None] / 127.5 - 1
    expected = stock(torch.tensor([[1, 2] + [0] * 14]), pixels)
    torch.testing.assert_close(finish(index.picture(rgb))[0], expected.image_embeds[0], atol=1e-4, rtol=0)
    torch.testing.assert_close(finish(index.text("A DOG")), expected.text_embeds[0], atol=1e-4, rtol=0)


@torch.inference_mode()
@pytest.mark.parametrize(
    ("device", "precision", "least_cosine"),
    [
        ("cpu", "exact", 0.99999),
        ("cpu", "auto", 0.997),
        pytest.param("cuda", "auto", 0.997, marks=needs_cuda),
    ],
)
def test_a_region_is_what_the_stock_head_makes_of_its_patches(tiny_index, device, precision, least_cosine):
    index, rgb = load_index(choose_placement(device, precision)), noise(0, 32, 32)
    stock = transformers.SiglipModel.from_pretrained(tiny_index).vision_model
    states = stock(torch.tensor(rgb).permute(2, 0, 1)[None] / 127.5 - 1).last_hidden_state
    pooled = torch.cat([stock.head(states[:, inside]) for inside in _regions(index._vision.side)])
    assert torch.cosine_similarity(finish(index.picture(rgb)), pooled).min() > least_cosine


def test_a_keyframe_stands_for_noise_and_exposure_but_not_for_a_small_thing_or_a_pause(journaling):
    scene, rng = np.kron(noise(0, 6, 8) // 2, np.ones((80, 80, 1))), np.random.default_rng(0)
    views = [scene * gain + rng.normal(0, 4, scene.shape) for gain in (1, 1.05, 1.15, 1, 1, 1)]
    for view in views[3:]:
        view[200:215, 300:315] = 255
    stream = journaling.open_stream()
    stream.add_frames(
        zip((each.clip(0, 255).astype(np.uint8) for each in views), (0, 1, 2, 3, 4, 60), strict=True)
    )
    assert stretches(stream) == [(0, 2), (3, 4), (60, 60)]


@pytest.mark.parametrize("family", ["smolvlm", "llava", "qwen2_5", "qwen3"])
def test_every_family_keeps_looks_saves_and_forgets(make_engine, tiny_index, tiny_model, tmp_path, family):
    engine = make_engine(
        tiny_model if family == "smolvlm" else save_family(family, tmp_path), budget=1000, journal_mb=8
    )
    stream, batched = feed(engine.open_stream(), 0, 5), engine.open_stream()
    batched.add_frames((noise(index), index) for index in range(5))
    assert stretches(stream) == stretches(batched) == [(index, index) for index in range(5)]
    assert_same_memory(held(stream)[:3], held(feed(engine.open_stream(journal_mb=0), 0, 5))[:3], 2e-4)
    twin = copied(engine, stream)
    assert twin.journal == stream.journal
    for question, scope in (("What do you see?", "now"), ("What did you see at 0:02?", "past")):
        ours, theirs = stream.ask(question, 4), twin.ask(question, 4)
        assert (ours.text, ours.evidence, ours.scope) == (theirs.text, theirs.evidence, scope)
    assert stream.ask("What did you see at 0:01?", 8).text != stream.ask("What did you see at 0:03?", 8).text
    moment_id = ours.evidence[0].moment_id
    assert twin.picture(moment_id) == stream.picture(moment_id) is not None
    stream.forget()
    assert (copied(engine, stream).journal.keyframes, stream.picture(moment_id), stream.find("a dog")) == (
        0,
        None,
        [],
    )


@torch.inference_mode()
def test_a_new_scene_is_encoded_whole_so_that_nothing_gone_lingers(make_engine, tiny_index, monkeypatch):
    monkeypatch.setattr("longwatch.engine._journal.journal.SAME_SCENE", 0.9999)
    engine, room = make_engine(journal_mb=8, precision="auto"), noise(0, 64, 64)
    visited = room.copy()
    visited[:24, :24] = 255
    after, fresh = engine.open_stream(), engine.open_stream()
    after.add_frames([(visited, 0), (room, 1)])
    fresh.add_frame(room, 1)
    assert torch.equal(*(each._journal.keyframes[-1].features.levels for each in (after, fresh)))


def test_it_stays_in_its_bound_and_says_what_it_has_thinned(journaling):
    stream = journaling.open_stream(journal_mb=1)
    for second in range(40):
        stream.add_frame(noise(second, 300, 300), second)
        assert stream.journal.num_bytes <= 1e6
    kept = {start for start, _ in stretches(stream)}
    assert 39 in kept and 5 < len(kept) < 40
    assert stream.journal.num_bytes == sum(each.num_bytes for each in stream._journal.keyframes)


def test_thinning_takes_the_repeated_then_the_old_and_spares_the_last_ten_minutes():
    generator = torch.Generator().manual_seed(0)
    vectors = torch.nn.functional.normalize(torch.randn(120, 64, generator=generator), dim=1)
    vectors[41:60], vectors[101:] = vectors[40], vectors[100]

    def thin(count):
        times = [*range(100), *range(5000, 5020)]
        keyframes = [Keyframe(at, time, time, vectors[at], b"") for at, time in enumerate(times)]
        return thinned(keyframes, keyframes[0].num_bytes * count / 0.97 + 1)

    kept = thin(110)
    assert {*range(41), *range(60, 120)} <= {each.id for each in kept}
    assert not any(each.follows_thinning for each in kept)
    assert all(after.start == before.end + 1 for before, after in itertools.pairwise(kept[:80]))
    kept = thin(30)
    assert [each.id for each in kept[-20:]] == [*range(100, 120)] and len(kept) == 30
    assert any(each.follows_thinning for each in kept)


def test_a_time_that_was_thinned_out_is_not_guessed_at(journaling):
    stream = feed(journaling.open_stream(), 0, 9)
    keyframes = stream._journal.keyframes
    keyframes[7].follows_thinning = True
    del keyframes[2:7]
    expected = "I can't say. I have thinned out my pictures between 0:01 and 0:07."
    assert stream.ask("Was anyone there at 0:04?").text == expected


@torch.inference_mode()
def test_forgetting_ends_a_search(journaling):
    stream = feed(journaling.open_stream(), 0, 2)
    answering = answer(stream._journal, Question("What do you see?", 4, (), "", True), AnswerDraft(0, 4))
    next(answering)
    stream.forget()
    with pytest.raises(NoFramesError, match="forgotten"):
        finish(answering)
    assert stream._state.last_exchange is None


def test_a_stream_saved_without_a_journal_says_that_it_has_no_pictures_from_then(journaling):
    stream = copied(journaling, feed(journaling.open_stream(journal_mb=0), 0, 3))
    assert (stream.journal.keyframes, stream.ask("Did a dog come?", 2).scope) == (0, "memory")
    assert "no pictures between 0:00 and 1:00" in feed(stream, 60, 61).ask("Was a dog there at 0:01?").text


def test_with_no_index_it_says_so_once_answers_from_memory_and_loses_nothing(
    journaling, make_engine, monkeypatch, caplog
):
    saved = feed(journaling.open_stream(), 0, 3)
    monkeypatch.setattr("longwatch.engine._journal.index.INDEX_MODEL", "./no-such-index")
    offline = make_engine(journal_mb=256)
    stream = feed(copied(offline, saved), 3, 4)
    assert [each.ask("Did a dog come?", 2).scope for each in (stream, feed(offline.open_stream(), 0, 1))] == [
        "memory"
    ] * 2
    assert caplog.text.count("There is no journal") == 1
    with pytest.raises(InputError, match="no journal"):
        stream.find("a dog")
    assert stretches(copied(journaling, stream)) == stretches(saved)


def test_a_journal_of_nothing_loads_no_index(make_engine, monkeypatch):
    monkeypatch.setattr("longwatch.engine._engine.load_index", pytest.fail)
    assert not feed(make_engine(journal_mb=0).open_stream(), 0, 1).journal.is_on


@pytest.mark.parametrize(("precision", "moments"), [("auto", 1), ("exact", 3)])
def test_a_change_of_exposure_is_not_encoded_unless_precision_is_exact(
    make_engine, tiny_index, precision, moments
):
    stream = make_engine(journal_mb=8, precision=precision, budget=1000).open_stream()
    for time, gain in enumerate((1, 0.9, 0.82)):
        stream.add_frame((noise(0) * gain).astype(np.uint8), time)
    assert (len(stream.timeline()), stream.frames_ingested) == (moments, 3)


@pytest.mark.parametrize(("precision", "times"), [("auto", [0, 4, 7]), ("exact", list(range(8)))])
def test_a_frame_that_is_much_like_the_last_goes_to_the_journal_alone(
    make_engine, tiny_index, precision, times
):
    stream = make_engine(journal_mb=8, precision=precision, budget=1000).open_stream()
    for time in range(8):
        rgb = noise(0)
        rgb[:4, 4 * min(time, 6) :][:, :4] = 255  # it moves, and then is still
        stream.add_frame(rgb, time)
    assert [each.time for each in stream.timeline()] == times
    assert stretches(stream) == [*((time, time) for time in range(6)), (6, 7)]
    assert stream.picture(stream.timeline()[-1].id) == stream._journal.keyframes[-1].picture
    encoded = [each.end for each in stream._journal.keyframes if each.features]
    assert encoded == [time for time in times if time != 6] and stream.frames_ingested == 8
    assert stream.ask("What did you see at 0:02?", 2).evidence[0].time == 2
    assert stream._journal.keyframes[2].features


def test_the_model_sees_a_scene_that_began_in_a_frame_that_it_skipped(make_engine, tiny_index):
    stream = feed(make_engine(journal_mb=8, precision="auto", budget=1000).open_stream(), 0, 1)
    stream.add_newest(lambda: [(noise(1), 1), (noise(1), 2)])
    assert ([each.time for each in stream.timeline()], stretches(stream)) == ([0, 2], [(0, 0), (1, 2)])
    assert stream._journal.keyframes[-1].features is not None
