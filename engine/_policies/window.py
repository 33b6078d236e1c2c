import torch

from longwatch.engine._policies.base import Policy, Selection
from longwatch.engine._state import StreamState
from longwatch.engine._steps import Steps


class Window(Policy):
    """The newest tokens that fit."""

    def select(self, state: StreamState, budget: int) -> Steps[Selection]:
        yield from ()
        held = state.memory.video_tokens
        return Selection([torch.arange(held - budget, held)] * len(state.model.decoder.layers))
