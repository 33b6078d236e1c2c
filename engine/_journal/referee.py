"""A small model that was trained on as many noes as yeses. It gives a second opinion, in a word or two."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn

from longwatch.engine._backbones import (
    CLIP_STATISTICS,
    free_pages_with_weights,
    normalize,
    own_copy,
    reading,
    resize,
)
from longwatch.engine._base import InputError, Pixels, Steps
from longwatch.engine._model import (
    Blocks,
    Mlp,
    Placement,
    attend_both_ways,
    building_blocks,
    find_description,
    find_weights,
    sent,
)

REFEREE_MODEL = "Salesforce/blip-vqa-base"
MAX_QUESTION_TOKENS = 35  # as in its training

# A picture's keys and values for each layer that reads a question; 21 MB in 16 bits.
Impression = list[Tensor]

logger = logging.getLogger(__name__)


class Referee:
    def __init__(self, stock: Any, tokenizer: Tokenizer, blocks: Blocks) -> None:
        vision, asking, answering = stock.vision_model, stock.text_encoder, stock.text_decoder
        self._patches: Any = own_copy(vision.embeddings)
        self._vision_norm = own_copy(vision.post_layernorm)
        self._vision_layers = [_VisionLayer(each, blocks) for each in _taken(vision.encoder.layers)]
        self._asking = [_TextLayer(each, blocks) for each in _taken(asking.encoder.layer)]
        self._answering = [_TextLayer(each, blocks) for each in _taken(answering.bert.encoder.layer)]
        self._asked_words = _Words(asking.embeddings, blocks)
        self._answered_words = _Words(answering.bert.embeddings, blocks)
        self._start, self.end = stock.decoder_start_token_id, stock.config.text_config.sep_token_id
        self._like: Tensor = vision.post_layernorm.weight  # for its device and type
        head = answering.cls.predictions
        self._transform = own_copy(head.transform)
        self._head = blocks.project(None, head.decoder)
        self._key_dtype = blocks.key_dtype or self._like.dtype
        tokenizer.enable_truncation(MAX_QUESTION_TOKENS)
        self._tokenizer = tokenizer

    def see(self, rgb: Pixels) -> Steps[Impression]:
        image = resize(rgb, self._patches.image_size, self._patches.image_size, "bicubic")
        hidden = self._patches(normalize(image, self._like, CLIP_STATISTICS)[None])[0].contiguous()
        for vision_layer in self._vision_layers:
            hidden = vision_layer(hidden, self._key_dtype)
            yield None
        hidden, impression = self._vision_norm(hidden), []
        for layer in self._asking:
            impression.append(layer.keys_and_values(hidden).to(self._key_dtype))
            yield None
        return impression

    def next_token(self, impression: Impression, question: str, begun: Sequence[int] = ()) -> Steps[Tensor]:
        """Its logits. Answers are so short that nothing is kept from one token to the next."""
        asked = self._asked_words(self._tokenizer.encode(question.encode(errors="replace").decode()).ids)
        for layer, seen in zip(self._asking, impression, strict=True):
            asked = layer(asked, seen, is_causal=False)
        yield None
        hidden = self._answered_words([self._start, *begun])
        for layer in self._answering:
            hidden = layer(hidden, layer.keys_and_values(asked), is_causal=True)
        return self._head(self._transform(hidden[-1:]))[0].float().cpu()

    def token_of(self, word: str) -> int:
        return int(self._tokenizer.encode(word, add_special_tokens=False).ids[0])

    def text_of(self, token_ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(token_ids))


class _Words:
    def __init__(self, source: Any, blocks: Blocks) -> None:
        self._source: Any = own_copy(source)
        if blocks.key_dtype:  # saves 47 MB, and rounds far less than the layers do
            source.word_embeddings.weight = nn.Parameter(source.word_embeddings.weight.half())

    def __call__(self, token_ids: list[int]) -> Tensor:
        like = self._source.LayerNorm.weight
        words = self._source.word_embeddings(sent(torch.tensor([token_ids]), like.device))
        embedded: Tensor = self._source(inputs_embeds=words.to(like.dtype))
        return embedded[0]


class _VisionLayer:
    def __init__(self, source: Any, blocks: Blocks) -> None:
        attention, mlp = source.self_attn, source.mlp
        self._heads = attention.num_heads
        self._qkv = blocks.project(source.layer_norm1, attention.qkv)
        self._complete = blocks.complete(
            attention.projection, Mlp(source.layer_norm2, (mlp.fc1,), mlp.activation_fn, mlp.fc2)
        )

    def __call__(self, hidden: Tensor, key_dtype: torch.dtype) -> Tensor:
        heads = _split(self._qkv(hidden), 3, self._heads)
        return self._complete(hidden, _attended(heads[0], heads[1:].to(key_dtype)))


class _TextLayer:
    """BERT's, with a norm after each part, and attention to a picture or a question after its own."""

    def __init__(self, source: Any, blocks: Blocks) -> None:
        own, other = source.attention.self, source.crossattention.self
        self._heads = own.num_attention_heads
        self._qkv = blocks.project(None, own.query, own.key, own.value)
        self._query = blocks.project(None, other.query)
        self._kv = blocks.project(None, other.key, other.value)
        self._up = blocks.project(None, source.intermediate.dense)
        self._activation = source.intermediate.intermediate_act_fn
        self._outputs = [
            (blocks.project(None, each.dense), own_copy(each.LayerNorm))
            for each in (source.attention.output, source.crossattention.output, source.output)
        ]

    def keys_and_values(self, states: Tensor) -> Tensor:
        return _split(self._kv(states), 2, self._heads)

    def __call__(self, hidden: Tensor, other: Tensor, is_causal: bool) -> Tensor:
        heads = _split(self._qkv(hidden), 3, self._heads)
        own = nn.functional.scaled_dot_product_attention(heads[0], heads[1], heads[2], is_causal=is_causal)
        hidden = self._added(0, hidden, own[0].transpose(0, 1).flatten(1))
        hidden = self._added(1, hidden, _attended(_split(self._query(hidden), 1, self._heads)[0], other))
        return self._added(2, hidden, self._activation(self._up(hidden)))

    def _added(self, part: int, hidden: Tensor, result: Tensor) -> Tensor:
        product, norm = self._outputs[part]
        normed: Tensor = norm(product(result).add_(hidden))
        return normed


def load_referee(placement: Placement) -> Referee | None:
    try:
        folder = find_weights(REFEREE_MODEL, find_description(REFEREE_MODEL))
        with reading(folder):
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            stock: Any = transformers.BlipForQuestionAnswering.from_pretrained(
                folder, dtype=placement.dtype, use_safetensors=True
            )
    except InputError as error:
        logger.warning("There is no referee, so a yes about looks and acts is less often right: %s", error)
        return None
    free_pages_with_weights(stock.to(placement.device))
    return Referee(stock, tokenizer, building_blocks(placement.int8))


def _taken(layers: nn.ModuleList) -> Iterator[nn.Module]:
    """One by one, so that only one copy of the weights is held."""
    while layers:
        yield layers.pop(0)


def _split(projected: Tensor, parts: int, heads: int) -> Tensor:
    """(n, parts * width) to (parts, 1, heads, n, head_dim)."""
    return projected.view(1, len(projected), parts, heads, -1).permute(2, 0, 3, 1, 4)


def _attended(queries: Tensor, keys_and_values: Tensor) -> Tensor:
    return attend_both_ways(queries, *keys_and_values)[0].transpose(0, 1).flatten(1)
