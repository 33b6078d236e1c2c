"""Our decoder against stock transformers, and each encoding against a dense statement of it."""

import pytest
import torch
import transformers

from longwatch.engine._backbones.pixels import normalize
from longwatch.engine._backbones.smolvlm import RESIZING
from longwatch.engine._base.steps import finish
from longwatch.engine._model.attention import _kernel, unfused_kernel
from support.cards import card, noise
from support.inside import (
    assert_same_memory,
    feed,
    first_logits,
    held,
    question_tokens,
    record_prefills,
    rotate,
)

QUESTION = "What happened?"


def dense_attention(module, queries, keys, values, _mask, *, sees, ape=None, **_):
    keys, values = (part.repeat_interleave(module.num_key_value_groups, 1) for part in (keys, values))
    scores = (queries @ keys.mT * module.scaling).masked_fill(~sees, -torch.inf)
    if ape:
        is_video, is_question, temperature, scale = ape
        over_video = scores[..., is_question, :][..., is_video] / temperature
        log_sum = over_video.logsumexp(-1, keepdim=True)
        rescaled = over_video - log_sum + log_sum * scale * temperature
        scores[..., is_question[:, None] & is_video] = rescaled.flatten(-2)
    return (scores.softmax(-1) @ values).transpose(1, 2), None


transformers.AttentionInterface.register("dense_reference", dense_attention)


def test_full_encoding_matches_stock_logits_and_greedy_answer(make_engine, stock, monkeypatch):
    engine = make_engine(encoding="full")
    records = record_prefills(monkeypatch, engine)
    stream = feed(engine.open_stream(), 0, 37)
    video = torch.cat([record["embeddings"] for record in records])
    embeddings = torch.cat([video, question_tokens(stream, QUESTION).embeddings])
    answer, tokenizer = [], transformers.AutoTokenizer.from_pretrained(engine.config.model)
    for step in range(6):
        logits = stock.lm_head(
            stock.model.text_model(inputs_embeds=embeddings[None]).last_hidden_state[0, -1]
        )
        if step == 0:
            torch.testing.assert_close(first_logits(stream, QUESTION), logits, atol=1e-4, rtol=0)
        answer.append(logits.argmax())
        embeddings = torch.cat([embeddings, stock.get_input_embeddings()(answer[-1])[None]])
    assert stream.ask(QUESTION, max_tokens=6).text == tokenizer.decode(answer).strip()


def test_a_question_longer_than_one_chunk_matches_stock(make_engine, stock, monkeypatch):
    engine = make_engine(encoding="full")
    records = record_prefills(monkeypatch, engine)
    logits = first_logits(feed(engine.open_stream(), 0, 2), "Is it one or two? " * 100)
    assert len(records) > 5
    hidden = stock.model.text_model(
        inputs_embeds=torch.cat([record["embeddings"] for record in records])[None]
    )
    torch.testing.assert_close(logits, stock.lm_head(hidden.last_hidden_state[0, -1]), atol=1e-4, rtol=0)


@torch.inference_mode()
def test_vision_matches_stock(engine, stock):
    backbone = engine._model.backbone
    pixels = normalize(backbone.vision.image(card("OWL"), RESIZING), torch.zeros(1), backbone.statistics)
    expected = stock.model.get_image_features(pixels[None, None]).pooler_output[0]
    torch.testing.assert_close(
        finish(backbone.open_eye()([card("OWL")])).embeddings, expected, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    ("encoding", "policy"),
    [
        ("pevlm", "hermes"),
        ("full", "hermes"),
        ("pevlm", "window"),
        ("pevlm", "episodic"),
        ("ape", "none"),
        ("block", "none"),
    ],
)
def test_frame_by_frame_equals_sixteen_at_once(engine, encoding, policy, monkeypatch):
    monkeypatch.setattr("longwatch.engine._stream.CPU_BATCH_FRAMES", 16)
    single = feed(engine.open_stream(encoding=encoding, policy=policy), 0, 37)
    batched = feed(engine.open_stream(encoding=encoding, policy=policy), 0, 0)
    batched.add_frames((noise(index), index) for index in range(37))
    assert_same_memory(held(batched), held(single), tolerance=1e-4)


