"""Outside programs and models that tests need. A missing one skips the test, or fails it in CI."""

import functools
import os
import shutil

import pytest

QUICK_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"


def _missing(reason):
    if os.environ.get("LONGWATCH_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def need_program(name):
    return shutil.which(name) or _missing(f"{name} is not on PATH")


@functools.cache
def _download(name, weights):
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(name, allow_patterns=["*.json", "*.txt"] + ["*.safetensors"] * weights), None
    except Exception as error:
        return None, error


def need_model(name, weights=True):
    """The folder that holds the model, or only its tokenizer and configuration."""
    folder, error = _download(name, weights)
    return folder or _missing(f"{name} could not be downloaded: {error}")
