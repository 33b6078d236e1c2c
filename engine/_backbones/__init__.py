"""Pixels and text to embeddings and positions, one file a model family."""

from longwatch.engine._backbones.base import LATEST_TIME, Backbone, Setup
from longwatch.engine._backbones.families import backbone_of
from longwatch.engine._backbones.features import Eye, Features
from longwatch.engine._backbones.llava import LlavaOneVision
from longwatch.engine._backbones.loading import Model, check_fit, load_model, reading
from longwatch.engine._backbones.pixels import (
    CLIP_STATISTICS,
    PLAIN_STATISTICS,
    normalize,
    pixel_statistics,
    resize,
)
from longwatch.engine._backbones.siglip import Siglip, SiglipLayer, own_copy
from longwatch.engine._backbones.smolvlm import SmolVlm
from longwatch.engine._backbones.unmapping import free_pages_with_weights, trim_heap
