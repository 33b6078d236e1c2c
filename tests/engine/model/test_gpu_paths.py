"""Static passes and batched frames. Their code runs on the CPU everywhere, and as it is meant to on CUDA."""

import gc
import io
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from longwatch.engine._backbones import smolvlm
from longwatch.engine._base.steps import finish, in_one_step
from longwatch.engine._model import static_pass as _static_pass
from longwatch.engine._model.device import choose_placement
from longwatch.engine._reading.reading import Reading
from longwatch.engine._worker import Job
from support.cards import noise
from support.families import save_family
from support.inside import assert_same_memory, feed, first_logits, held, question_tokens
from support.needs import DEVICES, needs_cuda

QUESTIONS = ["What?", "What is in view now?", "What " * 40, "What " * 140]


@pytest.fixture(params=DEVICES)
def make_pair(request, make_engine, monkeypatch):
    """An engine with the GPU's fast paths and one without, both in float32 so that they can be compared."""
    monkeypatch.setattr(_static_pass, "SLOT_STEP", 256)

    def fast_placement(*choice):
        return replace(choose_placement(*choice), static_passes=True, batch_frames=True)

    def make(**options):
        options |= {"device": request.param, "precision": "float32", "budget": 200}
        plain = make_engine(**options)
        with monkeypatch.context() as patch:
            patch.setattr("longwatch.engine._engine.choose_placement", fast_placement)
            return make_engine(**options), plain

    return make


def said(answer):
    return answer.text, [(each.moment_id, pytest.approx(each.weight, abs=1e-3)) for each in answer.evidence]


