"""Pixels and text to embeddings and positions, one file a model family."""

from longwatch.engine._backbones.base import Backbone
from longwatch.engine._backbones.smolvlm import SmolVlm

BACKBONES: dict[str, type[Backbone]] = {"smolvlm": SmolVlm}  # by transformers' model_type
