"""Finding a checkpoint, on disk or on the hub, and refusing one that we can't run."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import tqdm

from longwatch.engine._backbones import BACKBONES
from longwatch.engine._backbones.base import Backbone
from longwatch.engine._backbones.pixels import Statistics
from longwatch.engine._errors import InputError

SMALL_FILES = ["*.json", "*.txt"]
PROCESSOR_FILES = ("processor_config.json", "video_preprocessor_config.json", "preprocessor_config.json")


class _SilentBar(tqdm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs | {"disable": True})  # type: ignore[no-untyped-call]


def find_description(model: str) -> Path:
    """A folder with the model's configuration and tokenizer. No weights are downloaded."""
    return _fetch(model, SMALL_FILES, is_quiet=True)


def find_weights(model: str, description: Path) -> Path:
    folder = _fetch(model, [*SMALL_FILES, "*.safetensors"], is_quiet=any(description.glob("*.safetensors")))
    if not any(folder.glob("*.safetensors")):
        raise InputError(f"model {model!r} has no .safetensors weights")
    return folder


def backbone_of(model: str, folder: Path) -> type[Backbone]:
    try:
        architecture = str(json.loads((folder / "config.json").read_bytes())["model_type"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"model {model!r} has no readable config.json with a model_type") from error
    if architecture not in BACKBONES:
        families = ", ".join(backbone.family for backbone in BACKBONES.values())
        raise InputError(f"model {model!r} has the architecture {architecture!r}; Longwatch runs {families}")
    return BACKBONES[architecture]


def pixel_statistics(folder: Path) -> Statistics | None:
    """The mean and deviation that the checkpoint's video processor would use."""
    for name in PROCESSOR_FILES:
        with suppress(OSError, ValueError, KeyError):
            settings = json.loads((folder / name).read_bytes())
            settings = settings.get("video_processor", settings)
            return tuple(settings["image_mean"]), tuple(settings["image_std"])
    return None


def _fetch(model: str, patterns: list[str], is_quiet: bool) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    if folder.is_absolute() or model.startswith("."):
        raise InputError(f"model folder {model!r} does not exist")
    try:
        return Path(
            snapshot_download(model, allow_patterns=patterns, tqdm_class=_SilentBar if is_quiet else None)
        )
    except Exception as error:  # the hub's client raises errors of many unrelated types
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"model {model!r} is not a folder and could not be downloaded: {cause}") from error
