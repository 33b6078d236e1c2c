import torch

from longwatch.engine._base.steps import Steps
from longwatch.engine._memory.state import StreamState
from longwatch.engine._policies.base import Policy, Selection


class Window(Policy):
    """The newest tokens that fit."""

    def select(self, state: StreamState, budget: int) -> Steps[Selection]:
        yield from ()
        held = state.memory.video_tokens
        return Selection([torch.arange(held - budget, held)] * len(state.model.decoder.layers))
