"""A small image-text model that ranks frames by how well they match some words. It decides nothing."""

from types import SimpleNamespace
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

import longwatch.engine._journal.common_things as common_things
from longwatch.engine._backbones import (
    PLAIN_STATISTICS,
    Siglip,
    SiglipLayer,
    free_pages_with_weights,
    own_copy,
    reading,
    trim_heap,
)
from longwatch.engine._base import Pixels, Steps, Zone, finish
from longwatch.engine._journal.detector import Detector, load_detector
from longwatch.engine._journal.referee import Referee, load_referee
from longwatch.engine._model import (
    Blocks,
    Mlp,
    Placement,
    building_blocks,
    choose_placement,
    find_description,
    find_weights,
    sent,
)

INDEX_MODEL = "google/siglip-base-patch16-224"
MAX_KNOWN_TEXTS = 256
REGIONS_ALONG_EDGE, REGION_EDGE = 6, 2 / 7  # they overlap by half
CLOSE_UP_EDGE = 0.44


class Index:
    """Its vectors are of length 1, in float32, on the CPU."""

    def __init__(
        self, stock: Any, tokenizer: Tokenizer, int8: bool, detector: Detector | None, referee: Referee | None
    ) -> None:
        self.detector, self.referee = detector, referee
        vision, text = stock.vision_model, stock.text_model
        blocks = building_blocks(int8)
        self._vision = Siglip(vision, blocks)
        self._text_layers = []
        while text.encoder.layers:  # taken out, so that only one copy of the weights is held
            self._text_layers.append(SiglipLayer(text.encoder.layers.pop(0), blocks))
        self._pool = _Pooling(vision, _regions(self._vision.side), blocks)
        self._words = own_copy(text.embeddings)
        if int8:  # saves 49 MB, and rounds far less than the layers do
            text.embeddings.token_embedding.half()
        self._text_head = own_copy(nn.Sequential(text.final_layer_norm, text.head))
        # It was trained on text padded to this length with its end token, and reads the last position.
        length = text.config.max_position_embeddings
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=tokenizer.encode("").ids[-1])
        self._tokenizer = tokenizer
        self._known_texts: dict[str, Tensor] = {}
        common = load_file(common_things.VECTORS_FILE)["vectors"].float()
        self._usual = common.mean(0)
        self.common = common - self._usual  # as `sought` would give them

    def picture(self, rgb: Pixels) -> Steps[Tensor]:
        """The whole picture's vector, then each region's, in which a small thing isn't drowned out."""
        states = yield from self._vision.encode_frames([rgb], "bicubic", PLAIN_STATISTICS)
        return _unit(self._pool(states[0]))

    def sought(self, thing: str) -> Steps[Tensor]:
        """Its product with a region is the thing's score there, above that of the average thing."""
        return (yield from self.text(f"a photo of {thing}")) - self._usual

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


class _Pooling:
    """The head that pools a picture's patches, which pools a part of them as well, at next to no cost."""

    def __init__(self, vision: Any, regions: Tensor, blocks: Blocks) -> None:
        head, attention, mlp = vision.head, vision.head.attention, vision.head.mlp
        parts = zip(attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3), strict=True)
        layers: list[Any] = [SimpleNamespace(weight=weight, bias=bias) for weight, bias in parts]
        query = nn.functional.linear(head.probe, layers[0].weight, layers[0].bias).detach()
        self._queries = query.view(1, attention.num_heads, 1, -1).repeat(1, 1, len(regions), 1)
        self._regions = sent(regions, query.device)
        self._keys_and_values = blocks.project(vision.post_layernorm, *layers[1:])
        self._complete = blocks.complete(
            attention.out_proj, Mlp(head.layernorm, (mlp.fc1,), mlp.activation_fn, mlp.fc2)
        )

    def __call__(self, states: Tensor) -> Tensor:
        """(patches, width) to (regions, width)."""
        heads = self._keys_and_values(states).view(1, len(states), 2, self._queries.shape[1], -1)
        keys, values = heads.permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(self._queries, keys, values, self._regions)
        attended = attended[0].transpose(0, 1).flatten(1)
        return self._complete(torch.zeros_like(attended), attended)  # the probe isn't added back


def load_index(placement: Placement) -> Index:
    folder = find_weights(INDEX_MODEL, find_description(INDEX_MODEL))
    with reading(folder):
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        stock: Any = transformers.SiglipModel.from_pretrained(
            folder, dtype=placement.dtype, use_safetensors=True
        )
    free_pages_with_weights(stock.to(placement.device))
    index = Index(stock, tokenizer, placement.int8, load_detector(placement), load_referee(placement))
    del stock
    trim_heap()
    return index


@torch.inference_mode()
def write_common_things() -> None:
    index = load_index(choose_placement("cpu", "exact"))
    vectors = [finish(index.text(f"a photo of {thing}")) for thing in common_things.COMMON_THINGS]
    save_file({"vectors": torch.stack(vectors).half()}, common_things.VECTORS_FILE)


def surroundings_of(region: int) -> Zone:
    """A region, counted from 0 after the whole picture, with a margin."""
    step, margin = (1 - REGION_EDGE) / (REGIONS_ALONG_EDGE - 1), (CLOSE_UP_EDGE - REGION_EDGE) / 2
    top, left = (
        min(max(at * step - margin, 0), 1 - CLOSE_UP_EDGE) for at in divmod(region, REGIONS_ALONG_EDGE)
    )
    return left, top, left + CLOSE_UP_EDGE, top + CLOSE_UP_EDGE


def _regions(side: int) -> Tensor:
    """Which patches belong to the whole picture and to each region: bool (1 + regions, side * side)."""
    edge, patches = max(1, round(side * REGION_EDGE)), torch.arange(side)
    starts = torch.linspace(0, side - edge, REGIONS_ALONG_EDGE).round()[:, None]
    bands = (patches >= starts) & (patches < starts + edge)
    squares = (bands[:, None, :, None] & bands[None, :, None, :]).view(-1, side * side)
    return torch.cat([torch.ones_like(squares[:1]), squares])


def _unit(vectors: Tensor) -> Tensor:
    return nn.functional.normalize(vectors.float(), dim=-1).cpu()
