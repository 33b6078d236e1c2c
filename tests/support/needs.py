"""Outside programs and models that tests need. A missing one skips the test, or fails it in CI."""

import functools
import os
import shutil

import pytest
import torch

QUICK_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]


def _missing(reason):
    if os.environ.get("LONGWATCH_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def need_program(name):
    return shutil.which(name) or _missing(f"{name} is not on PATH")


@functools.cache
def _download(name):
    from longwatch.engine import InputError
    from longwatch.engine._model import find_description, find_weights

    try:
        return str(find_weights(name, find_description(name))), None
    except InputError as error:
        return None, error


def need_model(name):
    """The folder that holds the model."""
    folder, error = _download(name)
    return folder or _missing(str(error))
