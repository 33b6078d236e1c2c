"""How near slides and commands are to a question in meaning, for when they lack its words."""

import functools
import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor

from longwatch.engine._backbones import reading
from longwatch.engine._base import InputError, Steps
from longwatch.engine._model import find_description, find_weights

MEANING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS, MAX_KNOWN_TEXTS = 128, 2048
WAIT_SECONDS = 0.05  # for the download, before other work has its turn
UNAVAILABLE = "Text on screens is found by its words alone, and not by its meaning: %s"

logger = logging.getLogger(__name__)


class Encoder:
    """It is so small that it stays on the CPU."""

    def __init__(self, folder: Path) -> None:
        with reading(folder):
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._model: Any = transformers.BertModel.from_pretrained(folder, use_safetensors=True)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self.vector = functools.lru_cache(MAX_KNOWN_TEXTS)(self._vector)

    @torch.inference_mode()
    def _vector(self, text: str) -> Tensor:
        token_ids = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
        states = self._model(torch.tensor([token_ids])).last_hidden_state[0]
        return torch.nn.functional.normalize(states.mean(0), dim=0)


def nearness(question: str, texts: Sequence[str]) -> Steps[list[float]]:
    """A cosine for each text. All are 0 if the model can't be had."""
    while (download := _download()).is_alive():
        download.join(WAIT_SECONDS)
        yield None
    if (encoder := _encoder()) is None:
        return [0.0] * len(texts)
    cosines = []
    for text in texts:
        cosines.append(float(encoder.vector(question) @ encoder.vector(text)))
        yield None
    return cosines


@functools.cache
def _download() -> threading.Thread:
    """At the first such question, so that a camera never pays for it."""
    thread = threading.Thread(target=_folder, name="meaning-download", daemon=True)
    thread.start()
    return thread


@functools.cache
def _folder() -> Path | None:
    try:
        return find_weights(MEANING_MODEL, find_description(MEANING_MODEL))
    except InputError as error:
        logger.warning(UNAVAILABLE, error)
        return None


@functools.cache
def _encoder() -> Encoder | None:
    try:
        return Encoder(folder) if (folder := _folder()) else None
    except InputError as error:
        logger.warning(UNAVAILABLE, error)
        return None
