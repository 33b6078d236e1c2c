"""Finding a checkpoint, on disk or on the hub, and refusing one that we can't run."""

from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import tqdm

from longwatch.engine._base import InputError

SMALL_FILES = ["*.json", "*.txt"]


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
