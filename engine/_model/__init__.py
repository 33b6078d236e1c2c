"""The language model on its device: what every family and every stream shares."""

from longwatch.engine._model.attention import attend, attend_both_ways, attention_weights
from longwatch.engine._model.bands import layer_bands
from longwatch.engine._model.blocks import building_blocks
from longwatch.engine._model.blocks.base import Blocks, Mlp
from longwatch.engine._model.checkpoint import find_description, find_weights
from longwatch.engine._model.decoder import Attention, Decoder, Projection
from longwatch.engine._model.device import (
    Placement,
    available_bytes,
    choose_placement,
    gpu_memory,
    release_cached_memory,
    sent,
)
from longwatch.engine._model.identity import fingerprint, rotary_sines
from longwatch.engine._model.kernels import TokenContext
from longwatch.engine._model.rotary import Rotary
from longwatch.engine._model.span import Span
from longwatch.engine._model.static_pass import ROWS, StaticPass, StaticPasses
from longwatch.engine._model.stopwatch import Stopwatch
from longwatch.engine._model.text import Text
from longwatch.engine._model.tokens import Tokens, join_deepstack
