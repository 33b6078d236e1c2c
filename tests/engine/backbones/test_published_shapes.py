"""Each family's published shapes, with random weights in two narrow layers.

Head sizes, groups of heads, pictures, patches, rotary settings and tied weights are as published.
"""

import numpy as np
import pytest
import torch
import transformers
from transformers.video_utils import VideoMetadata

from longwatch.engine._backbones.changes import ChangeDetector
from support.cards import noise
from support.families import PROMPTS, save_family
from support.inside import first_logits
from support.needs import DEVICES
from support.tiny import save_smolvlm

QUESTION = "What happened?"
KEPT_GROUPS = 2  # of heads; a layer's width shrinks with them


def thin(mlp_width):
    """It keeps the remainder by 64, on which int8's mixing of channels depends."""
    return 128 + mlp_width % 64


def decoder(width, mlp_width, heads, kv_heads, head_dim, rope, tied=False):
    kept = min(kv_heads, KEPT_GROUPS)
    return {
        "hidden_size": width * kept // kv_heads,
        "intermediate_size": thin(mlp_width),
        "num_hidden_layers": 2,
        "num_attention_heads": heads * kept // kv_heads,
        "num_key_value_heads": kept,
        "head_dim": head_dim,
        "rope_parameters": {"rope_type": "default"} | rope,
        "max_position_embeddings": 8192,
        "tie_word_embeddings": tied,
    }


def encoder(width, mlp_width, **rest):
    """All have 16 heads."""
    heads = min(16, KEPT_GROUPS)
    shape = {"hidden_size": width * heads // 16, "intermediate_size": thin(mlp_width)}
    names = ("num_hidden_layers", "num_attention_heads") if "image_size" in rest else ("depth", "num_heads")
    return shape | dict(zip(names, (2, heads), strict=True)) | rest


SIGLIP = encoder(1152, 4304, image_size=384, patch_size=14)
QWEN2 = {"rope_theta": 1e6}
QWEN2_5 = QWEN2 | {"mrope_section": [16, 24, 24]}
QWEN3 = {"rope_theta": 5e6, "mrope_section": [24, 20, 20], "mrope_interleaved": True}
DEEP = {"num_position_embeddings": 2304, "deepstack_visual_indexes": [0]}
# SmolVLM2's two smaller models run with their real weights in other tests.
SHAPES = {
    "SmolVLM2-2.2B": ("smolvlm", decoder(2048, 8192, 32, 32, 64, {"rope_theta": 13e4}), SIGLIP),
    "LLaVA-OneVision-0.5B": ("llava", decoder(896, 4864, 14, 2, 64, QWEN2, tied=True), SIGLIP),
    "LLaVA-OneVision-7B": ("llava", decoder(3584, 18944, 28, 4, 128, QWEN2), SIGLIP),
    "Qwen2.5-VL-3B": (
        "qwen2_5",
        decoder(2048, 11008, 16, 2, 128, QWEN2_5, tied=True),
        encoder(1280, 3420),
    ),
    "Qwen2.5-VL-7B": ("qwen2_5", decoder(3584, 18944, 28, 4, 128, QWEN2_5), encoder(1280, 3420)),
    "Qwen3-VL-2B": (
        "qwen3",
        decoder(2048, 6144, 16, 8, 128, QWEN3, tied=True),
        encoder(1024, 4096, **DEEP),
    ),
    "Qwen3-VL-4B": (
        "qwen3",
        decoder(2560, 9728, 32, 8, 128, QWEN3, tied=True),
        encoder(1024, 4096, **DEEP),
    ),
    "Qwen3-VL-8B": ("qwen3", decoder(4096, 12288, 32, 8, 128, QWEN3), encoder(1152, 4304, **DEEP)),
}


def smolvlm_inputs(folder, frames):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    picture = "<fake_token_around_image><global-img>" + "<image>" * 81 + "<fake_token_around_image>"
    video = "".join(f"\nFrame from 00:{second:02}:{picture}" for second in range(len(frames)))
    opening = "<|im_start|>User: You are provided the following series of frames from a video.\n"
    parts = [opening, f"{video}\n\n{QUESTION}<end_of_utterance>\nAssistant:"]
    ids = [token for part in parts for token in tokenizer.encode(part, add_special_tokens=False)]
    pixels = torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2)[None] / 127.5 - 1
    return {"input_ids": torch.tensor([ids]), "pixel_values": pixels}


def processed(family, folder, frames, fps):
    return transformers.AutoProcessor.from_pretrained(folder)(
        text=PROMPTS[family].format(QUESTION),
        videos=[np.stack(frames)],
        video_metadata=[VideoMetadata(len(frames), fps=fps, frames_indices=list(range(len(frames))))],
        do_sample_frames=False,
        return_tensors="pt",
    )


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", SHAPES)
def test_a_published_shape_matches_stock_exactly_and_on_the_fast_paths(name, device, make_engine, tmp_path):
    family, text, vision = SHAPES[name]
    if family == "smolvlm":
        folder, size = save_smolvlm(tmp_path, text=text, vision=vision, scale_factor=3), (384, 384)
    else:
        vision = vision if family == "llava" else vision | {"out_hidden_size": text["hidden_size"]}
        folder, size = save_family(family, tmp_path, text, vision), (150, 100)
    frames = [noise(0, *size), noise(1, *size)]
    exact, fast = (
        make_engine(folder, device=device, precision=each, encoding="full", budget=500)
        for each in ("float32", "auto")
    )
    inputs = (
        smolvlm_inputs(folder, frames)
        if family == "smolvlm"
        else processed(family, folder, frames, exact.fps)
    )
    with torch.no_grad():
        stock = transformers.AutoModelForImageTextToText.from_pretrained(folder)
        expected = stock(**inputs, logits_to_keep=1).logits[0, -1]
    # On CUDA, convolutions of float32 run in TF32.
    for engine, tolerance in ((exact, 1e-4 if device == "cpu" else 1e-2), (fast, 0.1)):
        stream = engine.open_stream()
        stream.add_frames((rgb, index / engine.fps) for index, rgb in enumerate(frames))
        assert (first_logits(stream, QUESTION).cpu() - expected).norm() < tolerance * expected.norm()
        assert stream.ask(QUESTION, max_tokens=2).seen_until == 1 / engine.fps


def test_changes_are_found_where_patches_do_not_fill_the_picture():
    changes, image = (
        ChangeDetector(patch_size=14, token_patches=3),
        torch.zeros(3, 384, 384, dtype=torch.uint8),
    )
    assert len(changes.take(image)) == 27**2
    image[:, 378:] = image[:, :, 378:] = 255  # which the encoder never sees
    assert len(changes.take(image)) == 0
    image[:, 14:28, 364:378] = 255
    changed, *refreshed = changes.take(image).tolist()
    assert changed == 27 + 26 and len(refreshed) == 3**2
