"""Readers that know what words mean, from a public model, but have not been taught to tag."""

import re
from collections.abc import Iterable
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from longwatch.engine._wording.tagger.encoder import CLOSING, OPENING, UNKNOWN, Encoder, in_levels
from longwatch.engine._wording.tagger.labels import Scheme
from longwatch.engine._wording.tagger.network import LEVELS_PER_UNIT, MEANING_WIDTH, Network

WORDS_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
COMMON_WORDS, COMMON_PIECES = 16_000, 13_000
_NAMES_IN_BERT = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


def pretrained_network(used: Iterable[str], scheme: Scheme) -> Network:
    """With the meanings of the common words and of those `used`."""
    tokenizer, bert = _source()
    table = bert.embeddings.word_embeddings.weight.detach()
    by_frequency = tokenizer.convert_ids_to_tokens(range(len(table)))
    common = [word for word in by_frequency if re.fullmatch("[a-z]+", word)][:COMMON_WORDS]
    words = sorted({*common, *(word for word in used if not re.search(r"\d", word))})
    pieces = tokenizer(words, add_special_tokens=False).input_ids
    vectors = nn.functional.normalize(torch.stack([table[each].sum(0) for each in pieces]))
    vectors -= vectors.mean(0)
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:MEANING_WIDTH].T
    network = Network(words, scheme)
    nn.init.normal_(network.forms.weight, std=0.1)
    network.meanings[1:] = (vectors / vectors.std() * LEVELS_PER_UNIT).round().clamp(-127, 127)
    return network


def pretrained_encoder(used: Iterable[str], scheme: Scheme) -> Encoder:
    """With the common pieces of words, and those that `used` are made of."""
    tokenizer, bert = _source()
    by_frequency = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    common = [each for each in by_frequency if re.fullmatch("(##)?[a-z]+", each)][:COMMON_PIECES]
    short = (each for each in by_frequency if re.fullmatch("(##)?[a-z0]|##[a-z]{2}", each))  # spell any word
    own = (piece for word in used for piece in tokenizer.tokenize(re.sub(r"\d", "0", word)))
    encoder = Encoder(sorted({OPENING, CLOSING, UNKNOWN, *common, *short, *own}), scheme)
    words = bert.embeddings.requires_grad_(False)
    encoder.meanings, encoder.scales = in_levels(
        words.word_embeddings.weight[tokenizer.convert_tokens_to_ids(encoder.pieces)]
    )
    encoder.places = words.position_embeddings.weight + words.token_type_embeddings.weight[0]
    encoder.norm.load_state_dict(words.LayerNorm.state_dict())
    for layer, source in zip(encoder.layers, bert.encoder.layer, strict=True):
        layer.load_state_dict(_renamed(source.state_dict()))
    return encoder


def _renamed(bert: dict[str, Tensor]) -> dict[str, Tensor]:
    """One layer's weights, by torch's names."""
    weights: dict[str, Tensor] = {}
    for part in ("weight", "bias"):
        weights |= {f"{own}.{part}": bert[f"{name}.{part}"] for own, name in _NAMES_IN_BERT.items()}
        projections = [bert[f"attention.self.{each}.{part}"] for each in ("query", "key", "value")]
        weights[f"self_attn.in_proj_{part}"] = torch.cat(projections)
    return weights


def _source() -> tuple[Any, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(WORDS_MODEL)
    return tokenizer, transformers.BertModel.from_pretrained(WORDS_MODEL)
