"""LLaVA-OneVision-7B's architecture with random weights: as fast as the real one, with no download."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from longwatch.engine import Engine
from longwatch.engine._backbones.base import Backbone, Setup
from longwatch.engine._device import Placement
from longwatch.engine._model import Model, adopt

NAME = "LLaVA-OneVision-7B with random weights"
TEXT = {
    "model_type": "qwen2",
    "vocab_size": 152_128,
    "hidden_size": 3584,
    "intermediate_size": 18_944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "max_position_embeddings": 32_768,
}
VISION = {
    "model_type": "siglip_vision_model",
    "hidden_size": 1152,
    "intermediate_size": 4304,
    "num_hidden_layers": 26,
    "num_attention_heads": 16,
    "image_size": 384,
    "patch_size": 14,
    "vision_use_head": False,
}


class RandomEngine(Engine):
    """For a folder that `describe` has filled. Its answers mean nothing."""

    @staticmethod
    def _find_weights(model: str, description: Path) -> Path:
        return description

    @staticmethod
    def _load(folder: Path, family: type[Backbone], setup: Setup) -> Model:
        return adopt(random_model(folder, setup.placement), _tokenizer(), family, setup)


def describe(folder: Path) -> None:
    transformers.LlavaOnevisionConfig(text_config=dict(TEXT), vision_config=dict(VISION)).save_pretrained(
        folder
    )


def random_model(folder: Path, placement: Placement) -> Any:
    config = transformers.AutoConfig.from_pretrained(folder)
    with torch.device(placement.device):
        return transformers.AutoModelForImageTextToText.from_config(config, dtype=placement.dtype).eval()


def _tokenizer() -> Any:
    """A token a word, so that the question is about as long as with the real tokenizer."""
    words = Tokenizer(models.WordLevel({"word": 0}, unk_token="word"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.add_special_tokens(["<|im_start|>", "<|im_end|>", "<|endoftext|>"])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words)
