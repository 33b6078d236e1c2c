"""What must hold for any sequence of frames and questions. Seeded, on a tiny random model."""

import random

import pytest
import torch

from longwatch.engine import InputError
from longwatch.engine._answer import answer
from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._backbones.smolvlm import RETRIEVAL_LAYERS
from longwatch.engine._base.steps import finish
from longwatch.engine._base.types import Frame
from longwatch.engine._reading.dialogue import Question
from support.cards import noise
from support.inside import assert_same_memory, feed, held

LIMIT = 1536


def watch_positions(monkeypatch, engine):
    rotary, highest = engine._model.decoder.rotary, [0]
    at = rotary.at

    def watched(positions):
        highest[0] = max(highest[0], int(positions.max()))
        return at(positions)

    monkeypatch.setattr(rotary, "at", watched)
    return highest


def ask_and_abandon(stream, rng, monkeypatch):
    if rng.random() < 0.4:
        with stream.ask_stream("Tell me everything.", max_tokens=300) as pieces:
            next(iter(pieces))
        assert pieces.result().finish_reason == "cancelled"
    elif rng.random() < 0.5:
        with pytest.raises(InputError):
            stream.ask("word " * 2000)
    else:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(stream._state.model.decoder, "logits", lambda _: 1 / 0)
            stream.ask("Will this fail?")


@pytest.mark.parametrize(
    ("policy", "encoding", "reindex", "frames"),
    [
        pytest.param("hermes", "pevlm", "lazy", 2000, marks=pytest.mark.slow),
        ("hermes", "full", "eager", 400),
        ("window", "pevlm", "lazy", 400),
        ("episodic", "pevlm", "lazy", 600),
    ],
)
def test_memory_stays_bounded_and_questions_leave_no_trace(
    make_engine, short_model, monkeypatch, policy, encoding, reindex, frames
):
    rng = random.Random(frames)
    probe = make_engine(short_model, budget=1)
    plan = probe.open_stream()._state.plan
    engine = make_engine(
        short_model, policy=policy, encoding=encoding, reindex=reindex, budget=plan.largest_budget
    )
    highest = watch_positions(monkeypatch, engine)
    stream, time = engine.open_stream(), 0.0
    memory = feed(stream, 0, 1)._state.memory
    buffers = [(buffer.data_ptr(), buffer.shape) for buffer in (memory.keys, memory.values, memory.positions)]
    while stream.frames_ingested < frames:
        time += rng.choice([0, 1, 1, 86_400])
        action = rng.random()
        if action < 0.8:
            size = rng.randint(1, 90), rng.randint(1, 90)
            stream.add_frames((noise(rng.getrandbits(30), *size), time) for _ in range(rng.randint(1, 12)))
        elif action < 0.85:
            stream.add_text("subtitle " * rng.randint(1, 200), time)
        elif action < 0.88:
            stream.close_segment()
            assert stream.memory_tokens <= stream.budget
        else:
            before, guidance = held(stream), stream._state.last_exchange
            if action < 0.95:
                ask_and_abandon(stream, rng, monkeypatch)
                assert stream._state.last_exchange == guidance
            else:
                stream.ask("Why? " * rng.randint(1, 100), max_tokens=3, history=[("Who?", "Me. " * 20)] * 20)
            assert_same_memory(held(stream), before)
        assert stream.memory_tokens <= stream.budget + plan.segment_tokens
        assert memory.cursor.end_position + plan.dialogue_tokens <= LIMIT
        assert (memory.positions[:, 0, : memory.cursor.length].diff() > 0).all()
        assert len(stream.timeline()) <= 3 * stream.budget + 16
    assert LIMIT / 2 < highest[0] < LIMIT
    assert buffers == [
        (buffer.data_ptr(), buffer.shape) for buffer in (memory.keys, memory.values, memory.positions)
    ]


def test_the_longest_answer_stops_at_the_position_limit(make_engine, short_model, monkeypatch):
    engine = make_engine(short_model, policy="none")
    highest, stream = watch_positions(monkeypatch, engine), engine.open_stream()
    with pytest.raises(Exception, match="policy 'none' is full"):
        feed(stream, 0, 100)
    assert stream.ask("What?", max_tokens=10**9).finish_reason == "length"
    assert LIMIT - 8 < highest[0] < LIMIT


def start_answer(stream):
    draft = AnswerDraft(0.0, 4)
    return draft, answer(stream._journal, Question("What is there?", 4, (), "", False), draft)


@pytest.mark.parametrize(("policy", "frames_before"), [("hermes", 3), ("hermes", 15), ("episodic", 15)])
@torch.inference_mode()
def test_a_question_at_any_step_boundary_disturbs_nothing(make_engine, policy, frames_before, monkeypatch):
    monkeypatch.setitem(RETRIEVAL_LAYERS, (4, 4), (1,))
    engine = make_engine(policy=policy, budget=100, reindex="eager")

    def ingesting():
        stream = engine.open_stream()
        stream.add_frames((noise(index), index) for index in range(frames_before))
        return stream, stream._ingest.add_frames([Frame(noise(99), 99.0)])

    undisturbed, steps = ingesting()
    alone = []  # the answer at each boundary, when nothing moves meanwhile
    for _ in steps:
        draft, answering = start_answer(undisturbed)
        finish(answering)
        alone.append(draft.text)
    reference, steps = ingesting()
    finish(steps)
    assert_same_memory(held(undisturbed), held(reference))
    assert len(alone) >= 8

    for boundary, expected in enumerate(alone):
        stream, steps = ingesting()
        for _ in range(boundary + 1):
            next(steps)
        draft, answering = start_answer(stream)
        next(answering)
        if any(condition is not None for condition in steps):  # ingest races ahead until it must wait
            assert frames_before == 15
        finish(answering)
        list(steps)
        assert draft.text == expected
        assert_same_memory(held(stream), held(reference))
