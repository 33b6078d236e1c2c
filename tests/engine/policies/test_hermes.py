"""HERMES against a plain, slow statement of its formulas that uses only stock modules."""

import math

import pytest
import torch
import transformers

from longwatch.engine._policies.hermes import GLOBAL_PROMPT, LOCAL_PROMPT
from support.inside import feed, held, rotate
from support.tiny import save_smolvlm

LAYERS, BUDGET = 12, 90


@pytest.fixture(scope="module")
def deep_model(tmp_path_factory):
    return save_smolvlm(tmp_path_factory.mktemp("deep-model"), layers=LAYERS)


def min_max(numbers):
    lowest, highest = min(numbers), max(numbers)
    return [(number - lowest) / (highest - lowest) for number in numbers]


def received(decoder, layer, token_ids, keys, next_position):
    block = decoder.layers[layer]
    total = torch.zeros(keys.shape[1], dtype=torch.float64)
    for offset, token in enumerate(token_ids):
        heads = block.self_attn.q_proj(block.input_layernorm(decoder.embed_tokens.weight[token])).view(4, 16)
        cos, sin = decoder.rotary_emb(heads, torch.tensor([[next_position + offset]]))
        for head, query in enumerate(rotate(heads, cos[0], sin[0])):
            total += (keys[head // 2] @ query / 4).softmax(0)
    return (total / (4 * len(token_ids))).tolist()


def reference_slots(decoder, tokenizer, keys, prompt_tokens, next_position, exchange):
    count = keys.shape[2] - prompt_tokens
    working_start, long_term_start = math.floor(0.1 * LAYERS), math.floor(0.7 * LAYERS)
    scores, smoothing = [], []
    for layer in range(LAYERS):
        p = (layer - working_start) / (long_term_start - working_start)
        if layer < working_start:
            w, k, prompt, blend = 1, 20, GLOBAL_PROMPT, 0.1
        elif layer < long_term_start:
            w, k, prompt, blend = 0.75 - 0.6 * p, 20 - 12 * p, f"{LOCAL_PROMPT} {GLOBAL_PROMPT}", 0.3
        else:
            w, k, prompt, blend = 0, 1, GLOBAL_PROMPT, 0.4
        token_ids = tokenizer.encode(
            "".join(f"{part}\n" for part in exchange) + prompt, add_special_tokens=False
        )
        attention = min_max(received(decoder, layer, token_ids, keys[layer], next_position)[prompt_tokens:])
        recency = min_max([math.exp(-k * (count - 1 - slot) / (count - 1)) for slot in range(count)])
        scores.append([(1 - w) * a + w * r for a, r in zip(attention, recency, strict=True)])
        smoothing.append(blend)
    for layer in range(LAYERS - 2, -1, -1):
        for slot in range(count):
            scores[layer][slot] += smoothing[layer] * (scores[layer + 1][slot] - scores[layer][slot])
    return [
        sorted(sorted(range(count), key=score.__getitem__)[-(BUDGET - (layer >= long_term_start)) :])
        for layer, score in enumerate(scores)
    ]


@torch.no_grad()
def test_kept_slots_and_summaries_follow_the_formulas(make_engine, deep_model):
    decoder = transformers.AutoModelForImageTextToText.from_pretrained(deep_model).model.text_model
    tokenizer = transformers.AutoTokenizer.from_pretrained(deep_model)
    stream = make_engine(deep_model, budget=BUDGET).open_stream()
    memory, exchange = stream._state.memory, ()
    start = memory.prompt_tokens
    for round_number in range(3):  # later rounds have layers that hold different tokens, and a last exchange
        feed(stream, 6 * round_number, 6 * round_number + 6)
        if round_number:
            exchange = ("Who came in?", stream.ask("Who came in?", max_tokens=3).text)
            stream.ask("This one is independent.", max_tokens=3, remember=False)
        keys, values, positions, _ = held(stream)
        expected = reference_slots(decoder, tokenizer, keys, start, memory.cursor.next_position, exchange)
        stream.close_segment()
        new_keys, new_values, new_positions, new_origins = held(stream)
        assert stream.memory_tokens == BUDGET
        for layer, slots in enumerate(expected):
            kept = list(range(start)) + [start + slot for slot in slots]
            assert torch.equal(new_positions[layer, :, : len(kept)], positions[layer][:, kept])
            assert torch.equal(new_keys[layer, :, : len(kept)], keys[layer][:, kept])
            assert torch.equal(new_values[layer, :, : len(kept)], values[layer][:, kept])
            if len(slots) == BUDGET:
                continue
            evicted = sorted(set(range(keys.shape[2])) - set(kept))
            position = positions[layer, 0, kept[-1]] + 1
            cos, sin = decoder.rotary_emb(keys, position - positions[layer][:, evicted])
            assert new_positions[layer, 0, -1] == position < memory.cursor.next_position
            assert new_origins[layer, -1] == -1
            torch.testing.assert_close(new_values[layer, :, -1], values[layer][:, evicted].mean(1))
            summary_key = rotate(keys[layer][:, evicted], cos, sin).mean(1)
            torch.testing.assert_close(new_keys[layer, :, -1], summary_key, atol=1e-4, rtol=0)