@pytest.mark.parametrize("family", ["smolvlm", "llava", "qwen3"])
def test_static_passes_answer_as_plain_ones(make_pair, family, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setitem(smolvlm.RETRIEVAL_LAYERS, (4, 4), (1,))
    model = tiny_model if family == "smolvlm" else save_family(family, tmp_path)
    fast, plain = (feed(engine.open_stream(), 0, 19) for engine in make_pair(model=model, policy="episodic"))
    static_pass, readers = fast._state.model.static_passes.largest, set()
    for question in QUESTIONS:
        torch.testing.assert_close(
            first_logits(fast, question), first_logits(plain, question), atol=1e-3, rtol=0
        )
        assert said(fast.ask(question, 12)) == said(plain.ask(question, 12))
        readers.add(static_pass.reader)
    assert len(readers) >= len(QUESTIONS) - 1  # the longest may not fit


@torch.inference_mode()
def test_readers_that_take_turns_do_not_see_each_other_and_may_outgrow_a_shape(make_pair):
    def logits(engine):
        streams = [feed(engine.open_stream(), 0, 7), feed(engine.open_stream(), 7, 9)]
        readings = [Reading(stream._state, 400) for stream in streams]
        turns = [question_tokens(streams[0], "Why " * words) for words in (1, 70, 20, 70, 70)]
        return [finish(reading.read(tokens)).clone() for tokens in turns for reading in readings]

    fast, plain = make_pair()
    torch.testing.assert_close(logits(fast), logits(plain), atol=1e-3, rtol=0)
    assert fast._model.static_passes.largest.reader is not None


@torch.inference_mode()
def test_answers_go_on_when_a_larger_static_pass_does_not_fit(make_pair, monkeypatch, caplog):
    def exhausted(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    def logits(engine):
        small = feed(engine.open_stream(), 0, 2)
        reading, tokens = Reading(small._state, 100), question_tokens(small, "What?")
        finish(reading.read(tokens))
        with monkeypatch.context() as patch:
            patch.setattr(_static_pass, "StaticPass", exhausted)
            large = feed(engine.open_stream(budget=2000), 0, 2)
        return finish(reading.read(tokens)).clone(), first_logits(large, "What?")

    fast, plain = make_pair()
    torch.testing.assert_close(logits(fast), logits(plain), atol=1e-3, rtol=0)
    assert "No CUDA graphs" in caplog.text


def test_closing_frees_the_weights_without_the_garbage_collector(make_pair):
    fast, _ = make_pair()
    fast.warm_up()
    decoder = weakref.ref(fast._model.decoder)
    gc.disable()
    try:
        fast.close()
        assert decoder() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", ["smolvlm", "llava", "qwen2_5", "qwen3"])
@torch.inference_mode()
def test_in_half_precision_static_decoding_is_near_plain(
    make_engine, device, family, tiny_model, tmp_path, monkeypatch
):
    placement = replace(choose_placement(device, "exact"), static_passes=True, batch_frames=True)
    placement = replace(placement, dtype=torch.bfloat16) if device == "cpu" else placement
    monkeypatch.setattr("longwatch.engine._engine.choose_placement", lambda *_: placement)
    engine = make_engine(tiny_model if family == "smolvlm" else save_family(family, tmp_path), budget=200)
    stream = feed(engine.open_stream(), 0, 4)
    static, plain = Reading(stream._state, 100), Reading(stream._state, 100)
    assert static._static_pass is not None
    plain._static_pass, text_tokens = None, engine._model.backbone.text_tokens
    for tokens in (question_tokens(stream, "What?"), text_tokens([70]), text_tokens([71])):
        actual, expected = (finish(reading.read(tokens)) for reading in (static, plain))
        assert (actual - expected).norm() < 0.05 * expected.norm()


def test_waiting_frames_of_several_streams_are_encoded_together(make_pair, monkeypatch):
    fast, plain = make_pair()
    vision, batches, go = fast._model.backbone.vision, [], threading.Event()
    encode = vision.encode
    monkeypatch.setattr(vision, "encode", lambda patches: batches.append(len(patches)) or encode(patches))
    streams, still = [fast.open_stream() for _ in range(3)], noise(9)
    videos = [[(noise(index), 0), (still, 1), (still, 2)] for index in range(3)]
    fast._worker.submit(blocking := Job(fast, in_one_step(go.wait)))
    while not blocking.last_turn:  # or a stream's first frame would overtake it
        go.wait(0.01)
    with ThreadPoolExecutor(3) as pool:
        fed = [pool.submit(stream.add_frames, video) for stream, video in zip(streams, videos, strict=True)]
        while len(fast._worker._jobs) < 4 and not any(each.done() for each in fed):
            go.wait(0.01)
        go.set()
        assert [each.result() for each in fed] == [None] * 3
    assert batches == [9]
    for stream, video in zip(streams, videos, strict=True):
        (alone := plain.open_stream()).add_frames(video)
        assert_same_memory(held(stream), held(alone), 1e-3)


@pytest.mark.parametrize("family", ["smolvlm", "qwen3"])
def test_the_journal_answers_alike_on_the_fast_paths(make_pair, family, tiny_model, tiny_index, tmp_path):
    model = tiny_model if family == "smolvlm" else save_family(family, tmp_path)
    fast, plain = (feed(engine.open_stream(), 0, 4) for engine in make_pair(model=model, journal_mb=8))
    for question in ("What do you see?", "What did you see at 0:01?"):
        answer = fast.ask(question, 8)
        assert answer.scope != "memory" and said(answer) == said(plain.ask(question, 8))
    assert fast._state.model.static_passes.largest.reader is not None


@pytest.mark.parametrize("device", DEVICES)
def test_a_stream_moves_to_the_cpu_and_back_with_its_journal_and_watch(make_engine, tiny_index, device):
    def moved(stream, engine):
        stream.save(file := io.BytesIO())
        return engine.restore(io.BytesIO(file.getvalue()))

    own, cpu = (
        make_engine(device=each, precision="auto", budget=200, journal_mb=8) for each in (device, "cpu")
    )
    stream = own.open_stream()
    stream.add_watch("a dog appears")
    expected = first_logits(feed(stream, 0, 19), "What?").cpu()
    for engine in (cpu, own):
        stream = moved(stream, engine)
        assert (first_logits(stream, "What?").cpu() - expected).norm() < 0.1 * expected.norm()
    assert feed(stream, 19, 35).ask("What did you see at 0:01?", 4).evidence[0].time == 1
    assert stream.watches()[0].probability is not None


def test_a_refused_frame_leaves_no_ticket(make_pair):
    fast, _ = make_pair()
    stream = feed(fast.open_stream(), 5, 6)
    with pytest.raises(ValueError, match="backwards"):
        stream.add_frame(noise(0), 0)
    assert not fast._model.backbone.shared_eye._tickets


@needs_cuda
@torch.inference_mode()
def test_on_cuda_half_precision_is_near_float32_and_a_pass_never_waits_for_the_device(make_engine):
    half = feed(make_engine(device="cuda", precision="auto", budget=200).open_stream(), 0, 6)
    expected = first_logits(feed(make_engine(budget=200).open_stream(), 0, 6), "What?")
    assert half._state.model.static_passes.largest
    tokens = question_tokens(half, "What?")
    torch.cuda.set_sync_debug_mode("error")
    try:
        logits = finish(Reading(half._state, len(tokens)).read(tokens))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert (logits.cpu() - expected).norm() < 0.1 * expected.norm()
