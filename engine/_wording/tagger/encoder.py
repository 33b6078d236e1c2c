"""A small pretrained transformer, tuned to tag. It knows compounds and grammar that the examples lack."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import Tensor, nn

from longwatch.engine._wording.tagger.labels import Scheme

# As in all-MiniLM-L6-v2.
WIDTH, HEADS, LAYERS, PLACES, EPSILON = 384, 12, 6, 512, 1e-12
OPENING, CLOSING, UNKNOWN = "[CLS]", "[SEP]", "[UNK]"
DROPOUT = 0.1
LEVELS = 127  # of int8


class Encoder(nn.Module):
    meanings: Tensor  # (pieces, WIDTH) in int8, each row times its scale
    scales: Tensor
    places: Tensor  # (PLACES, WIDTH)

    def __init__(self, pieces: Sequence[str], scheme: Scheme) -> None:
        super().__init__()
        self.pieces, self.scheme = pieces, scheme
        self._ids = {piece: at for at, piece in enumerate(pieces)}
        self._splitter = Tokenizer(models.WordPiece(self._ids, unk_token=UNKNOWN))
        self._splitter.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self.register_buffer("meanings", torch.zeros(len(pieces), WIDTH, dtype=torch.int8))
        self.register_buffer("scales", torch.zeros(len(pieces), 1))
        self.register_buffer("places", torch.zeros(PLACES, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, EPSILON)
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0, "gelu", EPSILON, batch_first=True)
                for _ in range(LAYERS)
            )
        )
        self.dropout = nn.Dropout(DROPOUT)
        self.tags = nn.Linear(WIDTH, len(scheme.tags))
        self.choices = nn.Linear(2 * WIDTH, sum(map(len, scheme.choices)))

    def forward(self, sentences: Sequence[Sequence[str]]) -> tuple[Tensor, ...]:
        """As a `Network`'s. The sentences are of one length."""
        words = torch.stack([self._embed(each) for each in sentences])
        places = self.places[torch.arange(words.shape[1]) % PLACES]
        states = self.dropout(self.layers(self.dropout(self.norm(words + places))))
        gist = torch.cat([states[:, 0], states.mean(1)], 1)
        return *self.choices(gist).split([len(each) for each in self.scheme.choices], 1), self.tags(
            states[:, 1:-1]
        )

    def _embed(self, tokens: Sequence[str]) -> Tensor:
        """A vector a word, so that a batch needs no padding: the mean of its pieces'."""
        forms = (re.sub(r"\d", "0", each).encode(errors="replace").decode() for each in tokens)
        own = (self._splitter.encode(each).ids or [self._ids[UNKNOWN]] for each in forms)
        words = [[self._ids[OPENING]], *own, [self._ids[CLOSING]]]
        ids = torch.tensor(list(itertools.chain(*words)))
        vectors = self.meanings[ids] * self.scales[ids]
        return torch.segment_reduce(vectors, "mean", lengths=torch.tensor([len(each) for each in words]))

    def save(self, paths: Sequence[Path]) -> None:
        """The words' meanings, then the layers in equal parts. A matrix is stored in int8."""
        parts: list[dict[str, Tensor]] = [{} for _ in paths]
        for name, weights in self.state_dict().items():
            layer = re.match(r"layers\.(\d+)", name)
            part = parts[1 + int(layer[1]) * (len(paths) - 1) // LAYERS if layer else 0]
            if layer and weights.ndim == 2:
                part[name], part[f"{name}.scales"] = in_levels(weights)
            else:
                part[name] = weights.half() if name == "places" else weights
        for path, part in zip(paths, parts, strict=True):
            path.write_bytes(save(part, {"pieces": " ".join(self.pieces)} if part is parts[0] else None))


def in_levels(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """In int8, and each row's scale."""
    scales = matrix.abs().amax(1, keepdim=True) / LEVELS
    return (matrix / scales).round().to(torch.int8), scales


def load_encoder(scheme: Scheme) -> Encoder:
    stored: dict[str, Tensor] = {}
    notes: dict[str, str] = {}
    for path in scheme.encoder_weights:
        with safe_open(path, "pt") as file:
            stored |= {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            notes |= file.metadata() or {}
    with torch.device("meta"):
        encoder = Encoder(notes["pieces"].split(), scheme)
    weights = {name: stored[name] * stored.get(f"{name}.scales", 1) for name in encoder.state_dict()}
    encoder.load_state_dict(weights, assign=True)
    return encoder.eval()
