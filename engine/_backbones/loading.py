"""The loaded model, which every stream of an engine shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from longwatch.engine._backbones.base import Backbone, Setup
from longwatch.engine._backbones.unmapping import free_pages_with_weights, trim_heap
from longwatch.engine._base import InputError
from longwatch.engine._model import Decoder, Placement, StaticPasses, Text, available_bytes, fingerprint


@dataclass(frozen=True)
class Model:
    backbone: Backbone
    decoder: Decoder
    position_limit: int
    static_passes: StaticPasses
    fingerprint: str  # taken while loading, since the files may be replaced before a stream is saved

    @property
    def opening(self) -> list[int]:
        return self.backbone.text.markup(self.backbone.chat.opening)


def load_model(folder: Path, family: type[Backbone], setup: Setup) -> Model:
    model = _adopt(folder, family, setup)
    trim_heap()
    return model


def _adopt(folder: Path, family: type[Backbone], setup: Setup) -> Model:
    """Take the weights out of transformers' model, which is then dropped."""
    stock, tokenizer = _read(folder, setup.placement)
    if setup.placement.device.type == "cuda":
        torch.cuda.set_device(setup.placement.device)
        # cuDNN's attention is planned anew for each shape, which takes far longer than a question does.
        torch.backends.cuda.enable_cudnn_sdp(False)
    language_model = family.decoder_of(stock.model)
    axes = family.channel_axes(language_model.rotary_emb)
    decoder = Decoder(language_model, stock.lm_head, axes, setup.placement.int8)
    backbone = family(stock.model, Text(tokenizer), decoder, setup)
    static_passes = StaticPasses(decoder, setup.placement.static_passes)
    position_limit = language_model.config.max_position_embeddings
    return Model(backbone, decoder, position_limit, static_passes, fingerprint(folder))


def check_fit(name: str, description: Path, placement: Placement) -> None:
    """Refuse a model whose weights alone are more than the device has, before they are downloaded."""
    with reading(description), torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(description)
        parameters = transformers.AutoModelForImageTextToText.from_config(config).num_parameters()
    needed, available = parameters * placement.dtype.itemsize, available_bytes(placement.device)
    if needed > available:
        raise InputError(
            f"model {name!r} needs {needed / 1e9:.1f} GB to load its weights, and {placement.device} has "
            f"{available / 1e9:.1f} GB: choose a smaller model or a larger device"
        )


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    shows_progress = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # its warnings are about settings that we never read
    try:
        yield
    except Exception as error:  # a damaged file fails with whatever its parser raises
        raise InputError(f"the model in {folder} could not be read: {error}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if shows_progress:
            transformers.logging.enable_progress_bar()


def _read(folder: Path, placement: Placement) -> tuple[Any, Any]:
    with reading(folder):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        loader: Any = transformers.AutoModelForImageTextToText
        stock, report = loader.from_pretrained(
            folder, dtype=placement.dtype, use_safetensors=True, output_loading_info=True
        )
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"the model in {folder} lacks {len(missing)} of its weights, such as {missing[0]}")
    free_pages_with_weights(stock.to(placement.device))
    return stock, tokenizer
