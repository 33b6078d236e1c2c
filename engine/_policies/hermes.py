"""HERMES (Zhang et al., arXiv:2601.14724): shallow layers keep the recent, deep layers the salient."""

from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._base.steps import Steps
from longwatch.engine._memory.state import StreamState
from longwatch.engine._model.attention import attention_weights
from longwatch.engine._model.bands import layer_bands
from longwatch.engine._policies.base import Policy, Selection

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
    def select(self, state: StreamState, budget: int) -> Steps[Selection]:
        rules = _rules(len(state.model.decoder.layers))
        guidance = {rule.prompt: _guidance(state, rule.prompt) for rule in rules if rule.prompt}
        age = torch.linspace(1, 0, state.memory.video_tokens, device=state.model.decoder.device)
        scores = []
        for layer, rule in enumerate(rules):
            score = rule.recency_weight * _normalized(torch.exp(-rule.decay * age))
            if rule.prompt:
                received = _attention_received(state, layer, guidance[rule.prompt])
                score += (1 - rule.recency_weight) * _normalized(received)
            scores.append(score)
            yield None
        for layer in reversed(range(len(rules) - 1)):
            scores[layer] = torch.lerp(scores[layer], scores[layer + 1], rules[layer].smoothing)
        long_term = layer_bands(len(rules)).long_term
        kept = [
            score.topk(budget - (layer in long_term)).indices.sort().values.cpu()
            for layer, score in enumerate(scores)
        ]
        return Selection(kept, long_term)


def _guidance(state: StreamState, prompt: str) -> list[int]:
    text = state.model.backbone.text
    exchange = [text.plain(f"{part}\n")[:MAX_EXCHANGE_TOKENS] for part in state.last_exchange or ()]
    return [token for part in (*exchange, text.plain(prompt)) for token in part]


def _attention_received(state: StreamState, layer: int, guidance: list[int]) -> Tensor:
    """As in the authors' code, raw embeddings go straight into each layer: there is no forward pass."""
    decoder, memory = state.model.decoder, state.memory
    tokens = state.model.backbone.text_tokens(guidance)
    rotation = decoder.rotary.at(tokens.positions(memory.cursor.end_position))
    queries = decoder.layers[layer].project(tokens.embeddings, rotation).queries
    keys = memory.span(layer, 0, memory.cursor.length).keys
    return attention_weights(queries, keys).mean((0, 1))[memory.video]


def _normalized(scores: Tensor) -> Tensor:
    lowest, highest = scores.aminmax()
    return (scores - lowest) / (highest - lowest).clamp_min(1e-30)
