import contextlib

import pytest
import torch
import transformers

from longwatch.engine import Engine
from support.tiny import save_smolvlm

EXACT_HERMES = {"policy": "hermes", "precision": "exact", "device": "cpu", "journal_mb": 0}


@pytest.fixture(scope="session")
def short_model(tmp_path_factory):
    """So few positions that a stream reaches the limit again and again."""
    return save_smolvlm(tmp_path_factory.mktemp("short-model"), positions=1536, layers=3)


@pytest.fixture
def make_engine(tiny_model):
    with contextlib.ExitStack() as engines:

        def make(model=tiny_model, **options):
            return engines.enter_context(Engine(model, **EXACT_HERMES | options))

        yield make


@pytest.fixture(scope="module")
def engine(tiny_model):
    with Engine(tiny_model, budget=200, **EXACT_HERMES) as engine:
        yield engine


@pytest.fixture(scope="session")
def stock(tiny_model):
    model = transformers.AutoModelForImageTextToText.from_pretrained(tiny_model, dtype=torch.float32)
    return model.requires_grad_(False)
