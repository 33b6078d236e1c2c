"""A small image-text model that ranks frames by how well they match some words. It decides nothing."""

from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn

from longwatch.engine._backbones import (
    PLAIN_STATISTICS,
    Siglip,
    SiglipLayer,
    own_copy,
    reading,
    release_checkpoint,
)
from longwatch.engine._base import Pixels, Steps
from longwatch.engine._model import Placement, building_blocks, find_description, find_weights, sent

INDEX_MODEL = "google/siglip-base-patch16-224"
MAX_KNOWN_TEXTS = 256


class Index:
    """Its vectors are of length 1, in float32, on the CPU."""

    def __init__(self, stock: Any, tokenizer: Tokenizer, int8: bool) -> None:
        vision, text = stock.vision_model, stock.text_model
        with building_blocks(int8) as blocks:
            self._vision = Siglip(vision, blocks)
            self._text_layers = [SiglipLayer(layer, blocks) for layer in text.encoder.layers]
        self._pool = own_copy(nn.Sequential(vision.post_layernorm, vision.head))
        self._words = own_copy(text.embeddings)
        self._text_head = own_copy(nn.Sequential(text.final_layer_norm, text.head))
        # It was trained on text padded to this length with its end token, and reads the last position.
        length = text.config.max_position_embeddings
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=tokenizer.encode("").ids[-1])
        self._tokenizer = tokenizer
        self._known_texts: dict[str, Tensor] = {}

    def picture(self, rgb: Pixels) -> Steps[Tensor]:
        states = yield from self._vision.encode_frames([rgb], "bicubic", PLAIN_STATISTICS)
        return _unit(self._pool(states)[0])

    def text(self, text: str) -> Steps[Tensor]:
        if (vector := self._known_texts.get(text)) is None:
            vector = self._known_texts[text] = yield from self._encode_text(text)
            if len(self._known_texts) > MAX_KNOWN_TEXTS:
                del self._known_texts[next(iter(self._known_texts))]
        return vector

    def _encode_text(self, text: str) -> Steps[Tensor]:
        token_ids = self._tokenizer.encode(text.lower().encode(errors="replace").decode()).ids
        hidden = self._words(sent(torch.tensor([token_ids]), self._vision.patch_weight.device))[0]
        for layer in self._text_layers:
            attended = nn.functional.scaled_dot_product_attention(*layer.project(hidden, 1))
            hidden = layer.complete(hidden, attended.transpose(1, 2).reshape(hidden.shape))
            yield None
        return _unit(self._text_head(hidden[-1]))


def load_index(placement: Placement) -> Index:
    folder = find_weights(INDEX_MODEL, find_description(INDEX_MODEL))
    with reading(folder):
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        stock: Any = transformers.SiglipModel.from_pretrained(
            folder, dtype=placement.dtype, use_safetensors=True
        )
    index = Index(stock.to(placement.device), tokenizer, placement.int8)
    del stock
    release_checkpoint()
    return index


def _unit(vector: Tensor) -> Tensor:
    return nn.functional.normalize(vector.float(), dim=0).cpu()
