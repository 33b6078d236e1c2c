"""LLaVA-OneVision, Qwen2.5-VL and Qwen3-VL, on tiny random checkpoints."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from transformers.models.qwen2_vl.video_processing_qwen2_vl import smart_resize
from transformers.video_utils import VideoMetadata

from longwatch.engine import CapacityError, Engine, InputError
from longwatch.engine._backbones.qwen import MAX_PAIR_TOKENS, token_grid
from longwatch.engine._base.options import ENCODINGS, POLICIES
from support.cards import noise
from support.families import BUILDERS, POSITIONS, PROMPTS, save_family
from support.inside import assert_same_memory, first_logits, held, record_prefills, rotate

QUESTION = "What happened?"
PAIRS = [(e, p) for e in ENCODINGS for p in POLICIES if p == "none" or e in ("pevlm", "full")]


@pytest.fixture(scope="module", params=BUILDERS)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def folder(family, tmp_path_factory):
    return save_family(family, tmp_path_factory.mktemp(family))


@pytest.fixture(scope="module")
def oracle(folder):
    return transformers.AutoModelForImageTextToText.from_pretrained(folder).requires_grad_(False)


@pytest.fixture(scope="module")
def family_engine(folder):
    with Engine(folder, budget=300, precision="exact", device="cpu", journal_mb=0) as engine:
        yield engine


def frame(index, width=150, height=100):
    return noise(index, width, height)


@pytest.mark.parametrize("count", [36, 35], ids=["whole-pairs", "lone-newest-frame"])
def test_parity_with_the_stock_processor_and_model(family, folder, oracle, family_engine, count, monkeypatch):
    fps, frames = family_engine.fps, [frame(index) for index in range(count)]
    assert fps == {"llava": 0.5, "qwen2_5": 1, "qwen3": 2}[family]
    processor = transformers.AutoProcessor.from_pretrained(folder)
    inputs = processor(
        text=PROMPTS[family].format(QUESTION),
        videos=[np.stack(frames)],
        video_metadata=[VideoMetadata(count, fps=fps, frames_indices=list(range(count)))],
        do_sample_frames=False,
        return_tensors="pt",
    )
    seen = {}
    with oracle.model.language_model.register_forward_pre_hook(
        lambda _, __, kwargs: seen.update(kwargs), with_kwargs=True
    ):
        expected_logits = oracle(**inputs).logits[0, -1]

    stream = family_engine.open_stream(encoding="full", policy="none")
    for index, rgb in enumerate(frames):
        stream.add_frame(rgb, index / fps)
    torch.testing.assert_close(first_logits(stream, QUESTION), expected_logits, atol=2e-4, rtol=0)

    records = record_prefills(monkeypatch, family_engine)
    batched = family_engine.open_stream(encoding="full", policy="none")
    batched.add_frames((rgb, index / fps) for index, rgb in enumerate(frames))
    first_logits(batched, QUESTION)
    embeddings = torch.cat([record["embeddings"] for record in records])
    positions = torch.cat([record["positions"] for record in records], 1)
    torch.testing.assert_close(embeddings, seen["inputs_embeds"][0], atol=1e-4, rtol=0)
    if family == "llava":
        assert torch.equal(positions[0], torch.arange(len(embeddings)))
    else:
        assert torch.equal(positions, seen["position_ids"][-3:, 0])
        pixels = family_engine._model.backbone.patches(frames[:2])[0]
        torch.testing.assert_close(pixels, inputs["pixel_values_videos"][: len(pixels)])

    generated = oracle.generate(**inputs, max_new_tokens=8, do_sample=False)[0, len(embeddings) :]
    answer = stream.ask(QUESTION, max_tokens=8)
    # A trailing half of a character is never sent.
    assert answer.text.rstrip("\ufffd") == processor.decode(
        generated, skip_special_tokens=True
    ).strip().rstrip("\ufffd")
    assert (answer.seen_until, stream.frames_ingested) == ((count - 1) / fps, count)


@pytest.mark.parametrize("policy", ["hermes", "episodic"])
def test_reindex_gives_keys_rotated_afresh_on_every_axis(make_engine, folder, oracle, policy, monkeypatch):
    engine = make_engine(folder, policy=policy, budget=100, reindex="eager")
    records = record_prefills(monkeypatch, engine)
    stream = engine.open_stream()
    stream.add_frames(
        (frame(index, *((150, 100) if index < 40 else (60, 200))), index) for index in range(64)
    )
    memory = stream._state.memory
    originals = torch.cat([record["keys"] for record in records], 2)
    for layer in range(3):
        keys, positions = memory.keys[layer, :, memory.video], memory.positions[layer, :, memory.video]
        for axis in positions:  # no gaps
            assert axis.unique().tolist() == list(range(memory.prompt_tokens, int(axis.max()) + 1))
        cos, sin = oracle.model.language_model.rotary_emb(
            keys, positions[:, None] if len(positions) == 3 else positions
        )
        for slot in (memory.origins[layer, memory.video] >= 0).nonzero()[:, 0]:
            fresh = rotate(originals[layer], cos[0, slot], sin[0, slot])
            assert (fresh - keys[:, slot, None]).abs().amax((0, 2)).min() < 1e-4


@pytest.mark.parametrize(("encoding", "policy"), PAIRS)
def test_contract_frame_by_frame_equals_batches(family_engine, encoding, policy):
    frames = [(frame(index, *((150, 100) if index < 19 else (60, 200))), index) for index in range(37)]
    single, batched = (family_engine.open_stream(encoding=encoding, policy=policy) for _ in range(2))
    for rgb, time in frames:
        single.add_frame(rgb, time)
        if time % 9 == 0:
            assert single.ask(QUESTION, max_tokens=2, remember=False).seen_until == time
    batched.add_frames(frames)
    assert_same_memory(held(single), held(batched), tolerance=2e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("encoding", "policy"), PAIRS)
def test_contract_far_past_the_position_limit(make_engine, folder, encoding, policy):
    # A slow rate and long subtitles use up every family's positions within a few hundred frames.
    engine = make_engine(folder, encoding=encoding, policy=policy, budget=300, fps=0.02)
    stream, reindexings, highest = engine.open_stream(), 0, 0
    memory, plan = stream._state.memory, stream._state.plan
    try:
        for index in range(0, 1000, 8):
            size = (150, 100) if index < 40 else (33, 640)
            stream.add_frames((frame(index + offset, *size), index + offset) for offset in range(8))
            stream.add_text("A subtitle. " * 40, index + 7)
            reindexings += memory.cursor.end_position < highest
            highest = memory.cursor.end_position
            assert memory.positions[:, :, : memory.cursor.length].max() < highest <= plan.last_video_position
            assert policy == "none" or stream.memory_tokens <= 300 + plan.segment_tokens
            if index > 200 and (reindexings > 3 or encoding == "ape"):
                break
    except CapacityError:
        assert policy == "none"
    else:
        assert reindexings > 3 or (encoding == "ape" and stream.memory_tokens > 2 * POSITIONS)
    assert stream.ask(QUESTION, max_tokens=2).seen_until == stream.seen_until


@pytest.mark.parametrize("size", [(480, 640), (1080, 1920), (240, 320), (20, 20), (100, 4000)])
def test_qwen_frames_are_sized_as_the_processor_sizes_them(size):
    height, width = smart_resize(*size, factor=28, min_pixels=4 * 28**2, max_pixels=MAX_PAIR_TOKENS * 28**2)
    assert token_grid(*size, 28) == (height // 28, width // 28)


@pytest.mark.parametrize("size", [(1, 60_000), (60_000, 1), (1, 1), (14, 9000)])
def test_qwen_tokens_are_capped_for_any_shape(size):
    rows, columns = token_grid(*size, 28)
    assert 1 <= rows * columns <= MAX_PAIR_TOKENS


def test_an_unsupported_architecture_is_refused_before_its_weights_are_sought(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InputError, match=r"'bert'.*SmolVLM2, LLaVA-OneVision, Qwen2\.5-VL, Qwen3-VL"):
        Engine(tmp_path)


def test_a_model_too_large_is_refused_with_the_memory_needed(tiny_model, tmp_path):
    config = json.loads((Path(tiny_model) / "config.json").read_text())
    config["text_config"]["intermediate_size"] = 10**10
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=r"needs 15360\.0 GB"):
        Engine(tmp_path, device="cpu")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_damaged_checkpoint_is_refused(tiny_model, tmp_path, name):
    damaged = Path(shutil.copytree(tiny_model, tmp_path / "model")) / name
    damaged.write_bytes(damaged.read_bytes()[:200])
    with pytest.raises(InputError, match="read"):
        Engine(damaged.parent)
