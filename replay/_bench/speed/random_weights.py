"""LLaVA-OneVision-7B's architecture with random weights: as fast as the real one, with no download."""

import contextlib
import gc
import logging
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from longwatch.engine import InputError
from longwatch.engine._backbones import check_fit
from longwatch.engine._model import Placement, release_cached_memory

logger = logging.getLogger(__name__)

NAME = "LLaVA-OneVision-7B with random weights"
DTYPE = torch.float16  # on disk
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


@contextlib.contextmanager
def random_checkpoint(placement: Placement) -> Iterator[str]:
    """A temporary folder that loads as any model does. Its answers mean nothing."""
    with tempfile.TemporaryDirectory(prefix="random-weights-") as name:
        folder = Path(name)
        config = transformers.LlavaOnevisionConfig(text_config=dict(TEXT), vision_config=dict(VISION))
        config.save_pretrained(folder)
        check_fit(NAME, folder, placement)
        needed = _random_model(config, "meta").num_parameters() * DTYPE.itemsize
        if needed > (free := shutil.disk_usage(folder).free):
            raise InputError(
                f"--random-weights needs {needed / 1e9:.1f} GB of disk for a temporary checkpoint, and "
                f"{folder.parent} has {free / 1e9:.1f} GB: name a folder with more room in TMPDIR"
            )
        logger.info("Saving %.1f GB of random weights in %s", needed / 1e9, folder)
        # In small shards, since each passes through the host's memory.
        _random_model(config, placement.device).save_pretrained(folder, max_shard_size="2GB")
        _tokenizer().save_pretrained(folder)
        gc.collect()
        release_cached_memory(placement.device)
        yield name


def _random_model(config: Any, device: torch.device | str) -> Any:
    with torch.device(device):
        return transformers.AutoModelForImageTextToText.from_config(config, dtype=DTYPE)


def _tokenizer() -> Any:
    """A token a word, so that the question is about as long as with the real tokenizer."""
    words = Tokenizer(models.WordLevel({"word": 0}, unk_token="word"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.add_special_tokens(["<|im_start|>", "<|im_end|>", "<|endoftext|>"])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words)
