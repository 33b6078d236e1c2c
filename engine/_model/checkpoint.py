"""Finding a checkpoint, on disk or on the hub, and refusing one that we can't run."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, snapshot_download, try_to_load_from_cache
from huggingface_hub.utils.tqdm import tqdm
from safetensors import SafetensorError, safe_open

from longwatch.engine._base import InputError

SMALL_FILES = ["*.json", "*.txt"]
HUB_SECONDS = 10  # to wait for the hub's first reply
DAMAGE = (OSError, ValueError, KeyError, TypeError, SafetensorError)  # whoever loads the file names its fault


class _SilentBar(tqdm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs | {"disable": True})  # type: ignore[no-untyped-call]


def find_description(model: str) -> Path:
    """A folder with the model's configuration and tokenizer. No weights are downloaded."""
    if model.lower().endswith((".gguf", "-gguf")):
        raise _quantised_error(model, "GGUF")
    folder = _fetch(model, SMALL_FILES, _has_tokenizer, is_quiet=True)
    if method := _stated_quantisation(_config(folder)):
        raise _quantised_error(model, method)
    return folder


def find_weights(model: str, description: Path) -> Path:
    folder = _fetch(model, [*SMALL_FILES, "*.safetensors"], _has_weights, is_quiet=_has_weights(description))
    if not any(folder.glob("*.safetensors")):
        raise InputError(f"model {model!r} has no .safetensors weights")
    if method := _stored_quantisation(folder):
        raise _quantised_error(model, method)
    return folder


def weight_files(folder: Path) -> set[Path]:
    """Those that transformers loads."""
    if not (single := folder / "model.safetensors").exists():
        with suppress(FileNotFoundError):
            shards = json.loads((folder / "model.safetensors.index.json").read_bytes())["weight_map"]
            return {folder / name for name in shards.values()}
    return {single}


def _config(folder: Path) -> dict[str, Any]:
    with suppress(*DAMAGE):
        return dict(json.loads((folder / "config.json").read_bytes()))
    return {}


def _stated_quantisation(config: Any) -> str | None:
    if not isinstance(config, dict):
        return None
    if config.get("quantization"):
        return "MLX"
    if not isinstance(settings := config.get("quantization_config"), dict):
        return _stated_quantisation(config.get("text_config"))
    if settings.get("load_in_4bit") or settings.get("load_in_8bit"):  # older ones name no method
        return "bitsandbytes"
    method = str(settings.get("quant_method", "by an unnamed method"))
    return method.upper() if method in ("awq", "gptq", "fp8") else method


def _stored_quantisation(folder: Path) -> str | None:
    """Some tools leave config.json as it was. Such weights would load without their scales, and no error."""
    with suppress(*DAMAGE):
        for path in weight_files(folder):
            with safe_open(path, "pt") as weights:
                for name in weights.keys():  # noqa: SIM118
                    kind: str = weights.get_slice(name).get_dtype()
                    if name.endswith("weight") and kind not in ("F16", "BF16", "F32", "F64"):
                        return "FP8" if kind.startswith("F8") else f"its weights are of type {kind}"
    return None


def _quantised_error(model: str, method: str) -> InputError:
    return InputError(
        f"model {model!r} is quantised ({method}), which Longwatch can't read: name the model that it was "
        "made from. On a CPU, Longwatch rounds the weights to int8 itself"
    )


def _has_tokenizer(folder: Path) -> bool:
    """Or needs none, as a model of pictures alone."""
    if not {"text_config", "vocab_size"} & _config(folder).keys():
        return True
    return all((folder / name).exists() for name in ("tokenizer.json", "tokenizer_config.json"))


def _has_weights(folder: Path) -> bool:
    with suppress(*DAMAGE):
        return all(path.exists() for path in weight_files(folder))
    return False


def _fetch(model: str, patterns: list[str], is_usable: Callable[[Path], bool], is_quiet: bool) -> Path:
    """The hub is asked only for what the cache lacks."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    if folder.is_absolute() or model.startswith("."):
        raise InputError(f"model folder {model!r} does not exist")
    cached = None
    try:
        config = try_to_load_from_cache(model, "config.json")
        # The client tells a partial folder from a whole one only if it kept a list of the model's files.
        if isinstance(config, str) and is_usable(Path(config).parent):
            cached = Path(config).parent
            with suppress(OSError):
                return Path(snapshot_download(model, allow_patterns=patterns, local_files_only=True))
        # The download begins with the same request, but would wait for a silent hub for ever.
        HfApi().model_info(model, revision="main", timeout=HUB_SECONDS)
        return Path(
            snapshot_download(model, allow_patterns=patterns, tqdm_class=_SilentBar if is_quiet else None)
        )
    except Exception as error:  # the hub's client raises errors of many unrelated types
        if cached is not None:
            return cached
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"model {model!r} is not a folder and could not be downloaded: {cause}") from error
