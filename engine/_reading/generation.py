"""Greedy decoding, one token a step."""

from collections.abc import Callable

import torch
from torch import Tensor

from longwatch.engine._base import FinishReason, Steps
from longwatch.engine._memory import StreamState
from longwatch.engine._reading.reading import Reading


def generate(
    state: StreamState,
    reading: Reading,
    logits: Tensor,
    max_tokens: int,
    on_token: Callable[[str], bool | None],
) -> Steps[FinishReason]:
    """Go on from the prompt's `logits`. `on_token` gets each token's text, and returns True to stop."""
    backbone = state.model.backbone
    stop_ids = {backbone.text.special_id(token) for token in backbone.chat.stop_tokens}
    pieces = backbone.text.reader()
    generated: list[int] = []
    while True:
        token = int(_penalized(logits, generated, state.config.repetition_penalty).argmax())
        generated.append(token)
        is_enough = on_token("" if token in stop_ids else pieces.read(token))
        if (has_stopped := is_enough or token in stop_ids) or len(generated) == max_tokens:
            yield None
            return "stop" if has_stopped else "length"
        logits = yield from reading.read_next(backbone.text_tokens([token]))


def _penalized(logits: Tensor, generated: list[int], penalty: float) -> Tensor:
    if penalty != 1 and generated:
        repeated = logits[generated]
        logits[generated] = torch.where(repeated > 0, repeated / penalty, repeated * penalty)
    return logits
