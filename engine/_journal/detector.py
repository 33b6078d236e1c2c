"""A small object detector. It counts, and sees people and vehicles that are too small for the other two."""

import logging
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from longwatch.engine._backbones import normalize, own_copy, reading, resize
from longwatch.engine._base import InputError, Pixels, Steps
from longwatch.engine._journal.detectable import CLASSES_OF_KINDS
from longwatch.engine._model import Placement, find_description, find_weights

DETECTOR_MODEL = "facebook/detr-resnet-50"
EDGE, LEAST_EDGE = 640, 32  # pixels along the longer and the shorter side
IMAGENET_STATISTICS = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
LEAST_PROBABILITY, MAX_ROWS = 0.2, 400  # it has 100 boxes, and a car is of three kinds

# The checkpoint names its ResNet's weights as timm does. Renamed, they fit transformers' own.
_RESNET_NAMES = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    **{rf"model\.layer{at + 1}\.": f"model.encoder.stages.{at}.layers." for at in range(4)},
    **{rf"\.conv{at + 1}\.": f".layer.{at}.convolution." for at in range(3)},
    **{rf"\.bn{at + 1}\.": f".layer.{at}.normalization." for at in range(3)},
    r"downsample\.0\.": "shortcut.convolution.",
    r"downsample\.1\.": "shortcut.normalization.",
}

logger = logging.getLogger(__name__)


class _Computed(nn.Module):
    """Stands in for the ResNet, which is run beforehand in steps."""

    def forward(self, features: Tensor) -> list[Tensor]:
        return [features]


class Detector:
    def __init__(self, stock: Any) -> None:
        resnet, stock.model.backbone.model = stock.model.backbone.model, _Computed()
        for each in [each for each in resnet.modules() if hasattr(each, "normalization")]:
            _fold_normalization(each)
        resnet.to(memory_format=torch.channels_last)
        self._blocks = [
            resnet.embedder,
            *(block for stage in resnet.encoder.stages for block in stage.layers),
        ]
        self._rest: Any = own_copy(stock)
        names = [stock.config.id2label[at] for at in range(stock.config.num_labels)]
        # (classes, kinds)
        self._members = torch.tensor([[name in each for each in CLASSES_OF_KINDS] for name in names]).float()

    def detect(self, rgb: Pixels) -> Steps[Tensor]:
        """A row for each thing, likeliest first: its kind, probability, left, top, right and bottom."""
        height, width = (max(LEAST_EDGE, round(each * EDGE / max(rgb.shape[:2]))) for each in rgb.shape[:2])
        image = resize(rgb, height, width, "bilinear")
        hidden = normalize(image, next(self._rest.parameters()), IMAGENET_STATISTICS)[None]
        for block in self._blocks:
            hidden = block(hidden)
            yield None
        found = self._rest(hidden)
        probabilities = found.logits[0].softmax(1)[:, :-1].cpu() @ self._members  # the last is "nothing"
        centres, sizes = found.pred_boxes[0].cpu().split(2, 1)
        zones = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1)
        boxes, kinds = (probabilities > LEAST_PROBABILITY).nonzero(as_tuple=True)
        rows = torch.column_stack([kinds, probabilities[boxes, kinds], zones[boxes]])
        return rows[rows[:, 1].argsort(descending=True)[:MAX_ROWS]].half()


def load_detector(placement: Placement) -> Detector | None:
    try:
        folder = find_weights(DETECTOR_MODEL, find_description(DETECTOR_MODEL))
        with reading(folder):
            stock = _read(folder)
    except InputError as error:
        logger.warning("There is no detector, so counts and small things are less often right: %s", error)
        return None
    return Detector(stock.to(placement.device))


def _read(folder: Path) -> Any:
    config = transformers.DetrConfig.from_pretrained(folder)
    config.backbone_config = transformers.ResNetConfig.from_dict({"out_features": ["stage4"]})
    loaded: Any = transformers.DetrForObjectDetection.from_pretrained(
        folder, config=config, key_mapping=_RESNET_NAMES, use_safetensors=True, output_loading_info=True
    )
    stock, report = loaded
    if report["missing_keys"]:  # they would be random, without a word
        raise ValueError(f"it lacks {min(report['missing_keys'])}")
    return stock


def _fold_normalization(layer: Any) -> None:
    convolution, norm = layer.convolution, layer.normalization
    statistics = norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
    convolution.weight, convolution.bias = nn.utils.fuse_conv_bn_weights(
        convolution.weight, None, *statistics
    )
    layer.normalization = nn.Identity()