@pytest.mark.parametrize(
    ("encoding", "options"),
    [
        ("pevlm", {}),
        ("pevlm", {"sink_frames": 0}),
        ("pevlm", {"sink_frames": 3}),
        ("block", {}),
        ("ape", {}),
        ("ape", {"ape_temperature": 0.7, "ape_scale": 0.8}),
    ],
)
def test_encoding_equals_a_dense_mask(make_engine, tiny_model, encoding, options, monkeypatch):
    engine = make_engine(encoding=encoding, policy="none", **options)
    records = record_prefills(monkeypatch, engine)
    logits = first_logits(feed(engine.open_stream(), 0, 37), QUESTION)

    # One record each: the prompt (-1), 37 frames and the question (37).
    frame = torch.arange(-1, 38).repeat_interleave(
        torch.tensor([len(record["embeddings"]) for record in records])
    )
    is_prompt, is_question = frame == -1, frame == 37
    block = (frame // 16).masked_fill(is_question, 99)
    shared = {"pevlm": frame < options.get("sink_frames", 1), "ape": is_prompt, "block": frame < -1}[encoding]
    sees = ((block[:, None] == block) | shared | is_question[:, None]).tril()
    positions, ape = torch.arange(len(frame)), None
    if encoding == "ape":
        for index in range(3):
            positions[block == index] = is_prompt.sum() + torch.arange((block == index).sum())
        positions[is_question] = positions[~is_question].max() + 1 + torch.arange(is_question.sum())
        ape = (
            ~is_prompt & ~is_question,
            is_question,
            options.get("ape_temperature", 1),
            options.get("ape_scale", 0.9),
        )
    model = transformers.AutoModelForImageTextToText.from_pretrained(
        tiny_model, attn_implementation="dense_reference"
    )
    embeddings = torch.cat([record["embeddings"] for record in records])[None]
    with torch.no_grad():
        hidden = model.model.text_model(
            inputs_embeds=embeddings, position_ids=positions[None], sees=sees, ape=ape
        )
        torch.testing.assert_close(logits, model.lm_head(hidden.last_hidden_state[0, -1]), atol=1e-4, rtol=0)


def test_one_block_as_long_as_the_video_is_full_attention(make_engine):
    engine = make_engine(policy="none", block_tokens=4096)
    blocked, full = (feed(engine.open_stream(encoding=encoding), 0, 37) for encoding in ("pevlm", "full"))
    assert_same_memory(held(blocked), held(full), tolerance=1e-4)


def test_pevlm_reads_no_key_outside_its_sink_and_block(engine):
    stream, clean = (feed(engine.open_stream(), 0, 34) for _ in range(2))
    memory = stream._state.memory
    with torch.inference_mode():
        memory.keys[:, :, : memory.block_start] = torch.nan  # a mask would not hide these
    newest = slice(memory.block_start, None)
    values = [held(feed(each, 34, 36))[1][:, :, newest] for each in (stream, clean)]
    assert_same_memory(*values)


@pytest.mark.parametrize("reindex", ["lazy", "eager"])
def test_reindexed_keys_equal_keys_rotated_afresh(make_engine, short_model, stock, reindex, monkeypatch):
    engine = make_engine(short_model, budget=400, reindex=reindex)
    records = record_prefills(monkeypatch, engine)
    memory = feed(engine.open_stream(), 0, 128)._state.memory
    assert memory.cursor.next_position < sum(len(record["embeddings"]) for record in records) / 3
    for layer in range(3):
        values, keys = memory.values[layer, :, memory.video], memory.keys[layer, :, memory.video]
        assert values.shape[1] == 400
        cos, sin = stock.model.text_model.rotary_emb(keys, memory.positions[layer, :, memory.video])
        for slot, origin in enumerate(memory.origins[layer, memory.video].tolist()):
            if origin >= 0:  # one of that frame's own keys, turned straight to the slot's position
                fresh = rotate(records[1 + origin]["keys"][layer], cos[0, slot], sin[0, slot])
                assert (fresh - keys[:, slot, None]).abs().amax((0, 2)).min() < 1e-4


def test_half_precision_keys_gather_no_error(make_engine, short_model, stock, monkeypatch):
    monkeypatch.setattr("longwatch.engine._model.device._cpu_supports", lambda _: True)
    engine = make_engine(short_model, budget=400, reindex="eager", precision="bfloat16", policy="window")
    records = record_prefills(monkeypatch, engine)
    stream = engine.open_stream()
    for index in range(30):  # each eviction moves every key
        feed(stream, index, index + 1).close_segment()
    memory = stream._state.memory
    unrotated = torch.cat([record["keys"] for record in records], 2)[:, :, -400:].float()
    cos, sin = stock.model.text_model.rotary_emb(unrotated, memory.positions[0, :, memory.video])
    torch.testing.assert_close(
        memory.keys[:, :, memory.video].float(), rotate(unrotated, cos, sin), rtol=2**-8, atol=1e-5
    )


@pytest.mark.parametrize(("is_causal", "bias"), [(False, None), (True, None), (False, -torch.arange(9.0))])
def test_the_unfused_kernel_of_other_devices_equals_the_fused_one(is_causal, bias):
    queries, keys, values = torch.randn(3, 2, 9, 16, generator=torch.Generator().manual_seed(0))
    arguments = (queries, keys, values, 0.3, is_causal, bias)
    torch.testing.assert_close(unfused_kernel(*arguments), _kernel(*arguments))
