"""HERMES (Zhang et al., arXiv:2601.14724): shallow layers keep the recent, deep layers the salient."""

from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._base import Steps
from longwatch.engine._memory import MemoryView, Policy, Selection
from longwatch.engine._model import layer_bands

LOCAL_PROMPT = "Describe the present scene in detail: the objects, small actions and where things are."
GLOBAL_PROMPT = "Summarize the video: its characters, its events in order, and its theme."
MAX_EXCHANGE_TOKENS = 64  # of the last question, and again of its answer


class _Rule(NamedTuple):
    recency_weight: float
    decay: float
    smoothing: float
    prompt: str | None


def _rules(layers: int) -> list[_Rule]:
    sensory, working, long_term = layer_bands(layers)
    progress = [(layer - working.start) / len(working) for layer in working]
    return (
        [_Rule(1.0, 20.0, 0.1, None)] * len(sensory)
        + [_Rule(0.75 - 0.6 * p, 20 - 12 * p, 0.3, f"{LOCAL_PROMPT} {GLOBAL_PROMPT}") for p in progress]
        + [_Rule(0.0, 0.0, 0.4, GLOBAL_PROMPT)] * len(long_term)
    )


class Hermes(Policy):
    needs_last_exchange = True

    def select(self, memory: MemoryView, budget: int) -> Steps[Selection]:
        rules = _rules(memory.num_layers)
        guidance = {rule.prompt: _guidance(memory, rule.prompt) for rule in rules if rule.prompt}
        age = torch.linspace(1, 0, memory.num_slots, device=memory.device)
        scores = []
        for layer, rule in enumerate(rules):
            score = rule.recency_weight * _normalized(torch.exp(-rule.decay * age))
            if rule.prompt:  # as in the authors' code, raw embeddings go straight into each layer
                score += (1 - rule.recency_weight) * _normalized(
                    memory.attention(layer, guidance[rule.prompt])
                )
            scores.append(score)
            yield None
        for layer in reversed(range(len(rules) - 1)):
            scores[layer] = torch.lerp(scores[layer], scores[layer + 1], rules[layer].smoothing)
        long_term = layer_bands(len(rules)).long_term
        kept = [score.topk(budget - (layer in long_term)).indices for layer, score in enumerate(scores)]
        return memory.keep_slots(kept, long_term)


def _guidance(memory: MemoryView, prompt: str) -> list[int]:
    exchange = [memory.tokenize(f"{part}\n")[:MAX_EXCHANGE_TOKENS] for part in memory.last_exchange or ()]
    return [token for part in (*exchange, memory.tokenize(prompt)) for token in part]


def _normalized(scores: Tensor) -> Tensor:
    lowest, highest = scores.aminmax()
    return (scores - lowest) / (highest - lowest).clamp_min(1e-30)
