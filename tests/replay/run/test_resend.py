import numpy as np
import torch
import transformers

from longwatch.engine import Engine
from longwatch.replay._datasets.model import Video
from longwatch.replay._datasets.protocol import Protocol, configure
from longwatch.replay._run.asking import run_playback
from support.cards import noise
from support.playbacks import playback_of, question_at

ANSWER_TOKENS = 8


def stock_reply(folder, frames, seconds, question):
    """One dense pass of transformers' own model over just these frames."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.SmolVLMForConditionalGeneration.from_pretrained(folder)
    picture = "<fake_token_around_image><global-img>" + "<image>" * 16 + "<fake_token_around_image>"
    prompt = "<|im_start|>User: You are provided the following series of frames from a video.\n"
    video = "".join(f"\nFrame from 00:{second:02}:{picture}" for second in seconds)
    parts = [prompt, f"{video}\n\n{question}<end_of_utterance>\nAssistant:"]
    ids = torch.tensor(
        [[token for part in parts for token in tokenizer.encode(part, add_special_tokens=False)]]
    )
    pixels = torch.from_numpy(frames[list(seconds)]).permute(0, 3, 1, 2)[None] / 127.5 - 1
    output = model.generate(input_ids=ids, pixel_values=pixels, max_new_tokens=ANSWER_TOKENS, do_sample=False)
    return tokenizer.decode(output[0, ids.shape[1] :], skip_special_tokens=True).strip()


def test_resend_equals_stock_transformers_on_the_newest_frames(tiny_model, tmp_path):
    frames = np.stack([noise(seed, 64, 64) for seed in range(24)])
    np.save(tmp_path / "noise.npy", frames)
    questions = [question_at(time, prompt="What now?", max_tokens=ANSWER_TOKENS) for time in (5, 23)]
    playback = playback_of(Video("noise", tmp_path / "noise.npy", "array"), *questions)
    config, protocol = configure(
        "custom", None, {"model": tiny_model, "precision": "exact"}, Protocol(resend=18)
    )
    with Engine(**vars(config)) as engine:
        replies = [result.reply for result in run_playback(engine, playback, protocol, {})]
    # The second window is longer than a segment, so it also shows that nothing is evicted or blocked.
    assert replies == [
        stock_reply(tiny_model, frames, span, "What now?") for span in (range(6), range(6, 24))
    ]
    assert replies[1] != stock_reply(tiny_model, frames, range(5, 24), "What now?")
