"""Pixels and text to embeddings and positions, one file a model family."""

from longwatch.engine._backbones.base import Backbone
from longwatch.engine._backbones.llava import LlavaOneVision
from longwatch.engine._backbones.qwen2_5 import Qwen25Vl
from longwatch.engine._backbones.qwen3 import Qwen3Vl
from longwatch.engine._backbones.smolvlm import SmolVlm

BACKBONES: dict[str, type[Backbone]] = {  # by transformers' model_type
    "smolvlm": SmolVlm,
    "llava_onevision": LlavaOneVision,
    "qwen2_5_vl": Qwen25Vl,
    "qwen3_vl": Qwen3Vl,
}
