"""Which backbone runs a checkpoint."""

import json
from pathlib import Path

from longwatch.engine._backbones.base import Backbone
from longwatch.engine._backbones.llava import LlavaOneVision
from longwatch.engine._backbones.qwen2_5 import Qwen25Vl
from longwatch.engine._backbones.qwen3 import Qwen3Vl
from longwatch.engine._backbones.smolvlm import SmolVlm
from longwatch.engine._base import InputError

BACKBONES: dict[str, type[Backbone]] = {  # by transformers' model_type
    "smolvlm": SmolVlm,
    "llava_onevision": LlavaOneVision,
    "qwen2_5_vl": Qwen25Vl,
    "qwen3_vl": Qwen3Vl,
}


def backbone_of(model: str, folder: Path) -> type[Backbone]:
    try:
        architecture = str(json.loads((folder / "config.json").read_bytes())["model_type"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"model {model!r} has no readable config.json with a model_type") from error
    if architecture not in BACKBONES:
        families = ", ".join(backbone.family for backbone in BACKBONES.values())
        raise InputError(f"model {model!r} has the architecture {architecture!r}; Longwatch runs {families}")
    return BACKBONES[architecture]
