"""The loaded model, which every stream of an engine shares and none changes."""

import ctypes
import gc
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from longwatch.engine._backbones.base import Backbone
from longwatch.engine._config import EngineConfig
from longwatch.engine._decoder import Decoder
from longwatch.engine._device import Placement
from longwatch.engine._errors import InputError
from longwatch.engine._plan import Plan
from longwatch.engine._text import Text


@dataclass(frozen=True)
class Model:
    backbone: Backbone
    decoder: Decoder
    position_limit: int

    @property
    def opening(self) -> list[int]:
        return self.backbone.text.markup(self.backbone.chat.opening)

    def plan(self, config: EngineConfig) -> Plan:
        backbone = self.backbone
        return Plan(
            config, self.position_limit, len(self.opening), backbone.unit_tokens, backbone.frames_per_unit
        )


def load_model(folder: Path, family: type[Backbone], placement: Placement, fps: float) -> Model:
    if placement.device.type == "cuda":
        torch.cuda.set_device(placement.device)
    model = adopt(*_read(folder, placement), family, placement, fps)
    _release_checkpoint()
    return model


def adopt(stock: Any, tokenizer: Any, family: type[Backbone], placement: Placement, fps: float) -> Model:
    """Take the weights out of transformers' model, which is unusable afterwards."""
    language_model = family.decoder_of(stock.model)
    decoder = Decoder(
        language_model, stock.lm_head, family.channel_axes(language_model.rotary_emb), placement.int8
    )
    backbone = family(stock.model, Text(tokenizer), decoder, placement, fps)
    return Model(backbone, decoder, language_model.config.max_position_embeddings)


def _read(folder: Path, placement: Placement) -> tuple[Any, Any]:
    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # its warnings are about settings that we never read
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        stock, report = transformers.AutoModelForImageTextToText.from_pretrained(
            folder, dtype=placement.dtype, use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(f"the model in {folder} could not be read: {error}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"the model in {folder} lacks {len(missing)} of its weights, such as {missing[0]}")
    return stock.to(placement.device), tokenizer


def _release_checkpoint() -> None:
    gc.collect()
    if platform.libc_ver()[0] == "glibc":  # it would otherwise keep the freed float32 copies
        ctypes.CDLL(None).malloc_trim(0)
