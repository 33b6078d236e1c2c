"""What a policy is, and what it may see of a memory. docs/policies.md is for those who write one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor

from longwatch.engine._backbones import Backbone
from longwatch.engine._base import Exchange, InputError, Moment, Steps
from longwatch.engine._memory.buffers import Memory
from longwatch.engine._memory.moments import Moments
from longwatch.engine._model import attention_weights


class Selection(NamedTuple):
    kept: list[Tensor]  # per layer: ascending indices of video slots, on the CPU
    summarized_layers: range  # these keep one slot fewer than the others, for a summary token

    def check(self, num_layers: int, num_slots: int, budget: int, must_match: bool) -> None:
        """Eviction can't be undone, so a policy's mistake must show before it."""
        sizes = {len(slots) + (layer in self.summarized_layers) for layer, slots in enumerate(self.kept)}
        if len(self.kept) != num_layers or len(sizes) != 1:
            raise InputError(f"the policy must keep as many slots in each of the {num_layers} layers")
        if max(sizes) > budget:
            raise InputError(f"the policy kept {max(sizes)} slots, over the budget of {budget}")
        if any(((slots < 0) | (slots >= num_slots)).any() for slots in self.kept):
            raise InputError(f"the policy kept a slot that is not among the {num_slots} held")
        if must_match and not all(torch.equal(slots, self.kept[0]) for slots in self.kept):
            raise InputError(
                "the policy declares keeps_whole_moments, so all layers must keep the same slots"
            )


class MemoryView:
    """A stream's video slots, oldest first, for the length of one `select`. Every tensor is a copy."""

    def __init__(
        self, memory: Memory, moments: Moments, backbone: Backbone, exchange: Exchange | None
    ) -> None:
        self._memory, self._records, self._backbone = memory, moments.records, backbone
        self.device = memory.keys.device
        self.num_layers = len(memory.keys)
        self.num_slots = memory.video_tokens  # the same in every layer
        self.moments: list[Moment] = [record.moment for record in self._records.values()]
        self.last_exchange = exchange  # None unless the policy declares `needs_last_exchange`

    def origins(self, layer: int = 0) -> Tensor:
        """(slots,): the id of each slot's moment, or -1 for a summary token."""
        return self._memory.origins[layer, self._memory.video].clone()

    def size(self, moment: Moment) -> int:
        """Its slots in the first layer."""
        return int((self.origins() == moment.id).sum())

    def signature(self, moment: Moment) -> Tensor:
        """What `Policy.signature` made of it."""
        if (signature := self._records[moment.id].signature) is None:
            raise InputError("the policy asked for a signature, but its `signature` method made none")
        return signature.clone()

    def keys(self, layer: int) -> Tensor:
        """(kv_heads, slots, head_dim), rotated."""
        return self._copy(self._memory.keys[layer])

    def values(self, layer: int) -> Tensor:
        return self._copy(self._memory.values[layer])

    def tokenize(self, text: str) -> list[int]:
        return self._backbone.text.plain(text)

    def attention(self, layer: int, token_ids: list[int]) -> Tensor:
        """(slots,): the mean attention that these tokens' raw embeddings pay each, with no forward pass."""
        decoder, memory, tokens = self._backbone.decoder, self._memory, self._backbone.text_tokens(token_ids)
        rotation = decoder.rotary.at(tokens.positions(memory.cursor.end_position))
        queries = decoder.layers[layer].project(tokens.embeddings, rotation).queries
        keys = memory.span(layer, 0, memory.cursor.length).keys
        return attention_weights(queries, keys).mean((0, 1))[memory.video]

    def keep(self, moments: Iterable[Moment]) -> Selection:
        ids = torch.tensor([moment.id for moment in moments], dtype=torch.long)
        layers = range(self.num_layers)
        return self.keep_slots([torch.isin(self.origins(layer), ids).nonzero()[:, 0] for layer in layers])

    def keep_slots(self, slots: Sequence[Tensor], summarized_layers: range = range(0)) -> Selection:
        """Indices for each layer, in any order. A summarized layer also gets the mean of what it loses."""
        kept = [torch.as_tensor(each, dtype=torch.long).cpu().unique() for each in slots]
        return Selection(kept, summarized_layers)

    def _copy(self, slots: Tensor) -> Tensor:
        """In the number format that the model computes in, which may be wider than memory's."""
        return slots[:, self._memory.video].to(self._backbone.decoder.dtype, copy=True)


class Policy(ABC):
    """Chooses what stays when a stream is over its budget. Each stream makes its own, with no arguments."""

    is_bounded: ClassVar[bool] = True  # if not, nothing is evicted, and a stream ends at the model's limit
    keeps_whole_moments: ClassVar[bool] = False  # they are then put side by side, and questions seek them out
    needs_last_exchange: ClassVar[bool] = False

    def signature(self, embeddings: Tensor) -> Tensor | None:
        """What to keep of a moment, given its (tokens, hidden) content as it enters."""
        return None

    @abstractmethod
    def select(self, memory: MemoryView, budget: int) -> Selection | Steps[Selection]:
        """Return `memory.keep` or `memory.keep_slots` of at most `budget` slots a layer.

        A slow policy should `yield` now and then, which lets questions go first.
        """

    def state_dict(self) -> dict[str, Any]:
        """What to save with the stream, as tensors and JSON values. By default, all attributes."""
        return dict(vars(self))

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
