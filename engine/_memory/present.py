"""The newest frame, kept whole for questions about the present and for watches.

A small model can't tell from time stamps which of fifty frames is "now", and a policy may have thinned it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from longwatch.engine._memory.buffers import Memory
from longwatch.engine._model.attention import Span
from longwatch.engine._model.decoder import Projection
from longwatch.engine._model.rotary import Rotary

_PRESENT = re.compile(
    r"\b(now|currently|at (the|this) moment(?! (when|that|the|a|an|he|she|it|they|of)\b)|at present"
    r"|(current|latest|newest) (frame|scene|view|picture|card))\b"
)
_PAST = re.compile(
    r"\b(was|were|did|had|been|happened|appeared|before|earlier|ago|previous(ly)?|ever|since|so far|in total"
    r"|at (first|the (start|beginning))|first (frame|scene|time)|summar\w+|chang\w+|differ\w+"
    r"|(just|until|till|by|up to) now)\b"
)
_OPENING_NOW = re.compile(
    r"^\W*((ok(ay)?|so|and|good|thanks)\W+)*now\W+(?=\w)"
)  # "Now tell me": no time is meant
_WRITTEN_ON = re.compile(
    r"\bon (the|this|that|my) (card|sign|screen|page|paper|label|slide|\w*board|note|poster)\b"
)


def is_about_the_present(text: str) -> bool:
    """Judged by the English words of the sentences that ask; a preamble and options don't count."""
    sentences = re.split(r"(?<=[.!?])\s+|\n", text.lower())
    asking = [sentence for sentence in sentences if "?" in sentence] or sentences
    words = " ".join(_OPENING_NOW.sub("", sentence) for sentence in asking)
    return bool(_PRESENT.search(words)) and not _PAST.search(words)


def may_be_about_writing(text: str) -> bool:
    return bool(_WRITTEN_ON.search(text.lower()))


@dataclass(frozen=True)
class Present:
    moment_id: int
    unrotated_keys: Tensor  # (layers, kv_heads, n, head_dim)
    values: Tensor
    offsets: Tensor  # (axes, n), back from the stream's next position
    is_anchored: bool  # then height and width are positions, not offsets

    @classmethod
    def of(
        cls, moment_id: int, layers: Sequence[Projection], offsets: Tensor, is_anchored: bool
    ) -> "Present":
        """From the last tokens of a prefill."""
        newest = slice(-offsets.shape[1], None)
        keys = torch.stack([layer.unrotated_keys[:, newest] for layer in layers])
        return cls(
            moment_id, keys, torch.stack([layer.values[:, newest] for layer in layers]), offsets, is_anchored
        )

    def with_prompt(self, memory: Memory, rotary: Rotary) -> list[Span]:
        """For each layer, the prompt and this frame, placed just before whatever comes next."""
        positions, moving_axes = self.offsets.clone(), slice(1 if self.is_anchored else None)
        positions[moving_axes] += memory.cursor.next_position
        prompt = slice(memory.prompt_tokens)
        keys = torch.cat([memory.keys[:, :, prompt], rotary.at(positions).apply(self.unrotated_keys)], 2)
        values = torch.cat([memory.values[:, :, prompt], self.values], 2)
        return [Span(*layer) for layer in zip(keys, values, strict=True)]
